"""Errors as one line of text, which is all that leaves a worker."""

from __future__ import annotations

import os
from types import TracebackType

from .secrets import scrub

_OWN = os.path.dirname(__file__)
_STANDARD = os.path.dirname(os.__file__)
_LONGEST = 300


class SetupError(Exception):
    """The reward cannot be loaded or called as it was named. The message gives the cause and the remedy."""


class NoScore(Exception):
    """The reward returned something that is no score."""


def describe(error: BaseException) -> str:
    """As in "ZeroDivisionError: division by zero (reward.py, line 3)"."""
    if isinstance(error, NoScore):
        return scrub(str(error))
    try:
        message = " ".join(scrub(str(error))[: 4 * _LONGEST].split())
    except Exception:
        message = ""
    if isinstance(error, SystemExit):
        message = f"it called exit({message})"
    elif isinstance(error, MemoryError):
        message = message or "it ran out of memory"
    if len(message) > _LONGEST:
        message = message[:_LONGEST] + "..."
    return type(error).__name__ + (f": {message}" if message else "") + _place(error.__traceback__)


def is_standard(path: str) -> bool:
    """Whether code in this file belongs to the standard library or to the worker."""
    return path.startswith((_OWN, _STANDARD, "<frozen")) and "-packages" not in path.replace(_OWN, "")


def _place(trace: TracebackType | None) -> str:
    """The innermost line that is the user's or a library's."""
    place = ""
    while trace:
        path = trace.tb_frame.f_code.co_filename
        if not is_standard(path) and not path.startswith("<"):
            place = f" ({os.path.basename(path)}, line {trace.tb_lineno})"
        trace = trace.tb_next
    return place
