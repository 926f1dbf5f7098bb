"""Reading a log that a trainer may be writing at this moment, whose end can be half there.

Only `rollouts` asks for this. For any other command, a file that stops in the middle is damaged.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_left_out: ContextVar[dict[str, None] | None] = ContextVar("left_out", default=None)


@contextmanager
def still_being_written() -> Iterator[dict[str, None]]:
    """Yields the sentences that say what was left out, each once."""
    sentences: dict[str, None] = {}
    token = _left_out.set(sentences)
    try:
        yield sentences
    finally:
        _left_out.reset(token)


def may_be_growing() -> bool:
    return _left_out.get() is not None


def leave_out(what: str) -> None:
    sentences = _left_out.get()
    if sentences is not None:
        sentences[f"Left out, as it is half written: {what}."] = None
