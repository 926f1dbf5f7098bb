"""Watching a Python reward run: the values of chosen calls, and the lines that all calls reach."""

from collections.abc import Callable, Sequence
from typing import Any

from rewardaudit.core.records import Task
from rewardaudit.workers.observation import CallTrace, observing, read_trace
from rewardaudit.workers.pool import Fault, WorkerPool

# Sends calls to a method of the scoring handler, with a time limit.
Send = Callable[[str, Sequence[tuple[Task, str]], float | None], list[Any]]


class RewardTracer:
    def __init__(self, pool: WorkerPool, send: Send) -> None:
        self._pool, self._send = pool, send

    def observe(self, calls: Sequence[tuple[Task, str]], *, scouts: bool = False) -> list[CallTrace]:
        """Calls the reward again. Each trace's result is the score, or None where the call gave none."""
        if not calls:
            return []
        traces = [read_trace(seen) for seen in self._send(observing(scouts=scouts), calls, None)]
        for trace in traces:
            if isinstance(trace.result, Fault):
                trace.result = None
            elif isinstance(trace.result, tuple):
                trace.result = trace.result[0]
        return traces

    def cover(self, wanted: bool = True) -> None:
        """From now on, the lines that any call reaches are added to `reached`."""
        self._pool.covers = wanted

    @property
    def reached(self) -> dict[str, set[int]]:
        return self._pool.reached

    def restart(self) -> None:
        """Discards whatever earlier attempts left in the workers, and in their view."""
        self._pool.restart()


def tracer_of(scorer: object) -> RewardTracer | None:
    """None for a reward that is served, in whole or in part."""
    return getattr(scorer, "tracer", None)
