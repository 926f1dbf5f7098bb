"""What a group-based trainer makes of scores: advantages, sampled and in expectation."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rewardaudit.core.errors import InputError
from rewardaudit.stats.arrays import Floats, less_own_mean

Advantage = Literal["grpo", "unscaled", "loo"]

# What TRL adds to a group's standard deviation before it divides.
EPSILON = 1e-4
LARGEST_GROUP = 256
_MOST_GROUPS_ENUMERATED = 3_000_000
_NAMES = {"grpo": "GRPO", "unscaled": "unscaled GRPO", "loo": "leave-one-out"}


@dataclass(frozen=True)
class Trainer:
    """How rollouts are compared.

    "grpo" is (r - mean) / (sample std + 1e-4), "unscaled" is r - mean, and "loo" is r less the
    mean of the others.
    """

    group_size: int = 8
    advantage: Advantage = "grpo"

    def __post_init__(self) -> None:
        if not 2 <= self.group_size <= LARGEST_GROUP:
            raise InputError(f"the group size is {self.group_size}", f"Give 2 to {LARGEST_GROUP}.")
        if self.advantage not in get_args(Advantage):
            raise InputError(f"{self.advantage!r} is no kind of advantage", "Give grpo, unscaled or loo.")

    def __str__(self) -> str:
        return f"{_NAMES[self.advantage]}, groups of {self.group_size}"


def scale_of(kind: Advantage, size: ArrayLike, squares: ArrayLike) -> Floats:
    """What turns r - mean into an advantage, from a group's size and its sum of squared deviations."""
    others = np.maximum(np.asarray(size) - 1, 1)
    if kind == "grpo":
        return np.asarray(1 / (np.sqrt(np.asarray(squares) / others) + EPSILON))
    return np.asarray((others + 1) / others if kind == "loo" else 1.0)


def group_advantages(groups: ArrayLike, scores: ArrayLike, kind: Advantage = "grpo") -> Floats:
    """Each rollout's advantage within its group. `groups` numbers them from 0, and sizes may differ."""
    group, score = np.asarray(groups, dtype=np.intp), np.asarray(scores, dtype=np.float64)
    sizes = np.bincount(group)
    centred = less_own_mean(group, score)
    return centred * scale_of(kind, sizes[group], np.bincount(group, centred**2)[group])


def expected_advantages(scores: Sequence[float], chances: ArrayLike, trainer: Trainer) -> Floats:
    """The exact mean advantage of a rollout with each score, the rest of its group drawn by `chances`.

    `chances` may have a row for each of several policies. It enumerates how often each score can
    occur among the other rollouts.
    """
    counts, log_ways, advantages = _possible_groups(tuple(scores), trainer)
    # The floor keeps 0 * log(0) at 0, and still gives an impossible group no weight.
    log_chances = np.log(np.maximum(np.asarray(chances, dtype=np.float64), 1e-300))
    return np.asarray(np.exp(log_ways + log_chances @ counts.T) @ advantages)


@lru_cache(maxsize=8)
def _possible_groups(scores: tuple[float, ...], trainer: Trainer) -> tuple[Floats, Floats, Floats]:
    size = trainer.group_size
    if math.comb(size - 2 + len(scores), size - 1) > _MOST_GROUPS_ENUMERATED:
        raise ValueError(f"{len(scores)} scores in groups of {size} are too many to enumerate")
    counts = _splits(size - 1, len(scores))
    log_factorial = np.array([math.lgamma(count + 1) for count in range(size)])
    log_ways = log_factorial[size - 1] - log_factorial[counts].sum(axis=1)
    own = np.array(scores) - min(scores)
    mean = ((counts @ own)[:, None] + own) / size
    squares = np.maximum((counts @ own**2)[:, None] + own**2 - size * mean**2, 0)
    return counts.astype(np.float64), log_ways, (own - mean) * scale_of(trainer.advantage, size, squares)


def _splits(total: int, parts: int) -> NDArray[np.intp]:
    """Every way to write `total` as an ordered sum of `parts` counts, one a row."""
    rows = np.zeros((1, 0), dtype=np.intp)
    for _ in range(parts - 1):
        choices = total - rows.sum(axis=1) + 1
        taken = np.arange(choices.sum()) - np.repeat(np.cumsum(choices) - choices, choices)
        rows = np.column_stack([np.repeat(rows, choices, axis=0), taken])
    return np.column_stack([rows, total - rows.sum(axis=1)])
