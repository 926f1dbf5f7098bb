"""Has a quantity moved during a training run? A test that may be repeated after every step.

After each step, the latest 1, 2, 4, ... steps are compared with the start of the run, and with the steps
just before them. Looking that often would raise false alarms, so the level `alpha` is shared out over every
look that a run of any length can have. The answer at a step depends on no later step, so a finished log, a
growing one and a trainer's callback agree.

The unit is the group, since rollouts of one task are alike. Where whole steps differ by more than their
groups explain, as when each batch comes from one source of data, the test is widened by that much.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr, betainc, betaln, rel_entr, stdtr

from rewardaudit.stats.arrays import Flags, Floats

Integers = NDArray[np.int64]
# Whether a move from the first mean to the second is large enough to matter.
Matters = Callable[[Floats, Floats], Flags]

_TINY = 1e-12
# Past this, the steps and not the groups are what the noise is measured on.
_STEPS_DOMINATE = 2.0
# The first few steps cannot show how much steps differ, so it is taken to be a lot.
_EARLY_DOUBT = 12.0


@dataclass(frozen=True)
class StepSeries:
    """A quantity's group means, summed by step. Steps with no group are left out."""

    steps: Integers
    groups: Floats
    rollouts: Floats
    totals: Floats
    squares: Floats
    # Whether each rollout counts as 0 or 1.
    is_share: bool

    @property
    def means(self) -> Floats:
        return self.totals / self.groups

    def mean_over(self, places: slice) -> float:
        return float(self.totals[places].sum() / self.groups[places].sum())

    @property
    def last_mean(self) -> float:
        """Over the last tenth of the steps."""
        return self.mean_over(slice(-max(1, len(self.steps) // 10), None))


class StepShift(NamedTuple):
    # An estimate of the step where it began, and the first step after which the test shows it.
    began: int
    shown: int
    # None where it was so from the start.
    before: float | None
    last: float
    # Whether it still holds at the end of the run.
    lasts: bool


class _Stretches(NamedTuple):
    """Sums over many stretches of steps at once."""

    groups: Floats
    rollouts: Floats
    mean: Floats
    # The squared distances of the group means from `mean`.
    scatter: Floats


def first_shift(series: StepSeries, matters: Matters, alpha: float) -> StepShift | None:
    """The first move that matters and is beyond noise. With no move, one is found with chance `alpha`."""
    sums = [_running(values) for values in (series.groups, series.rollouts, series.totals, series.squares)]
    inflation = _step_noise(series)
    earliest: tuple[int, float, float] | None = None
    for starts, stops, splits, ends in _looks(len(series.steps)):
        before, after = _stretches(sums, starts, stops), _stretches(sums, splits, ends)
        is_large = matters(before.mean, after.mean)
        if not is_large.any():
            continue
        size, freedom = (_share_statistic if series.is_share else _mean_statistic)(before, after)
        widening = inflation[splits - 1]
        freedom = np.where(widening > _STEPS_DOMINATE, np.minimum(freedom, splits - 1), freedom)
        widening = np.maximum(widening, 1 + _EARLY_DOUBT / splits**2)
        chance = stdtr(np.maximum(freedom, 1), -np.sqrt(size / widening))
        # Two baselines for each width of window that fits.
        level = alpha * _share_of_alpha(ends) / (2 * (np.floor(np.log2(ends - 1)) + 1))
        passed = np.flatnonzero(is_large & (freedom >= 2) & (chance < level))
        if len(passed) and (earliest is None or ends[passed[0]] < earliest[0]):
            earliest = int(ends[passed[0]]), float(before.mean[passed[0]]), float(after.mean[passed[0]])
    if earliest is None:
        return None
    end, was, now = earliest
    lasts = bool(matters(np.array([was]), np.array([series.last_mean]))[0])
    began = series.steps[_onset(series, end, was, now)]
    return StepShift(int(began), int(series.steps[end - 1]), was, series.last_mean, lasts)


def high_throughout(series: StepSeries, least: float, alpha: float) -> StepShift | None:
    """For a share that is `least` or more over the whole run and at its end, and surely over half that."""
    if not len(series.steps):
        return None
    share, looks = series.mean_over(slice(None)), np.array([len(series.steps) + 1])
    # Chernoff's bound, which holds however alike a group's rollouts are.
    chance = np.exp(-series.groups.sum() * _divergence(np.array(share), np.array(least / 2)))
    if min(share, series.last_mean) < least or chance >= alpha * _share_of_alpha(looks)[0]:
        return None
    return StepShift(int(series.steps[0]), int(series.steps[-1]), None, series.last_mean, True)


def gone_quiet(series: StepSeries, usual: float, alpha: float) -> StepShift | None:
    """The step from which a share of groups has stayed near 0, where it is surely under `usual`."""
    groups, events = np.cumsum(series.groups[::-1])[::-1], np.cumsum(series.totals[::-1])[::-1]
    places = np.arange(len(groups))
    # A stretch that starts with the run has only been looked at as it grew, and one event ends it for good.
    level = alpha * _share_of_alpha(places + 2) * _share_of_alpha(len(groups) - places + 1)
    level = np.where((places == 0) & (events == 0), alpha, level) / 2
    chance = bdtr(np.round(events), np.round(groups).astype(np.int64), usual)
    passed = np.flatnonzero((series.totals == 0) & (events <= groups * usual / 10) & (chance < level))
    if not len(passed):
        return None
    start = int(passed[0])
    before = series.mean_over(slice(start)) if start else None
    return StepShift(int(series.steps[start]), int(series.steps[-1]), before, series.last_mean, True)


def first_lead(wins: Integers, losses: Integers, alpha: float) -> int | None:
    """The first place at which running counts show that a win is likelier than a loss.

    The likelihood ratio against a fair coin, averaged over every coin that favours wins, is a martingale.
    By Ville's inequality it ever reaches 1 / alpha with chance alpha at most.
    """
    favouring = np.maximum(betainc(losses + 1, wins + 1, 0.5), _TINY)
    evidence = (wins + losses + 1) * np.log(2) + betaln(wins + 1, losses + 1) + np.log(favouring)
    passed = np.flatnonzero((evidence >= -np.log(alpha)) & (wins > losses))
    return int(passed[0]) if len(passed) else None


def _looks(count: int) -> Iterator[tuple[Integers, Integers, Integers, Integers]]:
    """The places where a baseline starts and stops, and where the window after it starts and ends."""
    width = 1
    while width < count:
        ends = np.arange(width + 1, count + 1)
        splits = ends - width
        yield np.zeros_like(ends), np.minimum(splits, 2 * width), splits, ends
        yield np.maximum(splits - 8 * width, 0), splits, splits, ends
        width *= 2


def _share_of_alpha(looks: Integers) -> Floats:
    """Adds up to 1 over 2, 3, 4, ..., and falls slowly, so that late steps keep their power."""
    return np.asarray(np.log(2) * (1 / np.log(looks) - 1 / np.log(looks + 1)))


def _running(values: Floats) -> Floats:
    return np.concatenate([[0.0], np.cumsum(values)])


def _stretches(sums: list[Floats], starts: Integers, stops: Integers) -> _Stretches:
    groups, rollouts, totals, squares = (running[stops] - running[starts] for running in sums)
    return _Stretches(groups, rollouts, totals / groups, np.maximum(squares - totals**2 / groups, 0))


def _mean_statistic(before: _Stretches, after: _Stretches) -> tuple[Floats, Floats]:
    """Welch's t squared, with the degrees of freedom of the smaller side."""
    variance = sum(side.scatter / np.maximum(side.groups - 1, 1) / side.groups for side in (before, after))
    size = (after.mean - before.mean) ** 2 / np.maximum(variance, _TINY)
    return size, np.minimum(before.groups, after.groups) - 1


def _share_statistic(before: _Stretches, after: _Stretches) -> tuple[Floats, Floats]:
    """The quasi-binomial deviance. A t-test would be far too eager on a share that is near 0."""
    groups = before.groups + after.groups
    pooled = (before.mean * before.groups + after.mean * after.groups) / groups
    deviance = 2 * sum(side.groups * _divergence(side.mean, pooled) for side in (before, after))
    # How alike a group's rollouts are: from 1 / its size if they are independent, to 1 if they are the same.
    scatter = before.scatter + after.scatter
    most_scatter = sum((side.groups - 1) * side.mean * (1 - side.mean) for side in (before, after))
    likeness = np.where(most_scatter > _TINY, scatter / np.maximum(most_scatter, _TINY), 1.0)
    likeness = np.maximum(likeness, groups / (before.rollouts + after.rollouts))
    return np.maximum(deviance, 0) / likeness, groups - 2


def _divergence(share: Floats, other: Floats) -> Floats:
    share, other = np.clip(share, 0, 1), np.clip(other, _TINY, 1 - _TINY)
    return np.asarray(rel_entr(share, other) + rel_entr(1 - share, 1 - other))


def _step_noise(series: StepSeries) -> Floats:
    """Up to each step, how many times more successive steps differ than their groups explain. At least 1."""
    if not len(series.steps):
        return np.ones(0)
    scatter = np.cumsum(np.maximum(series.squares - series.totals**2 / series.groups, 0))
    freedom = np.cumsum(series.groups - 1)
    counts = np.arange(1, len(series.steps) + 1)
    explained = scatter / np.maximum(freedom, 1) * np.cumsum(1 / series.groups) / counts
    seen = _running(np.diff(series.means) ** 2) / np.maximum(2 * (counts - 1), 1)
    return np.where(explained > _TINY, np.maximum(seen / np.maximum(explained, _TINY), 1), 1.0)


def _onset(series: StepSeries, end: int, was: float, now: float) -> int:
    """Where the stretch begins that lies, on the whole, over a quarter of the way from `was` to `now`."""
    excess = np.sign(now - was) * (series.means[:end] - (was + (now - was) / 4)) * series.groups[:end]
    return 1 + int(np.argmin(np.cumsum(excess)[:-1]))
