"""Exact tests, their correction, and what a sample is large enough to show."""

import math
from collections.abc import Sequence
from statistics import NormalDist

ALPHA = 0.05
POWER = 0.8


def upper_tail(count: int, of: int) -> float:
    """The chance of at least `count` heads in `of` fair tosses."""
    # Imported here, as the views read this module's constants and SciPy is slow to load.
    from scipy.special import betainc

    if count <= 0:
        return 1.0
    return float(betainc(count, of - count + 1, 0.5))


def sign_test(wins: int, losses: int) -> float:
    """The exact two-sided p-value against an even chance. Ties are left out by the caller."""
    return min(1.0, 2 * upper_tail(max(wins, losses), wins + losses))


def holm(p_values: Sequence[float]) -> list[float]:
    """P-values corrected so that the chance of any false alarm among them is at most the level used."""
    corrected, highest = [1.0] * len(p_values), 0.0
    for rank, place in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, min(1.0, p_values[place] * (len(p_values) - rank)))
        corrected[place] = highest
    return corrected


def trials_needed(share: float, tests: int = 1) -> int:
    """About how many independent trials tell `share` from an even chance, four times in five."""
    level, power = NormalDist().inv_cdf(1 - ALPHA / 2 / tests), NormalDist().inv_cdf(POWER)
    return math.ceil(((level / 2 + power * math.sqrt(share * (1 - share))) / (share - 0.5)) ** 2)


def detectable_share(trials: int, tests: int = 1) -> float | None:
    """The lowest share, to a whole percent, that so many trials show. None if they show none."""
    return next(
        (share / 100 for share in range(51, 101) if trials_needed(share / 100, tests) <= trials), None
    )
