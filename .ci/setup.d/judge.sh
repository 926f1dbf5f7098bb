#!/usr/bin/env bash
# A real judge for the tests: conda-forge's llama.cpp and a 135M model (1.2 GB, about 20 s).
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
home=${REWARDAUDIT_CACHE:-$HOME/.cache/rewardaudit}/judge
[ -e "$home/ready" ] && exit 0

skip() {
    echo "judge: $1, so the tests against a real judge will skip" >&2
    exit 0
}
command -v micromamba >/dev/null || skip "micromamba is not installed"
mkdir -p "$home"
if [ ! -x "$home/llama/bin/llama-server" ]; then
    micromamba create --quiet --yes --prefix "$home/llama" --channel conda-forge 'llama.cpp=9222=cpu*' ||
        skip "llama.cpp could not be installed"
fi
"$root/.venv/bin/uv" run --quiet --isolated --no-project --python "$root/.venv/bin/python" \
    --with gguf==0.19.0 --with huggingface-hub==2.8.0 --with numpy==2.4.6 \
    python "$root/tests/served/make_gguf.py" "$home/model.gguf" || skip "the model could not be fetched"
touch "$home/ready"
