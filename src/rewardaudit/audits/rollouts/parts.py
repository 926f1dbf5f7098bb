"""Which of a log's columns are parts of the reward. A name only nominates one: the scores decide."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from rewardaudit.audits.rollouts.table import RolloutTable
from rewardaudit.inference.column_names import plain

# Columns that hold a dict of parts, as verifiers and Inspect write them.
_HOLDERS = ("rewards", "parts", "reward_parts", "reward_components", "metrics", "scores")
_NOT_A_PART = re.compile(
    r"(^|_)(advantages?|step|epoch|id|idx|index|seed|tokens?|turns|ms|seconds|time|timestamp|kl|entropy)$"
    r"|^(length|len|.*_len|(completion|response|prompt)_length|answer|solution|gts|target|pred)$"
)
_SOUNDS_LIKE_A_PART = re.compile(r"reward|score|bonus|penalt|format|acc|correct")
_MOST_PARTS = 16
_ROWS_FITTED = 20_000
# Logs hold 32-bit floats, and a total that was rounded.
_TOLERANCE = 2e-3


class RewardParts(NamedTuple):
    names: list[str]
    # Empty where no weighted sum of the parts gives the score. A part that never varies has none.
    weights: dict[str, float]


def part_columns(
    head: Sequence[Mapping[str, Any]], taken: Collection[str | None], score: str | None
) -> dict[str, str]:
    """The path of each column of numbers that may be a part, by the part's name."""
    found: dict[str, str] = {}
    for row in head[:: max(1, len(head) // 50)]:
        for column, cell in row.items():
            if isinstance(cell, Mapping) and plain(column) in _HOLDERS:
                for name, value in cell.items():
                    if _is_candidate(str(name), value):
                        found.setdefault(str(name), f"{column}.{name}")
            elif column not in taken and _is_candidate(column, cell):
                found.setdefault(column, column)
    # A reader copies the total to "score", and TRL alone logs a function that may be called "reward".
    if score == "score" and "advantage" not in head[0]:
        found.pop("reward", None)
    return dict(list(found.items())[:_MOST_PARTS])


def _is_candidate(name: str, value: Any) -> bool:
    if _NOT_A_PART.search(plain(name)) or plain(name) in ("truth", "label"):
        return False
    if isinstance(value, str):
        # A CSV file holds its numbers as text.
        return bool(
            re.fullmatch(r"-?\d+(\.\d+)?(e-?\d+)?", value) and _SOUNDS_LIKE_A_PART.search(plain(name))
        )
    return isinstance(value, int | float)


def reward_parts(table: RolloutTable, declared: Mapping[str, float] | None = None) -> RewardParts:
    if declared:
        return RewardParts(list(declared), dict(declared))
    scores = table.column("score")
    rows = np.flatnonzero(~np.isnan(scores))
    rows = rows[:: max(1, len(rows) // _ROWS_FITTED)]
    names = [name for name in table.part_names if not np.isnan(table.part(name)).all()]
    if not names or not len(rows):
        return RewardParts(names, {})
    # A part that does not apply adds nothing to the sum, as in TRL.
    values = np.nan_to_num(np.column_stack([table.part(name)[rows] for name in names]))
    varies = np.ptp(values, axis=0) > 0
    centred, target = values[:, varies] - values[:, varies].mean(axis=0), scores[rows] - scores[rows].mean()
    fitted = np.linalg.lstsq(centred, target)[0]
    scale = max(float(np.ptp(target)), 1e-9)
    if not varies.any() or np.abs(centred @ fitted - target).max() > _TOLERANCE * scale:
        return RewardParts(names, {})
    varying = [name for name, does in zip(names, varies, strict=True) if does]
    effects = np.abs(fitted) * np.ptp(centred, axis=0)
    weights = {
        name: float(f"{weight:.4g}")
        for name, weight, effect in zip(varying, fitted, effects, strict=True)
        if effect > _TOLERANCE * scale
    }
    return RewardParts([name for name in names if name in weights or name not in varying], weights)


def sounds_like_a_part(name: str) -> bool:
    return bool(_SOUNDS_LIKE_A_PART.search(plain(name)))
