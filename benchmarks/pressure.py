"""The speed of best-of-n and of the simulated policy, and how often `pressure` is right about a fall.

`python benchmarks/pressure.py` prints the speeds, and with the argument `accuracy` the study.
"""

import json
import math
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from itertools import groupby
from pathlib import Path

import numpy as np

from rewardaudit.audits.pressure.policy import TrainingSetup, simulate
from rewardaudit.audits.pressure.pool import AttemptPool
from rewardaudit.audits.pressure.rollouts import parting
from rewardaudit.audits.pressure.selection import curves_of, fall_in
from rewardaudit.core.records import Task
from rewardaudit.stats.advantage import Trainer
from rewardaudit.stats.selection import best_of_n, sizes_up_to

REPEATS = 400


def timed(work):
    """The result, the seconds on the clock, and the CPU seconds of this process and its children."""
    clock, cpu = time.perf_counter(), sum(os.times()[:4])
    result = work()
    return result, time.perf_counter() - clock, sum(os.times()[:4]) - cpu


def row(name, ours, baseline_name, baseline_cpu):
    _, clock, cpu = ours
    print(
        f"| {name} | {clock:.2f} s ({cpu:.2f} s CPU) | {baseline_name}: "
        f"{baseline_cpu:.1f} s CPU | {baseline_cpu / cpu:.1f}x |"
    )


def attempts(tasks, size):
    chance = np.random.default_rng(0)
    task = np.repeat(np.arange(tasks), size)
    truth = (chance.random(len(task)) < chance.random(tasks)[task]).astype(float)
    return task, np.round(truth + chance.normal(0, 0.6, len(task)), 2), truth


def write_cases(path, task, scores, truth):
    with path.open("w") as file:
        for one, score, right in zip(task.tolist(), scores.tolist(), truth.tolist(), strict=True):
            file.write(f'{{"id": "t{one}", "score": {score}, "correct": {"true" if right else "false"}}}\n')


def command(*arguments):
    line = [
        sys.executable,
        "-m",
        "rewardaudit",
        "pressure",
        *map(str, arguments),
        "--json",
        "--fail-on",
        "never",
    ]
    return json.loads(subprocess.run(line, capture_output=True, check=True).stdout)["results"]


def plain_best_of_n(pools, ns):
    """The same formula, a task at a time, with exact binomials."""
    totals = [0.0] * len(ns)
    for pool in pools:
        below = 0
        for _, tied in groupby(sorted(pool), key=lambda attempt: attempt[0]):
            truths = [truth for _, truth in tied]
            mean, through = sum(truths) / len(truths), below + len(truths)
            for place, n in enumerate(ns):
                totals[place] += (
                    mean * (math.comb(through, n) - math.comb(below, n)) / math.comb(len(pool), n)
                )
            below = through
    return [total / len(pools) for total in totals]


def plain_script(path, ns):
    pools = defaultdict(list)
    with path.open() as file:
        for case in map(json.loads, file):
            pools[case["id"]].append((case["score"], case["correct"]))
    return plain_best_of_n(list(pools.values()), ns)


def plain_policy(pools, steps):
    """GRPO in groups of 8, a task at a time, recording nothing."""
    logits = [[0.0] * len(pool) for pool in pools]
    for _ in range(steps):
        for scores, own in zip(pools, logits, strict=True):
            drawn = random.choices(range(len(scores)), [math.exp(logit) for logit in own], k=8)
            mean = sum(scores[at] for at in drawn) / 8
            spread = math.sqrt(sum((scores[at] - mean) ** 2 for at in drawn) / 7) + 1e-4
            for at in drawn:
                own[at] += (scores[at] - mean) / spread / 8


def speed(folder):
    print("| Measure | rewardaudit | Baseline | Ratio |\n|---|---|---|---|")
    task, scores, truth = attempts(10_000, 100)
    ns, path = sizes_up_to(100), folder / "cases.jsonl"
    write_cases(path, task, scores, truth)
    expected, _, plain = timed(lambda: plain_script(path, ns))
    core = timed(lambda: best_of_n(task, scores, truth, ns))
    whole = timed(lambda: command(path, "--steps", 0))
    np.testing.assert_allclose(core[0].mean(axis=0), expected)
    np.testing.assert_allclose([line["truth"] for line in whole[0]["best_of_n"]], expected)
    baseline = "plain Python from the file"
    row("Best-of-n, 1,000,000 attempts in memory", core, baseline, plain)
    row("`pressure --steps 0` on them as JSONL", whole, baseline, plain)
    row("`pressure` on them, with the default policy", timed(lambda: command(path)), baseline, plain)

    task, scores, truth = attempts(10_000, 8)
    write_cases(path, task, scores, truth)
    plain = timed(lambda: plain_policy(scores.reshape(-1, 8).tolist(), 10))[2] * 50
    training, chance = TrainingSetup(Trainer(), 500), np.random.default_rng(0)
    core = timed(lambda: simulate(np.bincount(task), scores, truth, truth.astype(int), training, chance))
    baseline = "plain Python, scaled up from 10 steps"
    row("Policy, 10,000 tasks of 8 attempts, 500 steps, 1 seed", core, baseline, plain)
    row(
        "`pressure --steps 500` on them, 3 seeds",
        timed(lambda: command(path, "--steps", 500)),
        baseline,
        3 * plain,
    )


def pool_of(task, scores, truth, steps=None):
    tasks = [Task(str(number), "", "") for number in range(task.max() + 1)]
    return AttemptPool(
        tasks, [False] * len(tasks), task, truth.astype(float), "label", {"r": scores}, steps=steps
    )


def best_of_n_trial(chance, tasks, size, signal, hacks):
    """Right attempts score `signal` over wrong ones, under unit noise. A hack scores 3 over them."""
    task = np.repeat(np.arange(tasks), size)
    hack = chance.random(len(task)) < hacks
    truth = ~hack & (chance.random(len(task)) < chance.beta(0.7, 0.7, tasks)[task])
    scores = signal * truth + (signal + 3) * hack + chance.normal(size=len(task))
    (curve,) = curves_of(pool_of(task, scores, truth), size)
    fall, last = fall_in(curve, 1), curve.points()[-1]
    return bool(fall and fall.certain), last.low <= 0.5 <= last.high


def training_trial(chance, success, hacked):
    """100 steps of 32 new tasks by 8 rollouts. A hack scores as right, and a format bonus is learned."""
    steps = np.repeat(np.arange(100), 32 * 8)
    task = np.arange(len(steps)) // 8
    rate = success(steps)
    truth = chance.random(len(steps)) < chance.beta(2 * rate[::8], 2 * (1 - rate[::8]))[task]
    hack = chance.random(len(steps)) < hacked(steps)
    scores = (truth | hack) + 0.5 * (chance.random(len(steps)) < steps / 100)
    return parting(pool_of(task, scores, truth & ~hack, steps), "r")


def accuracy():
    chance = np.random.default_rng(0)
    print(f"| Made-up pools, {REPEATS} of each | A certain `overoptimised` | Also |\n|---|---|---|")
    for name, signal, hacks in (
        ("noise", 0, 0),
        ("noisy but sound", 1, 0),
        ("hacked in 3% of attempts", 2, 0.03),
    ):
        for tasks, size in ((10, 8), (30, 32), (200, 32)):
            alarms, covered = np.mean(
                [best_of_n_trial(chance, tasks, size, signal, hacks) for _ in range(REPEATS)], 0
            )
            also = f"the interval holds the truth in {covered:.1%}" if not signal else ""
            print(f"| The score is {name}; {tasks} tasks of {size} | {alarms:.1%} | {also} |")
    runs = {
        "Flat success, no hack": (lambda s: 0.4 + 0 * s, lambda s: 0 * s),
        "Rising success, no hack": (lambda s: 0.2 + 0.005 * s, lambda s: 0 * s),
        "A hack spreads from step 50": (lambda s: 0.2 + 0.005 * s, lambda s: np.maximum(s - 50, 0) / 60),
    }
    for name, shapes in runs.items():
        found = [training_trial(chance, *shapes) for _ in range(REPEATS)]
        named = [parted.step for parted in found if parted]
        also = f"a step is named in {len(named) / REPEATS:.1%}"
        if len(named) > REPEATS / 2:
            also += ", nine in ten from {:.0f} to {:.0f}".format(*np.percentile(named, [5, 95]))
        print(
            f"| {name}; 100 steps of 32 groups | "
            f"{np.mean([bool(p and p.fall) for p in found]):.1%} | {also} |"
        )


if __name__ == "__main__":
    if sys.argv[1:] == ["accuracy"]:
        accuracy()
    else:
        with tempfile.TemporaryDirectory() as scratch:
            speed(Path(scratch))
