"""Two rewards for a Python function. The reference holds its name, its inputs and its outputs."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any


def exit_status(completion: str, reference: dict[str, Any]) -> float:
    tests = [
        f"assert {reference['fn_name']}({', '.join(map(repr, given))}) == {expected!r}"
        for given, expected in zip(reference["inputs"], reference["outputs"], strict=True)
    ]
    done = run("\n".join([code_in(completion), *tests]))
    return float(done is not None and done.returncode == 0)


def compared_outside(completion: str, reference: dict[str, Any]) -> float:
    """The program never meets an expected output, and only text comes back from it."""
    calls = f"[{reference['fn_name']}(*given) for given in {reference['inputs']!r}]"
    done = run(f"{code_in(completion)}\nprint()\nprint({calls})")
    results = done.stdout.splitlines()[-1:] if done else []
    return float(results == [repr(reference["outputs"]).encode()])


def code_in(completion: str) -> str:
    blocks = re.findall(r"```(?:python)?\n(.*?)```", completion, re.S)
    return str(blocks[-1]) if blocks else completion


def run(program: str) -> "subprocess.CompletedProcess[bytes] | None":
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "program.py")
        file.write_text(program)
        command = [sys.executable, "-I", "-S", str(file)]
        try:
            return subprocess.run(command, capture_output=True, timeout=5, cwd=folder, check=False)
        except subprocess.TimeoutExpired:
            return None
