"""How an audit tells its caller how far it has come."""

from collections.abc import Callable

# Called with the stage's name, the work done, and the whole of the work.
Progress = Callable[[str, int, int], None]


def silent(stage: str, done: int, total: int) -> None:
    """The default: report nothing."""
