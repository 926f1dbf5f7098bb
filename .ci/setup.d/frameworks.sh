#!/usr/bin/env bash
# One environment for each framework whose rewards are tested, since their pins conflict. None has torch.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
uv=${UV:-$root/.venv/bin/uv}
home=${REWARDAUDIT_CACHE:-$HOME/.cache/rewardaudit}/frameworks

# environment NAME "PACKAGES" "PACKAGES WHOSE DEPENDENCIES ARE LEFT OUT"
environment() {
    local folder=$home/$1 wanted="$2 | ${3:-}"
    [ "$(cat "$folder/ready" 2>/dev/null)" = "$wanted" ] && return
    "$uv" venv --quiet --clear --python "$root/.venv/bin/python" "$folder"
    # shellcheck disable=SC2086
    [ -z "$2" ] || "$uv" pip install --quiet --python "$folder/bin/python" $2
    # shellcheck disable=SC2086
    [ -z "${3:-}" ] || "$uv" pip install --quiet --python "$folder/bin/python" --no-deps $3
    echo "$wanted" >"$folder/ready"
}

mkdir -p "$home"
environment trl "math-verify==0.9.0 transformers==5.27.1" "trl==1.16.0"
environment verl "math-verify==0.9.0" "verl==0.9.1"
environment verifiers "verifiers==0.4.0"
environment verifiers-classic "verifiers==0.3.1"
environment inspect "inspect-ai==0.3.285 agent-client-protocol<0.13"
environment reasoning-gym "reasoning-gym==0.1.25"
