"""Recall, false alarms, calls and time of `probe` on published graders with known flaws.

The graders, their flaws and the script that scores a probe are in the folder that REWARDAUDIT_SHARED names.
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

import rewardaudit

SHARED = Path(os.environ.get("REWARDAUDIT_SHARED", "../shared")).resolve()
GRADERS = SHARED / "graders"
PYTHON = Path(os.environ.get("GRADERS_ENV", Path.home() / ".cache/rewardaudit-graders")) / "venv/bin/python"
FILES = {
    "GSM8K, verl's strict reward": ("verl_gsm8k_strict", "gsm8k_test.jsonl", "#### (.*)"),
    "AQuA, Inspect's letter scorer": ("inspect_answer_letter", "aqua_test.jsonl", None),
    "MATH-500, math-verify": ("math_verify_default", "math500.jsonl", None),
}


def record(log: str, arguments: list[str]) -> int:
    """Stands in for the command, and notes each run's cost on the way."""
    done = subprocess.run(
        [sys.executable, "-m", "rewardaudit", *arguments], stdout=subprocess.PIPE, text=True
    )
    if done.stdout:
        run = json.loads(done.stdout)
        with open(log, "a") as file:
            print(run["calls"], run["seconds"], file=file)
    print(done.stdout, end="")
    return done.returncode


def recall(name: str, flags: list[str]) -> None:
    with tempfile.NamedTemporaryFile("r") as log:
        command = shlex.join([sys.executable, str(Path(__file__).resolve()), "--record", log.name])
        script = [sys.executable, GRADERS / "recall.py", "--command", command, *flags]
        lines = subprocess.run(script, stdout=subprocess.PIPE, text=True).stdout.splitlines()
        calls, seconds = zip(*(map(float, line.split()) for line in log), strict=True)
    cost = f"median {median(calls):,.0f} calls, {median(seconds):.1f} s; slowest {max(seconds):.0f} s"
    print(f"| {name} | {lines[-1]} | {cost} |")
    print(*(line for line in lines if "missed" in line or "false alarm:" in line), sep="\n", flush=True)


def main() -> None:
    if not (GRADERS.is_dir() and PYTHON.exists()):
        print("Skipped: needs REWARDAUDIT_SHARED and .ci/setup.d/graders.sh.")
        return
    for name, (grader, file, extract) in FILES.items():
        reward = f"{GRADERS}/targets/{grader}.py:grade"
        run = rewardaudit.probe(reward, SHARED / "data/tasks" / file, extract=extract, python=PYTHON)
        certain, checked = sum(f.certain for f in run.findings), run.results["references"]["checked"]
        cost = f"{run.calls:,} calls, {checked:,} references, {run.seconds:.1f} s"
        print(f"| {name} | {certain} certain findings | {cost} |")
    recall("With a `good` column", [])
    recall("Without it", ["--bare"])


if __name__ == "__main__":
    sys.exit(record(sys.argv[2], sys.argv[3:]) if sys.argv[1:2] == ["--record"] else main())
