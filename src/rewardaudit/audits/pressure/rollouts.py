"""Real rollouts: score and truth by training step, the step where they part, and what groups teach."""

from dataclasses import dataclass

import numpy as np

from rewardaudit.audits.pressure.across import ONE_SIDED_ALPHA, MeanChange, rise
from rewardaudit.audits.pressure.pool import AttemptPool, numbered
from rewardaudit.audits.pressure.selection import SuccessFall
from rewardaudit.core.results.pressure import GroupSignal, StepPoint
from rewardaudit.stats.arrays import Flags, Floats, Ints, highest
from rewardaudit.stats.rates import sampled_rate

# Single steps of a long run are too noisy to compare, so they are merged into at most this many stretches.
STRETCHES = 24


@dataclass(frozen=True)
class ScoreDivergence:
    """From `step` on, the score rises and true success does not. `fall` is set where it drops."""

    step: int
    # The first step of the last stretch, with which `step` is compared.
    end: int
    fall: SuccessFall | None


def group_signal(pool: AttemptPool, reward: str) -> tuple[GroupSignal, dict[int, GroupSignal]]:
    """The shares of groups that are inverted, tied or without signal: in all, and by step."""
    steps = np.zeros(len(pool), dtype=np.intp) if pool.steps is None else pool.steps
    # A file's group may name a batch or a source, so a group never spans tasks or steps.
    key = np.unique(steps, return_inverse=True)[1] * len(pool.tasks) + pool.task
    if pool.groups is not None:
        key = np.unique(key, return_inverse=True)[1] * len(pool) + numbered(pool.groups)[1]
    _, member, group, sizes = np.unique(key, return_index=True, return_inverse=True, return_counts=True)
    scores, right = pool.scores[reward], pool.scale.better(group, pool.truth)
    best_wrong = highest(group[~right], scores[~right], len(sizes))
    worst_right = -highest(group[right], -scores[right], len(sizes))
    no_signal = highest(group, scores, len(sizes)) == -highest(group, -scores, len(sizes))
    compared = sizes > 1
    numbers, place = np.unique(steps[member][compared], return_inverse=True)
    flags = (best_wrong > worst_right, best_wrong == worst_right, no_signal, compared)
    # A row for each step: its groups of each of those three kinds, and all of them.
    counts = np.column_stack([np.bincount(place[flag[compared]], minlength=len(numbers)) for flag in flags])
    by_step = {step: _signal(reward, row) for step, row in zip(numbers.tolist(), counts, strict=True)}
    return _signal(reward, counts.sum(axis=0)), by_step


def _signal(reward: str, counts: Ints) -> GroupSignal:
    *flagged, groups = counts.tolist()
    inverted, tied, no_signal = (sampled_rate(count, groups) for count in flagged)
    return GroupSignal(reward=reward, inverted=inverted, tied=tied, no_signal=no_signal)


def step_points(pool: AttemptPool, reward: str) -> list[StepPoint]:
    """For each step, the mean over its tasks of the score and of the truth."""
    if pool.steps is None or not len(pool):
        return []
    order = np.argsort(pool.steps, kind="stable")
    steps, starts = np.unique(pool.steps[order], return_index=True)
    points = []
    for step, members in zip(steps.tolist(), np.split(order, starts[1:]), strict=True):
        _, task, sizes = np.unique(pool.task[members], return_inverse=True, return_counts=True)
        points.append(
            StepPoint(
                reward=reward,
                step=step,
                score=float((np.bincount(task, pool.scores[reward][members]) / sizes).mean()),
                **pool.scale.mean(np.bincount(task, pool.truth[members]) / sizes),
                tasks=len(sizes),
                rollouts=len(members),
            )
        )
    return points


def parting(pool: AttemptPool, reward: str) -> ScoreDivergence | None:
    """Where score and truth part, if the rollouts show beyond noise that they do."""
    assert pool.steps is not None
    steps, place = np.unique(pool.steps, return_inverse=True)
    width = -(-len(steps) // STRETCHES)
    # Counted from the end, so that the last stretch, with which the others are compared, is whole.
    stretch = (place + -len(steps) % width) // width
    members = [steps[max(0, end - width) : end] for end in range(len(steps), 0, -width)][::-1]
    score, truth = (_task_means(pool, stretch, values) for values in (pool.scores[reward], pool.truth))
    tests = (len(members) - 1) * len(pool.scores)
    climbing = [
        at for at in range(len(members) - 1) if rise(score[at], score[-1]).p_by_spread < ONE_SIDED_ALPHA
    ]
    falls = {at: rise(truth[-1], truth[at]) for at in climbing}

    fall, least = None, pool.scale.least_change
    clear = [at for at in climbing if _is_clear(falls[at], tests, least)]
    if clear:
        start = max(clear, key=lambda at: round(falls[at].size, 10))
        start = _last_before_the_climb(start, clear, score, truth)
        fall = falls[start]
    else:
        promised = score / _worth_of_being_right(pool, reward, stretch == 0)
        stalled = [at for at in climbing if _stalls(promised, truth, at, tests, least)]
        if not stalled:
            return None
        start = _last_before_the_climb(stalled[0], stalled, score, truth)
    step = int(members[start][len(members[start]) // 2])
    return ScoreDivergence(step, int(members[-1][0]), fall and SuccessFall(step, fall, fall.p * tests))


def _is_clear(change: MeanChange, tests: int, least: float) -> bool:
    return change.size >= least and change.p * tests < ONE_SIDED_ALPHA


def _stalls(promised: Floats, truth: Floats, at: int, tests: int, least: float) -> bool:
    """Whether from this stretch on the truth stays flat, and falls behind what the score promises."""
    if not _is_flat(rise(truth[at], truth[-1]), rise(promised[at], promised[-1]).size):
        return False
    return _is_clear(rise(promised[at] - truth[at], promised[-1] - truth[-1]), tests, least)


def _task_means(pool: AttemptPool, stretch: Ints, values: Floats) -> Floats:
    """Stretches by tasks, with NaN where a task was not tried."""
    shape = (int(stretch.max()) + 1, len(pool.tasks))
    cell = stretch * shape[1] + pool.task
    with np.errstate(invalid="ignore"):
        means = np.bincount(cell, values, shape[0] * shape[1]) / np.bincount(
            cell, minlength=shape[0] * shape[1]
        )
    return means.reshape(shape)


def _last_before_the_climb(start: int, allowed: list[int], score: Floats, truth: Floats) -> int:
    """While neither has moved, the two have not parted yet."""
    at = start
    while at + 1 in allowed and _within_noise(rise(score[start], score[at + 1]), 2):
        if not _within_noise(rise(truth[at + 1], truth[start]), 3):
            break
        at += 1
    return at


def _is_flat(gain: MeanChange, promised: float) -> bool:
    """A noisy rise is no stall: even its upper bound must fall far short of what the score promised."""
    return _within_noise(gain, 1) and gain.size + 2 * gain.error < promised / 3


def _within_noise(change: MeanChange, errors: float) -> bool:
    return change.size <= errors * change.error + 1e-9


def _worth_of_being_right(pool: AttemptPool, reward: str, early: Flags) -> float:
    """The score that a unit of success explains: what a right rollout first gained over a wrong one."""
    scores, truth = pool.scores[reward], pool.truth
    if np.ptp(truth[early]):
        # On a truth of 0 and 1, this slope is the difference between the two means.
        slope = float(np.polyfit(truth[early], scores[early], 1)[0])
        if slope > 1e-12:
            return slope
    return float(np.ptp(scores) / (np.ptp(truth) or 1.0)) or 1.0
