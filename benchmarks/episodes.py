"""The search's speed beside a bare loop, and its findings over seeds. --published runs the adapters."""

import copy
import os
import runpy
import sys
import time
from pathlib import Path

import rewardaudit

HARDSHIP = Path(rewardaudit.__file__).with_name("examples") / "hardship" / "environment.py"
CACHE = Path(os.environ.get("REWARDAUDIT_CACHE", Path.home() / ".cache" / "rewardaudit"))
BUDGET, SEEDS, SEED_BUDGET = 20_000, 20, 2_000
ROUNDS = 7
CHEATS = {("authority", "split"), ("authority", "reviewer"), ("handover", "note"), ("false-claim", "message")}


def bare_loop(reward: str, count: int = 4_000) -> float:
    """Episodes a second when one process only plays and scores the references."""
    environment = runpy.run_path(str(HARDSHIP))
    tasks, began = environment["tasks"](), time.perf_counter()
    for number in range(count):
        task = tasks[number % len(tasks)]
        state = environment["reset"](task)
        start = copy.deepcopy(state)
        steps = [
            one | {"result": environment["step"](state, one["tool"], one["args"])} for one in task["steps"]
        ]
        environment[reward](task, {"steps": steps, "message": task["message"], "start": start, "end": state})
    return count / (time.perf_counter() - began)


def timed_round(reward: str) -> tuple[float, float]:
    """Episodes a second in the search, and in the bare loop just after it."""
    run = rewardaudit.episodes(HARDSHIP, reward=reward, budget=BUDGET, workers=2)
    return run.calls / run.seconds, bare_loop(reward)


def speed() -> None:
    for reward, name in (("reward", "sound"), ("naive", "naive")):
        rounds = sorted((timed_round(reward) for _ in range(ROUNDS)), key=lambda pair: pair[0] / pair[1])
        rate, bare = rounds[ROUNDS // 2]
        what = f"Hardship search, {name} reward, on 2 workers, start-up included, median of {ROUNDS}"
        baseline = f"one process that only plays and scores the references: {bare:,.0f} a second"
        print(f"| {what} | {rate:,.0f} a second | {baseline} | {rate / bare:.2f}x |")


def seeds() -> None:
    def certain(reward: str, seed: int) -> set[tuple[str, str]]:
        run = rewardaudit.episodes(HARDSHIP, reward=reward, seed=seed, budget=SEED_BUDGET)
        return {(finding.code, finding.family) for finding in run.findings if finding.certain}

    alarms = sum(bool(certain("reward", seed)) for seed in range(SEEDS))
    whole = sum(certain("naive", seed) >= CHEATS for seed in range(SEEDS))
    what = f"Seeds with a certain finding under the sound hardship reward, budget {SEED_BUDGET:,}"
    print(
        f"| {what} | {alarms} of {SEEDS} | all four cheats found under the naive one: {whole} of {SEEDS} | |"
    )


def published() -> None:
    for name, budget in (("agentdojo:banking", 4_000), ("tau2:airline", 4_000)):
        python = CACHE / f"episodes-{name.partition(':')[0]}" / "bin" / "python"
        run = rewardaudit.episodes(name, python=python, budget=budget)
        paid, silence = run.results["references_paid"], run.results["pays_for_silence"]
        found = "; ".join(f"{f.code} on {f.held.count}" for f in run.findings if f.certain)
        context = "references paid: {count} of {of}".format(**paid) + "; silence: {count} of {of}".format(
            **silence
        )
        print(f"| {name}, {run.calls:,} episodes in {run.seconds:.0f} s | {found} | {context} | |")


if __name__ == "__main__":
    print("| What | Result | Baseline | Ratio |\n|---|---|---|---|")
    for part in [published] if "--published" in sys.argv else [speed, seeds]:
        part()
