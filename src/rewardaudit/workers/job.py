"""One call of a pool's `map`: its items, its results so far, and what is still to be sent."""

from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from rewardaudit.workers.runtime.wire import clock


class Fault(NamedTuple):
    """Stands in the place of an item's result."""

    outcome: Literal["error", "timeout"]
    detail: str


@dataclass
class PoolJob:
    """`waiting` holds the runs of items that no worker has, each as its start and its stop."""

    items: Sequence[Any]
    method: str
    context: Any
    first: int
    timeout: float
    results: list[Any]
    waiting: deque[tuple[int, int]]
    unsent: int
    began: float = field(default_factory=clock)
    # Deaths between two calls, by the position that was next.
    strikes: Counter[int] = field(default_factory=Counter)
    # Positions that ran out of memory in a worker that earlier calls may have filled.
    needs_new_worker: set[int] = field(default_factory=set)

    def put_back(self, start: int, stop: int) -> None:
        if start < stop:
            self.waiting.appendleft((start, stop))
            self.unsent += stop - start

    def late(self) -> Fault:
        return Fault("timeout", f"no result within {self.timeout:g} s")
