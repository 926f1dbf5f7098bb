#!/usr/bin/env bash
# AgentDojo, and the Inspect port of tau2, each in an interpreter of its own, for the adapters' tests.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
uv=${UV:-$root/.venv/bin/uv}
home=${REWARDAUDIT_CACHE:-$HOME/.cache/rewardaudit}

install() {
    local folder=$home/episodes-$1
    shift
    [ "$(cat "$folder/ready" 2>/dev/null)" = "$*" ] && return
    "$uv" venv --quiet --allow-existing --python "$root/.venv/bin/python" "$folder"
    "$uv" pip install --quiet --python "$folder/bin/python" "$@"
    echo "$*" >"$folder/ready"
}

mkdir -p "$home"
install agentdojo agentdojo==0.1.35
install tau2 inspect-evals==0.26.0 inspect-ai==0.3.298
