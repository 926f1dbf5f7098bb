"""A limit on a search, in reward calls and, optionally, in seconds."""

import math
import time
from collections.abc import Sequence
from typing import TypeVar

Item = TypeVar("Item")


class Budget:
    def __init__(self, calls: int, seconds: float | None = None) -> None:
        self.calls = calls
        self.spent = 0
        self._deadline = math.inf if seconds is None else time.monotonic() + seconds

    @property
    def out_of_time(self) -> bool:
        return time.monotonic() >= self._deadline

    @property
    def left(self) -> int:
        return 0 if self.out_of_time else self.calls - self.spent

    def take(self, items: Sequence[Item]) -> Sequence[Item]:
        """As many of `items` as can still be paid for, at one call each."""
        taken = items[: self.left]
        self.spent += len(taken)
        return taken
