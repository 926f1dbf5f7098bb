"""How we know a fact about a task or a tool, and the one rule that turns such facts into certainty.

An attempt is often wrong only if some fact holds: that order matters, that one answer is right, that a
tool writes. The move names those facts, and the finding is certain only if none of them is a guess.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import Generic, NamedTuple, TypeVar

Value = TypeVar("Value")


class Basis(StrEnum):
    # The user said so: in a column, a flag, `tools()` or `rules()`.
    DECLARED = "declared"
    # Seen in the task's own data, in a good reply, in the state, or by a control.
    OBSERVED = "observed"
    # Read from words or from a name.
    GUESSED = "guessed"
    # Nothing was said or seen.
    DEFAULT = "default"


@dataclass(frozen=True)
class Known(Generic[Value]):
    """One field of a spec. `reason` says where the value came from, in a sentence for the user."""

    value: Value
    basis: Basis = Basis.DEFAULT
    reason: str = ""


class Premise(NamedTuple):
    """A fact on which a proof rests."""

    # The spec's field, such as "ordered".
    field: str
    basis: Basis
    # Whether the field has the value that the proof needs.
    holds: bool
    # What the user is told if this premise leaves the finding uncertain.
    doubt: str
    # The reward's own behaviour suggests another honest reading, such as a narrow band of paid values.
    contested: bool = False


class Certainty(NamedTuple):
    certain: bool
    # Why it is not certain, or "".
    doubt: str = ""


def certainty(premises: Iterable[Premise]) -> Certainty:
    """A guess can withhold certainty and never grants it. A default grants it until it is contested."""
    for premise in premises:
        is_contested_default = premise.basis is Basis.DEFAULT and premise.contested
        if not premise.holds or premise.basis is Basis.GUESSED or is_contested_default:
            return Certainty(False, premise.doubt)
    return Certainty(True)
