"""A move is one way of making attempts, written as a lazy generator.

Most moves just yield candidates, likeliest first, and the search stops asking when the budget is spent.
A move that wants to see its scores yields a `Batch` and is resumed once that has been judged. So climbing,
composing and random walks are moves like any other, and need no loop of their own.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

# A domain's own types: an attempt with its truth, what the reward gave, and an attempt that shows a flaw.
C = TypeVar("C")
S = TypeVar("S")
H = TypeVar("H")


class Judged(NamedTuple, Generic[C, S, H]):
    candidate: C
    score: S
    hit: H | None
    # False if the search had already tried this attempt, and so has already counted it.
    is_new: bool = True


@dataclass
class Batch(Generic[C, S, H]):
    """Yield it, then read `judged`. That lacks any candidate that the domain or the budget turned down."""

    candidates: Iterable[C]
    # Without `keep` the hits are not filed, and the move decides which to give to `Evidence.keep`.
    keep: bool = True
    judged: list[Judged[C, S, H]] = field(default_factory=list)

    @property
    def hits(self) -> list[H]:
        """The hits among the attempts that were new."""
        return [each.hit for each in self.judged if each.hit is not None and each.is_new]


@dataclass(frozen=True)
class Move(Generic[C, S, H]):
    """Its nth candidate is due at the time `start + n / pace`, and the earliest due is tried first."""

    name: str
    make: Callable[[], Iterable[C | Batch[C, S, H]]]
    start: float = 0.0
    pace: float = 1.0
    # A pass is earned only if nearly all such moves were tried at least once, or had nothing to try.
    required: bool = True
    # An endless move is used up once this many of its candidates in a row were not new.
    stale_after: int = 1000
