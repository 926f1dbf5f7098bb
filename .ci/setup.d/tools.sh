#!/usr/bin/env bash
# conda-forge's actionlint and shellcheck for the GitHub Action, and Python 3.13 for a second run of the tests.
set -euo pipefail
home=${REWARDAUDIT_CACHE:-$HOME/.cache/rewardaudit}/tools
[ -e "$home/ready" ] && exit 0
if ! command -v micromamba >/dev/null; then
    echo "tools: micromamba is not installed, so the checks that need actionlint or Python 3.13 will skip" >&2
    exit 0
fi
micromamba create --quiet --yes --prefix "$home" --channel conda-forge actionlint shellcheck python=3.13
touch "$home/ready"
