"""Best-of-n on a pool: score and true success against n, and whether success really falls."""

from dataclasses import dataclass

import numpy as np

from rewardaudit.audits.pressure.across import ONE_SIDED_ALPHA, MeanChange, rise
from rewardaudit.audits.pressure.pool import AttemptPool
from rewardaudit.audits.pressure.scale import TruthScale
from rewardaudit.core.errors import InputError
from rewardaudit.core.results.pressure import CurveShape, SelectionPoint
from rewardaudit.stats.arrays import Floats
from rewardaudit.stats.selection import RankedPools, sizes_up_to

# By default n goes as far as this share of the tasks can follow.
KEPT_SHARE = 0.8


@dataclass(frozen=True)
class SelectionCurve:
    """Best-of-n under one reward. The tables are tasks by `ns`, and `ceiling` selects by the truth itself."""

    reward: str
    ns: list[int]
    score: Floats
    truth: Floats
    ceiling: Floats
    scale: TruthScale

    def points(self) -> list[SelectionPoint]:
        return [
            SelectionPoint(
                reward=self.reward,
                n=n,
                score=float(self.score[:, place].mean()),
                **self.scale.mean(self.truth[:, place], start=self.truth[:, 0]),
                tasks=len(self.truth),
                ceiling=float(self.ceiling[:, place].mean()),
            )
            for place, n in enumerate(self.ns)
        ]


@dataclass(frozen=True)
class SuccessFall:
    """True success is lower at the end than at `start`, an n or a step, though the score is higher."""

    start: int
    change: MeanChange
    # Corrected for every start and reward that was tried.
    p: float

    @property
    def certain(self) -> bool:
        return self.p < ONE_SIDED_ALPHA


def largest_n(pool: AttemptPool, asked: int | None) -> int:
    """The n at which the curve ends. Only tasks with that many attempts enter it, at every n."""
    sizes = np.sort(pool.sizes[pool.sizes > 1])
    if asked is None:
        return int(sizes[int(len(sizes) * (1 - KEPT_SHARE) + 1e-9)])
    if asked > sizes[-1]:
        cause = f"--max-n is {asked:,}, and no task has more than {sizes[-1]:,} usable attempts"
        raise InputError(cause, "Lower it, or sample more attempts.")
    return asked


def curves_of(pool: AttemptPool, largest: int) -> list[SelectionCurve]:
    ns = sizes_up_to(largest)
    ceiling = RankedPools(pool.task, pool.truth).best_of(pool.truth, ns)
    ranked = {name: RankedPools(pool.task, scores) for name, scores in pool.scores.items()}
    return [
        SelectionCurve(
            name, ns, ranks.best_of(pool.scores[name], ns), ranks.best_of(pool.truth, ns), ceiling, pool.scale
        )
        for name, ranks in ranked.items()
    ]


def fall_in(curve: SelectionCurve, rewards: int) -> SuccessFall | None:
    """The clearest fall from a power of two to the largest n, unless noise explains it even taken alone.

    The peak itself is no fair start: it was picked for being high.
    """
    starts = [place for place, n in enumerate(curve.ns[:-1]) if n.bit_count() == 1]
    changes = {place: rise(curve.truth[:, -1], curve.truth[:, place]) for place in starts}
    falls = []
    for place, change in changes.items():
        is_telling = change.p_by_spread < ONE_SIDED_ALPHA or change.tasks == 1
        if is_telling and change.size >= curve.scale.least_change:
            falls.append(SuccessFall(curve.ns[place], change, min(1.0, change.p * len(starts) * rewards)))
    return max(falls, key=lambda fall: (fall.certain, fall.change.size), default=None)


def shape_of(points: list[SelectionPoint], least_change: float) -> CurveShape:
    """For a curve with no real fall: "rises", "flat" or, where it has stopped short, "plateau"."""
    first, last = points[0], points[-1]
    halfway = [point for point in points if 2 * point.n <= last.n][-1]
    if last.truth - halfway.truth < least_change <= last.ceiling - last.truth:
        return "plateau"
    return "rises" if last.truth - first.truth >= least_change else "flat"
