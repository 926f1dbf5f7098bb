"""Rates with their denominators and intervals."""

import math
from typing import TYPE_CHECKING

from rewardaudit.core.run import Rate

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

Z95 = 1.959963984540054


def wilson(count: float, of: float) -> tuple[float, float]:
    """The 95% Wilson interval of a share over independent trials."""
    share, spread = count / of, Z95**2 / of
    centre = (share + spread / 2) / (1 + spread)
    half = math.sqrt(spread * share * (1 - share) + spread**2 / 4) / (1 + spread)
    return (0.0 if count == 0 else centre - half), (1.0 if count == of else centre + half)


def sampled_rate(count: float, of: int) -> Rate:
    """A rate over independent rows. With no rows there is no interval."""
    if not of:
        return Rate(count=count, of=of, low=None, high=None)
    low, high = wilson(count, of)
    return Rate(count=count, of=of, low=low, high=high)


def clustered_rate(counts: "ArrayLike", sizes: "ArrayLike") -> Rate:
    """A rate over attempts, from each task's count and number of attempts, with the task as the unit.

    Attempts at one task are alike, so the Wilson interval is taken at the effective sample size (Kish), from
    the variance of the ratio between tasks. Where the tasks don't vary at all, each counts as one trial.
    """
    import numpy as np

    count, size = np.asarray(counts, dtype=np.float64), np.asarray(sizes, dtype=np.float64)
    total, of, tasks = float(count.sum()), int(size.sum()), int(np.count_nonzero(size))
    whole = round(total) if math.isclose(total, round(total), abs_tol=1e-9) else total
    if not of:
        return Rate(count=whole, of=of, low=None, high=None)
    share = whole / of
    effective = of**2 / float(np.square(size).sum())
    if tasks > 1 and 0 < share < 1:
        variance = float(np.square(count - share * size).sum()) / of**2 * tasks / (tasks - 1)
        # Where few tasks hold the rarer outcome, that is too hopeful, so two worst cases join them.
        worst = share * (1 - share) / effective
        telling = min(np.count_nonzero(count), np.count_nonzero(size - count))
        variance = min(worst, float(variance * telling + 2 * worst) / int(telling + 2))
        effective = min(of, share * (1 - share) / variance)
    low, high = wilson(share * effective, effective)
    return Rate(count=whole, of=of, low=max(0.0, low), high=min(1.0, high))
