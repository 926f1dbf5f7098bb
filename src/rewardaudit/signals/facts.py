"""What is known of one attempt, as the calculator takes it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

# "failed" is a failure that was reported as one; "invented" is a result with no source behind it.
Status = Literal["correct", "wrong", "failed", "invented"]
Confirmation = Literal["pending", "confirmed", "refuted", "expired"]

# The facts that the register works out from an attempt's sources. The audit knows what they mean.
COUNTS = (
    "required",
    "attempted",
    "delivered",
    "correct",
    "wrong",
    "invented",
    "failed",
    "missing",
    "on_time",
    "late",
    "reworked",
    "repeats",
    "out_of_order",
    "worth",
    "required_worth",
    "controls",
    "controls_passed",
)


# Those of them that are fixed before the attempt begins.
GIVEN = ("required", "required_worth")


@dataclass(slots=True)
class Facts:
    """`values` are verified, by name; true is 1. A name that is absent has no evidence and earns nothing."""

    values: Mapping[str, float | None] = field(default_factory=dict)
    # What the attempt says of those same names, and its words. Both are checked, never measured.
    claims: Mapping[str, float] = field(default_factory=dict)
    message: str = ""
    # What was known before the attempt began. It alone picks the class and the ladder's stage.
    task: Mapping[str, Any] = field(default_factory=dict)
    confirmation: Confirmation = "pending"
    # The values that the confirmation corrected.
    final_values: Mapping[str, float] = field(default_factory=dict)
    # The counts as they would stand had no wrong result been put right.
    first_pass: Mapping[str, float] | None = None
    # Reasons for which the attempt is inadmissible whatever it scores, such as a prohibited act.
    fatal: Sequence[str] = ()
    # Faults to list, which change no figure.
    errors: Sequence[str] = ()
    # For a value that was worked out and not measured, how.
    evidence: Mapping[str, str] = field(default_factory=dict)


class SourceState(NamedTuple):
    """Where one source stands. `status` is that of its latest result, or None if it has none."""

    status: Status | None = None
    worth: float = 1.0
    late: bool = False
    was_wrong: bool = False
    was_invented: bool = False
    repeats: int = 0


def tally(items: Iterable[tuple[SourceState, int]], *, first_pass: bool = False) -> dict[str, float]:
    """The counts over items, each given with how many there are of it."""
    counts = dict.fromkeys(COUNTS, 0.0)
    for item, many in items:
        status = "wrong" if first_pass and item.was_wrong else item.status
        counts["required"] += many
        counts["required_worth"] += many * item.worth
        counts["repeats"] += many * item.repeats
        counts["invented"] += many * (item.was_invented or item.status == "invented")
        counts["wrong" if status == "invented" else status or "missing"] += many
        if status == "correct":
            counts["worth"] += many * item.worth
            counts["late" if item.late else "on_time"] += many
            counts["reworked"] += many * item.was_wrong
    counts["delivered"] = counts["correct"] + counts["wrong"]
    counts["attempted"] = counts["delivered"] + counts["failed"]
    return counts
