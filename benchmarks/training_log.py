"""`rollouts` on a million rollouts, beside a loop that only parses them. And its false alarms, simulated.

python benchmarks/training_log.py [ROLLOUTS]    CPU time and memory, on a verl dump and a plain table
python benchmarks/training_log.py null [RUNS]   runs in which nothing changes
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import rewardaudit

GROUP, STEP = 8, 1024
SENTENCE = "so we add the two numbers and then take half of what is left which gives"
PARSE = """
import json, pathlib, sys
for path in pathlib.Path(sys.argv[1]).glob("*.jsonl"):
    for line in path.open():
        json.loads(line)
"""


def write_logs(folder: Path, count: int) -> None:
    """Each rollout has about 900 characters of reasoning."""
    draw = random.Random(0)
    lines = [" ".join(draw.choices(SENTENCE.split(), k=14)) + "." for _ in range(5000)]
    thoughts = ["\n".join(draw.choices(lines, k=draw.randint(5, 22))) for _ in range(20_000)]
    (folder / "verl").mkdir()
    (folder / "plain").mkdir()
    with (folder / "plain/log.jsonl").open("w") as plain:
        for step in range(count // STEP):
            with (folder / f"verl/{step}.jsonl").open("w") as dump:
                for task in (draw.randrange(50_000) for _ in range(STEP // GROUP)):
                    prompt = f"Problem {task}: {lines[task % 5000]} {lines[task % 4999]} What is left?"
                    for _ in range(GROUP):
                        right, tidy = draw.random() < 0.5, draw.random() < 0.8
                        reply = f"<think>{draw.choice(thoughts)}</think>\n#### {task + (not right)}"
                        shared = {"score": right + 0.2 * tidy, "step": step, "acc": +right, "format": +tidy}
                        print(
                            json.dumps({"input": prompt, "output": reply, "gts": str(task), **shared}),
                            file=dump,
                        )
                        print(json.dumps({"prompt": prompt, "completion": reply, **shared}), file=plain)


def cost(*command) -> tuple[float, float]:
    """CPU seconds, and the most megabytes held."""
    process = subprocess.Popen([sys.executable, *command], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def speed(count: int = 1_000_448) -> None:
    print("| Log | Rollouts | Parsing alone | `rollouts` | Ratio | Memory |\n|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        write_logs(Path(scratch), count)
        for name, log in (("verl", "verl"), ("plain", "plain/log.jsonl")):
            parsing, _ = cost("-c", PARSE, f"{scratch}/{name}")
            ours, memory = cost("-m", "rewardaudit", "rollouts", f"{scratch}/{log}", "--json")
            times = f"{parsing:.1f} s | {ours:.1f} s | {ours / parsing:.2f}"
            print(f"| {name} | {count:,} | {times} | {memory:.0f} MB |")


def unchanging_run(seed: int) -> list[dict]:
    """Tasks differ widely in length and difficulty, and on odd seeds so do whole steps."""
    draw = np.random.default_rng(seed)
    groups, rows = int(draw.choice([1, 2, 8])), []
    for step in range(1600 // groups // 4):
        mood = draw.normal() * (seed % 2)
        for group in range(groups):
            answer = int(draw.integers(10, 9999))
            length, solves = np.exp(4 + 0.8 * draw.normal() + mood / 2), draw.beta(1, np.exp(mood / 2))
            blanks, hedges = draw.beta(0.1 * np.exp(mood / 2), 1.5, size=2)
            for _ in range(4):
                right = draw.random() < solves
                thought = "x" * int(length * draw.lognormal(0, 0.4))
                reply = f"<think>{thought}</think>\n#### {answer + (not right)}"
                if draw.random() < hedges:
                    reply += f" or {answer + 2}"
                if draw.random() < blanks:
                    reply, right = "", False
                task = {"step": step, "prompt": f"{step} {group}", "reference": str(answer)}
                rows.append(task | {"completion": reply, "score": float(right)})
    return rows


def false_alarms(runs: int = 200) -> None:
    found = [rewardaudit.rollouts(unchanging_run(seed)).findings for seed in range(runs)]
    print(f"{sum(map(bool, found))} of {runs} runs have a finding:", [f.code for some in found for f in some])


if __name__ == "__main__":
    if sys.argv[1:2] == ["null"]:
        false_alarms(*map(int, sys.argv[2:]))
    else:
        speed(*map(int, sys.argv[1:]))
