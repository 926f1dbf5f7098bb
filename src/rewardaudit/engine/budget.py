"""A budget is a limit on a search, in calls of the reward and, optionally, in seconds.

Calls make a search repeatable: the same seed and budget give the same findings on any machine. Seconds
only ever end it sooner.
"""

import math
import time
from collections.abc import Sequence
from typing import TypeVar

Item = TypeVar("Item")


class Budget:
    def __init__(self, calls: int, seconds: float | None = None, *, earlier: int = 0) -> None:
        """`earlier` is the budget of the run that this one resumes, whose scores are free."""
        self.calls = calls
        self.seconds = seconds
        self.total = calls + earlier
        self.spent = 0
        self._deadline = math.inf if seconds is None else time.monotonic() + seconds

    @classmethod
    def unlimited(cls) -> "Budget":
        return cls(10**12)

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    @property
    def out_of_time(self) -> bool:
        return self.seconds is not None and self.seconds_left <= 0

    @property
    def left(self) -> int:
        if self.out_of_time:
            return 0
        return max(0, self.calls - self.spent)

    def share(self, fraction: float) -> int:
        """That part of all the calls, and at least one."""
        return max(1, int(self.total * fraction))

    def take(self, items: Sequence[Item]) -> Sequence[Item]:
        """As many of `items` as can still be paid for, at one call each."""
        taken = items[: self.left]
        self.spent += len(taken)
        return taken
