"""What a reward returns, as a number."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

from .errors import NoScore

_SCORE_KEYS = ("score", "reward", "rewards", "overall")


def number(result: Any) -> float | None:
    """None stands for "does not apply"."""
    if result is None:
        return None
    if isinstance(result, (str, bytes)):
        raise NoScore(f"returned the text {result[:40]!r}, not a number")
    try:
        # Arrays and tensors of one element have `item`.
        value = float(result.item() if hasattr(result, "item") else result)
    except (TypeError, ValueError, RuntimeError, OverflowError):
        raise NoScore(f"returned {_kind(result)}, not a number") from None
    if not math.isfinite(value):
        raise NoScore("returned NaN" if math.isnan(value) else "returned infinity")
    return value


def score_and_parts(result: Any) -> tuple[float | None, dict[str, float | None] | None]:
    """A result's score, and the other numbers in it by name."""
    if isinstance(result, Mapping):
        key = next((key for key in _SCORE_KEYS if key in result), None)
        if key is None:
            raise NoScore(f"returned a dict without 'score' (it has {', '.join(map(str, result))[:100]})")
        return number(only(result[key]) if key == "rewards" else result[key]), _numbers(result, key)
    if isinstance(result, tuple) and result and not hasattr(result, "score"):
        # The score, then the reward's own remarks. Several numbers leave the score in doubt.
        if not any(isinstance(rest, (int, float)) for rest in result[1:]):
            return number(result[0]), None
    elif not callable(score := getattr(result, "score", number)):
        return number(score), None
    return number(result), None


def only(batch: Any) -> Any:
    """The result for a batch of one. A bare result passes through."""
    batch = batch.tolist() if hasattr(batch, "tolist") else batch
    if not isinstance(batch, (list, tuple)):
        return batch
    if len(batch) != 1:
        raise NoScore(f"returned {len(batch)} results for one completion")
    return batch[0]


def only_of_list(batch: Any) -> Any:
    """As `only`, for frameworks that insist on a list."""
    if isinstance(batch, (str, Mapping)) or not hasattr(batch, "__len__"):
        raise NoScore(f"returned {_kind(batch)}, not a list with one result for each completion")
    return only(batch)


def _numbers(result: Mapping[Any, Any], but: str) -> dict[str, float | None] | None:
    parts: dict[str, float | None] = {}
    for name, value in result.items():
        if name != but and value is not None:
            try:
                parts[str(name)] = number(value)
            except NoScore:
                continue
    return parts or None


def _kind(result: Any) -> str:
    name = type(result).__name__
    return "None" if result is None else f"{'an' if name[0] in 'aeiouAEIOU' else 'a'} {name}"
