"""Rates with their denominators and intervals."""

import math

from rewardaudit.core.run import Rate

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
        return Rate(count=count, of=of)
    low, high = wilson(count, of)
    return Rate(count=count, of=of, low=low, high=high)
