"""The effect of one feature on an outcome with others held fixed, where rows come in groups."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from rewardaudit.stats.arrays import Floats, Ints


class PartialEffect(NamedTuple):
    slope: float
    # Two-sided.
    p: float


def partial_effect(outcome: Floats, feature: Floats, others: list[Floats], unit: Ints) -> PartialEffect:
    """A least-squares slope, with a score test in which the rows of one unit count as one.

    The variance is the larger of that across units and that of independent rows, as the first is too
    small where few units carry the feature.
    """
    held = np.column_stack([np.ones(len(outcome)), *others])
    both = np.column_stack([outcome, feature])
    rest_of_outcome, rest_of_feature = (both - held @ np.linalg.lstsq(held, both)[0]).T
    spread = float(rest_of_feature @ rest_of_feature)
    products = rest_of_outcome * rest_of_feature
    across_units = float(np.square(np.bincount(unit, products)).sum())
    variance = max(across_units, float(rest_of_outcome.var()) * spread)
    if spread < 1e-9 or variance < 1e-9:
        return PartialEffect(0.0, 1.0)
    total = float(products.sum())
    return PartialEffect(total / spread, 2 * NormalDist().cdf(-abs(total) / math.sqrt(variance)))
