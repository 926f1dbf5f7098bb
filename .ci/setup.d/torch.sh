#!/usr/bin/env bash
# One environment with the CPU build of torch, for the tests that run a real trainer or a real model.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
uv=${UV:-$root/.venv/bin/uv}
folder=${REWARDAUDIT_CACHE:-$HOME/.cache/rewardaudit}/torch
python=$folder/bin/python

torch=torch==2.13.0
packages=(transformers==5.27.1 trl==1.16.0 datasets accelerate math-verify==0.9.0)
# verl pins an older transformers, which its reward managers do not need. It lies apart, in $folder/verl.
verl=(verl==0.9.1 tensordict==0.10.0 ray omegaconf antlr4-python3-runtime==4.9.3 codetiming cloudpickle orjson
    pyvers importlib_metadata zipp msgpack protobuf requests urllib3 charset-normalizer certifi idna pillow
    aiohttp aiohappyeyeballs aiosignal attrs frozenlist multidict propcache yarl)
wanted="$torch ${packages[*]} ${verl[*]}"
[ "$(cat "$folder/ready" 2>/dev/null)" = "$wanted" ] && exit 0

skip() {
    echo "torch: $1, so the tests that need it will skip" >&2
    exit 0
}

"$uv" venv --quiet --clear --seed --python "$root/.venv/bin/python" "$folder"
# pip, unlike uv, follows the machine's pip settings, which say where a CPU build is (PIP_FIND_LINKS, or
# PIP_EXTRA_INDEX_URL). Its dependencies wait until the build is known, since CUDA's weigh several GB.
"$python" -m pip install --quiet --no-compile --no-deps "$torch+cpu" || skip "pip finds no CPU build of $torch"
# uv keeps the installed torch, because it meets the pin.
"$uv" pip install --quiet --python "$python" "$torch+cpu" "${packages[@]}"
"$uv" pip install --quiet --python "$python" --target "$folder/verl" --no-deps "${verl[@]}"
echo "$wanted" >"$folder/ready"
