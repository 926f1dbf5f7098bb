#!/usr/bin/env bash
# Ray, in environments of its own. Nothing here starts it.
#   ray/driver  Ray and this package: the user's machine.
#   ray/node    Ray alone: a machine of the cluster.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
home=${REWARDAUDIT_CACHE:-$HOME/.cache/rewardaudit}/ray
uv=$root/.venv/bin/uv

for name in driver node; do
    [ -x "$home/$name/bin/python" ] || "$uv" venv --quiet --python "$root/.venv/bin/python" "$home/$name"
    "$uv" pip install --quiet --python "$home/$name/bin/python" 'ray==2.60.0'
done
"$uv" pip install --quiet --python "$home/driver/bin/python" --constraint "$root/constraints.txt" --editable "$root"
