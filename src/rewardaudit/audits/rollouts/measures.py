"""The table's rollouts gathered into groups and steps, and what can be measured on them with no truth."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rewardaudit.audits.rollouts.parts import RewardParts
from rewardaudit.audits.rollouts.table import RolloutTable
from rewardaudit.stats.arrays import Floats
from rewardaudit.stats.shifts import Integers, StepSeries

_EQUAL = 1e-7
# A shorter reply that ends in a letter is an answer with no full stop.
_SHORTEST_CUT = 200


class RunMeasures:
    """Arrays are by rollout, unless their name says by group or by step. NaN stands for "not known"."""

    def __init__(self, table: RolloutTable, parts: RewardParts) -> None:
        self.table, self.parts = table, parts
        self.steps, self.step_of = np.unique(table.column("step"), return_inverse=True)
        _, firsts, group_of = np.unique(table.column("group"), return_index=True, return_inverse=True)
        # In the log's own order, so that no result depends on a hash.
        order = np.argsort(firsts)
        self.group_of: Integers = np.argsort(order)[group_of]
        self.step_of_group: Integers = self.step_of[firsts[order]]
        self.group_count = len(firsts)
        self.has_text = table.has("length")

    @cached_property
    def scores(self) -> Floats:
        scores: Floats = self.table.column("score")
        return scores

    def step_means(self, values: NDArray[Any], rows: Integers | slice = slice(None)) -> Floats:
        """`values` are those of `rows`."""
        return _means(self.step_of[rows], values, len(self.steps))[0]

    def group_means(self, values: Floats, rows: Integers) -> Floats:
        return _means(self.group_of[rows], values, self.group_count)[0]

    def step_spreads(self, values: Floats) -> Floats:
        return np.sqrt(self.step_means((values - self.step_means(values)[self.step_of]) ** 2))

    def step_means_of_groups(self, by_group: Floats) -> Floats:
        return _means(self.step_of_group, by_group, len(self.steps))[0]

    def series(
        self, values: NDArray[Any], rows: Integers | slice = slice(None), *, is_share: bool
    ) -> StepSeries:
        return self.series_of_groups(
            *_means(self.group_of[rows], values, self.group_count), is_share=is_share
        )

    def series_of_groups(self, by_group: Floats, sizes: Floats, *, is_share: bool) -> StepSeries:
        known = ~np.isnan(by_group)
        places, means = self.step_of_group[known], by_group[known]
        sums = [
            np.bincount(places, weights, len(self.steps)).astype(np.float64)
            for weights in (None, sizes[known], means, means**2)
        ]
        filled = sums[0] > 0
        groups, rollouts, totals, squares = (values[filled] for values in sums)
        return StepSeries(self.steps[filled], groups, rollouts, totals, squares, is_share)

    def varies_by_group(self, values: Floats) -> Floats:
        """1 for a group whose values differ, 0 for one where they are equal, and NaN for one of under two."""
        means, sizes = _means(self.group_of, values, self.group_count)
        differs = np.abs(values - means[self.group_of]) > _EQUAL
        return np.where(sizes > 1, np.bincount(self.group_of, differs, self.group_count) > 0, np.nan)

    @cached_property
    def deciding_by_group(self) -> dict[str, Floats]:
        """Each part's share of a group's variance in score, which is its share of the advantages."""
        if not self.parts.weights:
            return {}
        centred = np.nan_to_num(
            self.scores - _means(self.group_of, self.scores, self.group_count)[0][self.group_of]
        )
        variance = np.bincount(self.group_of, centred**2, self.group_count)
        variance = np.where(variance > _EQUAL**2, variance, np.nan)
        shares = {}
        for name in self.parts.names:
            weighted = self.parts.weights.get(name, 0.0) * np.nan_to_num(self.table.part(name))
            shares[name] = np.bincount(self.group_of, weighted * centred, self.group_count) / variance
        return shares

    @cached_property
    def thinks(self) -> bool:
        return bool((self.table.column("thought_end") >= 0).any())

    @cached_property
    def cut_off(self) -> NDArray[np.bool_]:
        """As the log says. Otherwise a thought that is never closed, or a long reply that stops in a word."""
        table = self.table
        if table.has("cut_off"):
            return table.column("cut_off") > 0
        lengths = table.column("length")
        is_long = lengths >= max(_SHORTEST_CUT, np.quantile(lengths, 0.999) / 2)
        is_closed = table.column("thought_end") >= 0
        return np.asarray(
            (table.column("opens_thought") & ~is_closed) | (is_long & table.column("ends_in_letter"))
        )

    @cached_property
    def reasoning(self) -> Floats:
        ends = self.table.column("thought_end")
        within = np.maximum(ends - len("<think>") * self.table.column("opens_thought"), 0)
        unclosed = np.where(self.cut_off, self.table.column("length"), 0)
        return np.where(ends >= 0, within, unclosed).astype(np.float64)

    @cached_property
    def repeated(self) -> NDArray[np.bool_]:
        """Whether the same text was given for another task in the same step."""
        # Hashes are spread evenly, so adding the step keeps them apart.
        keys = self.table.column("reply") + self.step_of
        _, firsts, same_text = np.unique(keys, return_index=True, return_inverse=True)
        tasks = self.table.column("task")
        return np.asarray(np.bincount(same_text, tasks != tasks[firsts][same_text])[same_text] > 0)


def _means(owners: Integers, values: NDArray[Any], count: int) -> tuple[Floats, Floats]:
    """Each owner's mean and number of known values."""
    if values.dtype.kind == "f" and (unknown := np.isnan(values)).any():
        owners, values = owners[~unknown], values[~unknown]
    sizes = np.bincount(owners, minlength=count).astype(np.float64)
    return np.bincount(owners, values, count) / np.where(sizes > 0, sizes, np.nan), sizes
