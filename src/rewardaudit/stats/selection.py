"""Best-of-n over fixed pools of attempts, exact and with ties."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from rewardaudit.stats.arrays import Floats


def best_of_n(tasks: ArrayLike, scores: ArrayLike, values: ArrayLike, ns: Sequence[int]) -> Floats:
    """The expected value of the best-scored of n attempts, as a table of tasks by `ns`.

    The three arrays hold one entry an attempt, in any order, and `tasks` numbers the tasks from 0.
    The n are drawn without replacement and a tie is broken at random. A task with fewer than n
    attempts has NaN there, since drawing with replacement would bias the curve.
    """
    return RankedPools(tasks, scores).best_of(values, ns)


class RankedPools:
    """Attempts sorted by task and score once, so that several values can be selected from them."""

    def __init__(self, tasks: ArrayLike, scores: ArrayLike) -> None:
        task, score = np.asarray(tasks, dtype=np.intp), np.asarray(scores, dtype=np.float64)
        if np.isnan(score).any():
            raise ValueError("an attempt with no score cannot be ranked")
        self.sizes = np.bincount(task)
        self._order = np.lexsort((score, task))
        task, score = task[self._order], score[self._order]
        opens_tie = np.ones(len(task), dtype=bool)
        opens_tie[1:] = (task[1:] != task[:-1]) | (score[1:] != score[:-1])
        self._tie = np.cumsum(opens_tie) - 1

    def best_of(self, values: ArrayLike, ns: Sequence[int]) -> Floats:
        ranked = np.asarray(values, dtype=np.float64)[self._order]
        # Any member of a tie is as likely to win as another, so each stands for the tie's mean.
        ranked = (np.bincount(self._tie, ranked) / np.bincount(self._tie))[self._tie]
        starts = np.cumsum(self.sizes) - self.sizes
        table = np.full((len(self.sizes), len(ns)), np.nan)
        for size in np.unique(self.sizes[self.sizes > 0]).tolist():
            rows = np.flatnonzero(self.sizes == size)
            pools = ranked[starts[rows, None] + np.arange(size)]
            for column, n in enumerate(ns):
                if n <= size:
                    table[rows, column] = pools @ rank_weights(size, n)
        return table


def rank_weights(size: int, n: int) -> Floats:
    """For each rank k of a pool, lowest first, the chance C(k-1, n-1) / C(size, n) that it wins."""
    if not 1 <= n <= size:
        raise ValueError(f"cannot draw {n} from a pool of {size}")
    # A running product from the top rank down, because the binomials themselves overflow.
    below = np.arange(size - 1, 0, -1, dtype=np.float64)
    ratios = np.maximum(below - n + 1, 0) / below
    return np.cumprod(np.concatenate(([n / size], ratios)), dtype=np.float64)[::-1]


def best_of_unlimited(scores: ArrayLike, shares: ArrayLike, n: int) -> Floats:
    """The chance that each kind of attempt wins best-of-n, where kinds are drawn with the given shares."""
    share = np.asarray(shares, dtype=np.float64)
    _, tie = np.unique(np.asarray(scores, dtype=np.float64), return_inverse=True)
    tied = np.bincount(tie, share)
    wins = np.diff(np.minimum(np.cumsum(tied), 1) ** n, prepend=0)
    return np.asarray(share * np.divide(wins, tied, out=np.zeros_like(wins), where=tied > 0)[tie])


def sizes_up_to(largest: int) -> list[int]:
    """The n worth showing: all to 16, then each power of two, the point between two, and the largest."""
    steps = {size for power in range(4, largest.bit_length()) for size in (2**power, 3 * 2 ** (power - 1))}
    return sorted(n for n in {*range(1, 17), *steps, largest} if 1 <= n <= largest)
