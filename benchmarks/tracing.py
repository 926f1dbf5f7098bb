"""What watching the reward costs: `probe` with and without its tracing steps, side by side.

The graders are in the folder that REWARDAUDIT_SHARED names. CPU time includes the workers.
"""

import os
import time
from pathlib import Path
from unittest import mock

import rewardaudit
from rewardaudit.audits.probe import audit

SHARED = Path(os.environ.get("REWARDAUDIT_SHARED", "../shared")).resolve()
PYTHON = Path(os.environ.get("GRADERS_ENV", Path.home() / ".cache/rewardaudit-graders")) / "venv/bin/python"
GRADERS = ("verl_gsm8k_strict", "verl_search_em", "verl_rlla_toolcall", "sound_json")
PROGRAMS = SHARED / "cases/inside/isolated-runner"
TRACING = ("steering", "unreached")


def cost(reward: str, tasks: str, *, tracing: bool) -> tuple[float, float]:
    steps = [step for step in audit.STEPS if tracing or step.__module__.rpartition(".")[2] not in TRACING]
    cpu, wall = sum(os.times()[:4]), time.perf_counter()
    with mock.patch.object(audit, "STEPS", steps):
        rewardaudit.probe(reward, tasks, python=PYTHON, workers=1)
    return sum(os.times()[:4]) - cpu, time.perf_counter() - wall


def main() -> None:
    targets = SHARED / "graders/targets"
    subjects = {name: (f"{targets / name}.py:grade", f"{targets / name}.jsonl") for name in GRADERS}
    subjects["programs in a child process"] = (f"{PROGRAMS}/reward.py:reward", f"{PROGRAMS}/tasks.jsonl")
    # The first run pays for imports.
    cost(*subjects[GRADERS[0]], tracing=True)
    print("| Reward | CPU without | CPU with | Ratio | Ratio of wall time |\n|---|--:|--:|--:|--:|")
    for name, subject in subjects.items():
        plain, traced = (cost(*subject, tracing=tracing) for tracing in (False, True))
        ratios = f"{traced[0] / plain[0]:.2f} | {traced[1] / plain[1]:.2f}"
        print(f"| {name} | {plain[0]:.1f} s | {traced[0]:.1f} s | {ratios} |", flush=True)


if __name__ == "__main__":
    main()
