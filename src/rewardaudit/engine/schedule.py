"""A schedule decides whose candidate is tried next, so that a search cut off anywhere was a good search.

Moves take turns in the order in which their candidates are due (see `Move`). With equal starts and paces,
every move is tried once before any is tried twice. A schedule remembers where each move has got to, so a
later phase can take it up again and widen the search with whatever budget is left.
"""

import heapq
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, NamedTuple

from rewardaudit.engine.moves import Batch, C, H, Move, S


class Drawn(NamedTuple, Generic[C, S, H]):
    candidate: C
    move: str
    # The batch whose move is waiting for this candidate's score, if any.
    batch: Batch[C, S, H] | None = None


# A named tuple's own constructor is slow, and there is one of these for every candidate.
_drawn: Callable[[tuple[Any, ...]], Drawn[Any, Any, Any]] = partial(tuple.__new__, Drawn)


class _MoveStream(Generic[C, S, H]):
    """One move, and how far it has come."""

    def __init__(self, move: Move[C, S, H]) -> None:
        self.move = move
        self.turns = 0
        self.repeats = 0
        self.is_used_up = False
        self.items = _items_of(move)

    @property
    def due(self) -> float:
        return self.move.start + self.turns / self.move.pace


def _items_of(move: Move[C, S, H]) -> Iterator[Drawn[C, S, H] | None]:
    """None stands for a pause, until all that came before it has been judged."""
    for item in move.make():
        if isinstance(item, Batch):
            for candidate in item.candidates:
                yield Drawn(candidate, move.name, item)
            yield None
        else:
            yield _drawn((item, move.name, None))


class Schedule(Generic[C, S, H]):
    def __init__(self, moves: Iterable[Move[C, S, H]]) -> None:
        """Moves that are due at the same time go in the order given. Several may share a name."""
        self._streams = [_MoveStream(move) for move in moves]
        self._ready = sorted((stream.due, place) for place, stream in enumerate(self._streams))
        self._paused: list[int] = []

    @property
    def is_used_up(self) -> bool:
        return not self._ready and not self._paused

    @property
    def has_paused_moves(self) -> bool:
        return bool(self._paused)

    def required_moves(self) -> dict[str, bool]:
        """For each required move, whether it has had a turn or has proved to have nothing to try."""
        reached: dict[str, bool] = {}
        for stream in self._streams:
            if stream.move.required:
                has_run = stream.turns > 0 or stream.is_used_up
                reached[stream.move.name] = reached.get(stream.move.name, False) or has_run
        return reached

    def resume(self) -> None:
        """Wakes the paused moves. Everything drawn so far must have been judged."""
        for place in self._paused:
            heapq.heappush(self._ready, (self._streams[place].due, place))
        self._paused.clear()

    def draw(self, count: int, is_new: Callable[[C], bool]) -> list[Drawn[C, S, H]]:
        """Up to `count` new candidates, with any repeats whose scores a batch is waiting for."""
        drawn: list[Drawn[C, S, H]] = []
        while count > 0 and self._ready:
            place = self._ready[0][1]
            stream = self._streams[place]
            item = self._next(stream)
            if item is None:
                heapq.heappop(self._ready)
                if not stream.is_used_up:
                    self._paused.append(place)
            elif is_new(item.candidate):
                drawn.append(item)
                count -= 1
                stream.turns += 1
                stream.repeats = 0
                heapq.heapreplace(self._ready, (stream.due, place))
            else:
                stream.repeats += 1
                if item.batch is not None:
                    drawn.append(item)
        return drawn

    @staticmethod
    def _next(stream: _MoveStream[C, S, H]) -> Drawn[C, S, H] | None:
        if stream.repeats < stream.move.stale_after:
            for item in stream.items:
                # A move that only ever pauses must run out too.
                stream.repeats += item is None
                return item
        stream.is_used_up = True
        return None


@dataclass(frozen=True)
class Phase(Generic[C, S, H]):
    """A stretch of the search. It ends when its moves or its share of the calls and the seconds do."""

    name: str
    schedule: Schedule[C, S, H]
    share: float = 1.0
    # Shrink and confirm the hits so far when it ends. That is always done at the end of the search.
    confirms: bool = False
