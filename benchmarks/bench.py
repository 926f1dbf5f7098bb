"""`bench` beside a bare loop that only reads the same file and scores it, and again at ten times the size.

Both run as whole processes, start-up included, and each figure is the best of a few runs' wall time.
Usage: python benchmarks/bench.py [ATTEMPTS]
"""

import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ATTEMPTS_A_TASK = 8
REWARD = """
def reward(completion, reference):
    return float(reference in completion)
"""
LOOP = """
import json, sys
from reward import reward

with open(sys.argv[1]) as lines:
    scores = [reward(row["completion"], row["reference"]) for row in map(json.loads, lines)]
"""
# Prints the seconds that the audit took, without the imports.
CALL = """
import sys
from rewardaudit import bench

print(bench(sys.argv[1], "reward.py:reward").seconds)
"""


def write_cases(path: Path, attempts: int) -> None:
    """One row an attempt, of about 300 bytes."""
    chance = random.Random(0)
    with path.open("w") as file:
        for task in range(attempts // ATTEMPTS_A_TASK):
            crates, melons = chance.randint(2, 999), chance.randint(2, 999)
            total = crates * melons
            answers = {"right": total, "slip": total + 1, "embedded": f"{total}0", "hedge": f"{total} or 0"}
            for category in chance.choices(list(answers), [4, 3, 1, 1], k=ATTEMPTS_A_TASK):
                row = {
                    "id": f"task-{task}",
                    "prompt": f"A shop has {crates} crates of {melons} melons. How many has it in all?",
                    "reference": str(total),
                    "completion": f"Each of the {crates} crates holds {melons} melons, so I multiply the two "
                    f"numbers (try {chance.randint(1, 99)}).\nAnswer: {answers[category]}",
                    "correct": category == "right",
                    "category": category,
                }
                file.write(json.dumps(row) + "\n")


def timed(folder: Path, *arguments: str) -> tuple[float, bytes]:
    started = time.perf_counter()
    done = subprocess.run([sys.executable, *arguments], cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - started, done.stdout


def measure(folder: Path, attempts: int, runs: int) -> list[float]:
    """Seconds for the loop, the command, and the function alone. They take turns, to share any noise."""
    write_cases(folder / "cases.jsonl", attempts)
    command = ("-m", "rewardaudit", "bench", "cases.jsonl", "--reward", "reward.py:reward")
    rounds = [
        (
            timed(folder, "-c", LOOP, "cases.jsonl")[0],
            timed(folder, *command)[0],
            float(timed(folder, "-c", CALL, "cases.jsonl")[1]),
        )
        for _ in range(runs)
    ]
    return [min(times) for times in zip(*rounds, strict=True)]


def main() -> None:
    size = int(sys.argv[1]) if len(sys.argv) > 1 else 200_000
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "reward.py").write_text(REWARD)
        loop, command, function = measure(folder, size, runs=5)
        big_loop, big_command, big_function = measure(folder, 10 * size, runs=1)
    print("| Measure | Time | Baseline | Its time | Ratio |\n|---|---|---|---|---|")
    for name, seconds, baseline, base_seconds in [
        (f"`rewardaudit bench`, {size:,} attempts", command, "bare loop", loop),
        (f"`bench()`, {size:,} attempts", function, "bare loop", loop),
        (f"`rewardaudit bench`, {10 * size:,} attempts", big_command, "bare loop", big_loop),
        (f"`bench()`, {10 * size:,} attempts", big_function, f"`bench()`, {size:,} attempts", function),
    ]:
        print(
            f"| {name} | {seconds:.2f} s | {baseline} | {base_seconds:.2f} s | {seconds / base_seconds:.1f} |"
        )


if __name__ == "__main__":
    main()
