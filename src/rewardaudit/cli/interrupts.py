"""Ctrl-C, a hang-up and a cancelled CI job all raise KeyboardInterrupt, on which an audit keeps its work."""

import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
# A terminal, a shell and a wrapper such as `timeout` each pass the same signal on.
_ECHO_SECONDS = 2.0

_last_raised: float | None = None
_is_held = False


def catch_interrupts() -> None:
    for number in _SIGNALS:
        # `nohup` ignores a signal on purpose.
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _interrupt)
    sys.unraisablehook = _raise_again


def ignore_interrupts() -> None:
    for number in _SIGNALS:
        signal.signal(number, signal.SIG_IGN)


def was_interrupted() -> bool:
    """A library that is interrupted while it is imported may raise an error of its own in its place."""
    return _last_raised is not None


@contextmanager
def uninterrupted() -> Iterator[None]:
    """For the writing of results, which is all that an interruption would ask for."""
    global _is_held
    was_held, _is_held = _is_held, True
    try:
        yield
    finally:
        _is_held = was_held


def _interrupt(number: int, frame: FrameType | None) -> None:
    global _last_raised
    is_echo = _last_raised is not None and time.monotonic() - _last_raised < _ECHO_SECONDS
    if _is_held or is_echo:
        return
    _last_raised = time.monotonic()
    raise KeyboardInterrupt


def _raise_again(lost: "sys.UnraisableHookArgs") -> None:
    """Python drops an exception that is raised in a finaliser, and prints its traceback."""
    global _last_raised
    if lost.exc_type is not KeyboardInterrupt:
        sys.__unraisablehook__(lost)
        return
    _last_raised = None
    threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGTERM]).start()
