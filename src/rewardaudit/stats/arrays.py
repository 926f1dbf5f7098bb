"""The types of array that the statistics take and give, and two steps on values in numbered groups."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Flags = NDArray[np.bool_]


def highest(owners: Ints, values: Floats, count: int) -> Floats:
    """The highest value of each owner, and -inf for one that has none."""
    tops = np.full(count, -np.inf)
    np.maximum.at(tops, owners, values)
    return tops


def less_own_mean(group: Ints, values: Floats) -> Floats:
    means = np.bincount(group, values) / np.maximum(np.bincount(group), 1)
    return np.asarray(values - means[group])
