"""What a step's result says beside its observation: its own reward, and whether the episode is over."""

from __future__ import annotations

from typing import Any

_ENDINGS = ("done", "terminated", "truncated", "game_over")
_GYM_LENGTHS = (3, 4, 5)


def read_signals(result: Any, shown: Any, trusts_done: bool) -> tuple[float | None, bool]:
    """`shown` is the result as plain data. A lone `done` may be a record's own, so it needs `trusts_done`."""
    if type(shown) is dict:
        if "reward" not in shown:
            return None, trusts_done and says_done(shown)
        reward = shown["reward"]
        return (reward if type(reward) in (int, float) else None), says_done(shown)
    is_gym = isinstance(result, tuple) and len(shown) in _GYM_LENGTHS
    if is_gym and type(shown[1]) in (int, float) and type(shown[2]) is bool:
        return shown[1], shown[2] or (len(shown) == 5 and shown[3] is True)
    return None, False


def says_done(result: Any) -> bool:
    return isinstance(result, dict) and any(result.get(key) is True for key in _ENDINGS)
