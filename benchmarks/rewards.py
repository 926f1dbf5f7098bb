"""The worker pool beside its baselines, and the command's start."""

import multiprocessing
import runpy
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from rewardaudit.core.records import Task
from rewardaudit.rewards import open_reward

REWARDS = """
import os, time

def exact(completion, reference):
    return float(completion == reference)

def with_prompt(completion, reference, prompt):
    return float(completion == reference)

def compute_score(data_source, solution_str, ground_truth, extra_info=None):
    return {"score": float(solution_str == ground_truth)}

def batched(completions, solution, **kwargs):
    return [float(c == s) for c, s in zip(completions, solution)]

def busy(completion, reference):
    until = time.process_time() + 0.01
    while time.process_time() < until:
        pass
    return 1.0

def waits(completion, reference):
    time.sleep(0.01)
    return 1.0

def dies(completion, reference):
    os._exit(1)
"""
CALLS = 400_000


def best_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


def attempts(count: int) -> list[tuple[Task, str]]:
    """Four attempts at each task."""
    tasks = [Task(str(n), f"What is {n} + 1?", str(n + 1)) for n in range(count // 4)]
    return [(task, str(n + guess)) for n, task in enumerate(tasks) for guess in range(4)]


def pool_seconds(reward: str, calls: list[tuple[Task, str]], **calling) -> float:
    with open_reward(reward, **calling) as scorer:
        return best_seconds(lambda: scorer.score(calls))


def exact(completion: str, reference: str) -> float:
    return float(completion == reference)


def row(measure: str, figure: str, baseline: str, ratio: float) -> None:
    print(f"| {measure} | {figure} | {baseline} | {ratio:.3g} |", flush=True)


def throughput(file: Path) -> None:
    calls = attempts(CALLS)
    with multiprocessing.Pool(2) as pool:
        standard = CALLS / best_seconds(
            lambda: pool.starmap(exact, [(c, t.reference) for t, c in calls], 256)
        )
    forms = {
        "exact": "plain",
        "with_prompt": "plain with the prompt",
        "compute_score": "verl",
        "batched": "TRL",
    }
    for name, form in forms.items():
        rate = CALLS / pool_seconds(f"{file}:{name}", calls)
        baseline = f"{standard:,.0f} calls/s in `multiprocessing.Pool`, plain, with no deadline"
        row(f"Trivial reward, {form}", f"{rate:,.0f} calls/s", baseline, rate / standard)


def scaling(file: Path) -> None:
    for name, doing in (("busy", "computing"), ("waits", "waiting")):
        one, two = (300 / pool_seconds(f"{file}:{name}", attempts(300), workers=n) for n in (1, 2))
        row(f"10 ms of {doing}, two workers", f"{two:.0f} calls/s", f"{one:.0f} calls/s with one", two / one)


def restart(file: Path) -> None:
    slow = file.with_name("slow_import.py")
    slow.write_text(REWARDS + "time.sleep(5)\n")
    importing = best_seconds(lambda: runpy.run_path(str(slow)), repeats=1)
    each = pool_seconds(f"{slow}:dies", attempts(100), workers=1) / 100
    row(
        "Restart after a crash",
        f"{each * 1000:.1f} ms",
        f"{importing:.1f} s to import the reward",
        each / importing,
    )


def start_up() -> None:
    def seconds(*arguments: str) -> float:
        return best_seconds(
            lambda: subprocess.run([sys.executable, *arguments], capture_output=True, check=True), 9
        )

    own, bare = seconds("-m", "rewardaudit", "--help"), seconds("-c", "import typer")
    row("`rewardaudit --help`", f"{own:.2f} s", f"{bare:.2f} s to import Typer", own / bare)


def main() -> None:
    print("| Measure | Figure | Baseline | Ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "rewards.py")
        file.write_text(REWARDS)
        throughput(file)
        scaling(file)
        restart(file)
    start_up()


if __name__ == "__main__":
    main()
