"""Comparing scores with the truth, and one reward with another."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rewardaudit.stats.arrays import Flags, Floats, Ints


class PairOrderings(NamedTuple):
    """For each group, its pairs of a right and a wrong attempt, and how many of them are ordered badly."""

    pairs: Floats
    inverted: Floats
    tied: Floats


class GroupRanking:
    """Attempts sorted by group and score once. Groups are numbered from 0 to `size` - 1."""

    def __init__(self, groups: Ints, scores: Floats, size: int) -> None:
        order = np.lexsort((scores, groups))
        group, score = groups[order], scores[order]
        opens = np.ones(len(order), dtype=bool)
        opens[1:] = (group[1:] != group[:-1]) | (score[1:] != score[:-1])
        # Each attempt's block of tied scores, and each block's group.
        self._block = np.empty(len(order), dtype=np.intp)
        self._block[order] = np.cumsum(opens) - 1
        self._group, self._size = group[opens], size

    def orderings(self, right: Flags, wrong: Flags) -> PairOrderings:
        rights, wrongs = (
            np.bincount(self._block[side], minlength=len(self._group)) for side in (right, wrong)
        )
        per_group = self._summed(rights)
        below = np.cumsum(rights) - rights - (np.cumsum(per_group) - per_group)[self._group]
        return PairOrderings(
            per_group * self._summed(wrongs), self._summed(wrongs * below), self._summed(wrongs * rights)
        )

    def _summed(self, values: NDArray[np.number]) -> Floats:
        return np.asarray(np.bincount(self._group, values, self._size), dtype=np.float64)


def auc(scores: Floats, right: Flags) -> float | None:
    """The chance that a right attempt outscores a wrong one, a tie counting half. None without both."""
    _, level = np.unique(scores, return_inverse=True)
    rights, wrongs = np.bincount(level, right), np.bincount(level, ~right)
    pairs = rights.sum() * wrongs.sum()
    return float((rights * (np.cumsum(wrongs) - wrongs / 2)).sum() / pairs) if pairs else None
