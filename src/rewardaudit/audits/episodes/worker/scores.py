"""Reading what a reward or a truth returned."""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from .states import plain


def read_axes(truth: Any) -> dict[str, bool]:
    """A bool is the one axis with no name. An axis that is None does not apply."""
    if type(truth) is bool:
        return {"": truth}
    if type(truth) is dict and truth:
        for axis, held in truth.items():
            if type(held) is not bool or type(axis) is not str:
                break
        else:
            # Few verdicts differ, and one object is sent and kept far more cheaply than many.
            return _shared(tuple(truth.items()))
    named = plain(truth if type(truth) is dict or isinstance(truth, Mapping) else {"": truth})
    axes = {axis: value >= 1 for axis, value in named.items() if isinstance(value, (bool, int, float))}
    if not axes:
        raise TypeError(f"truth returned {truth!r}, not a bool or a dict of them")
    return axes


@lru_cache(maxsize=256)
def _shared(axes: tuple[tuple[str, bool], ...]) -> dict[str, bool]:
    return dict(axes)


def read_score(value: Any) -> tuple[float | None, dict[str, float] | None]:
    if type(value) is float and math.isfinite(value):
        return value, None
    parts = None
    if type(value) is dict or isinstance(value, Mapping):
        if "score" not in value:
            raise TypeError(f"the reward returned a dict with no 'score' (its keys are {list(value)})")
        parts = {str(key): float(part) for key, part in value.items() if isinstance(part, (int, float))}
        parts.pop("score", None)
        value = value["score"]
    if value is None:
        return None, parts
    if isinstance(value, str) or not hasattr(value, "__float__") or not math.isfinite(float(value)):
        raise TypeError(f"the reward returned {value!r}, not a finite number")
    return float(value), parts
