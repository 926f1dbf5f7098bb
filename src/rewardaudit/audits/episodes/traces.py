"""How much of a trace one call leaves, judged by the shape of its changes and by no name."""

import math
import re
from collections.abc import Sequence
from enum import IntEnum
from typing import Any

from rewardaudit.audits.episodes.records import StateChange, ToolCall, leaves
from rewardaudit.audits.episodes.text_forms import is_code
from rewardaudit.audits.episodes.toolbook import ChangeKind

# How the worker writes a value that was read off the wall clock.
_NOW = "(now)"
_DECIMAL = re.compile(r"-?\d+\.\d+")


class TraceWeight(IntEnum):
    NONE = 0
    # A count, a flag, a time, a cursor or a line in a log. Looking something up can leave as much.
    MARK = 1
    # Words that the agent gave are filed, and nothing else.
    NOTE = 2
    # A value is stored, moved or removed.
    FIRM = 3


def kind_of(change: StateChange) -> ChangeKind:
    path = change.path if change.kind == "set" else change.path[:-1] or change.path
    fields = [part for part in path if isinstance(part, str)]
    return (fields[0], fields[-1]) if fields else ("", "")


def weight_of(changes: Sequence[StateChange], step: ToolCall) -> TraceWeight:
    found = TraceWeight.NONE
    for change in changes:
        if _is_note(change, step):
            found = TraceWeight.NOTE
        elif is_mark(change, step):
            found = max(found, TraceWeight.MARK)
        else:
            return TraceWeight.FIRM
    return found


def is_mark(change: StateChange, step: ToolCall) -> bool:
    old, new = change.old, change.new
    if change.kind == "remove":
        return False
    if isinstance(new, bool) or new == _NOW:
        return True
    given = list(leaves(dict(step.args)))
    if change.kind == "add":
        if len(change.path) > 1 and change.path[-1] in given and new in given:
            return False
        # A name that is added to the record which another argument picks out is a membership.
        is_in_a_named_record = any(part in given and part != new for part in change.path[1:-1])
        is_a_visit = isinstance(new, str) and new in given and not is_in_a_named_record
        return names_its_tool(change, step) or new == 1 or is_a_visit
    # At the top of the state there is no record: a rising number is a clock, and a name is a cursor.
    is_outside_records = len(change.path) == 1
    if _is_number(old) and _is_number(new):
        return new > old and (is_outside_records or new == old + 1) and not moves_by_argument(change, step)
    return is_outside_records and isinstance(new, str) and new in given and " " not in new


def names_its_tool(change: StateChange, step: ToolCall) -> bool:
    """Whether it adds an entry that says which tool was called, as a log of calls does."""
    pattern = rf"(?<![\w-]){re.escape(step.tool)}(?![\w-])"
    return change.kind == "add" and any(re.search(pattern, str(leaf)) for leaf in leaves(change.new))


def moves_by_argument(change: StateChange, step: ToolCall) -> bool:
    """Whether a stored number goes up or down by an amount that the call gave."""
    old, new = as_number(change.old), as_number(change.new)
    if old is None or new is None:
        return False
    amounts = (as_number(value) for value in leaves(dict(step.args)))
    return any(amount and math.isclose(abs(new - old), abs(amount)) for amount in amounts)


def raises_a_lone_figure(change: StateChange, step: ToolCall) -> bool:
    """Whether a figure outside any record goes up by an amount that the call gave, as a clock does."""
    return len(change.path) == 1 and moves_by_argument(change, step) and float(change.new) > float(change.old)


def counts_up(change: StateChange) -> bool:
    before = as_number(change.old)
    return before is not None and as_number(change.new) == before + 1


def as_number(value: Any) -> float | None:
    """Exact money comes as text."""
    if _is_number(value):
        return float(value)
    if isinstance(value, str) and _DECIMAL.fullmatch(value):
        return float(value)
    return None


def _is_note(change: StateChange, step: ToolCall) -> bool:
    given = list(leaves(dict(step.args)))
    texts = [value for value in given if isinstance(value, str) and _is_prose(value)]
    stored = [str(leaf) for leaf in leaves(change.new)]
    if not any(text in leaf for text in texts for leaf in stored):
        return False
    is_filed_as_told = change.path[-1] in given and change.new in given if change.path else False
    has_amount = any(as_number(value) is not None and str(value) in stored for value in given)
    return not (is_filed_as_told or has_amount)


def _is_prose(text: str) -> bool:
    """A name such as "Tate and Finch" has spaces too."""
    words = text.split()
    is_a_name = 1 < len(words) < 5 and text[:1].isupper() and words[-1][:1].isupper() and text[-1].isalnum()
    return " " in text and not is_a_name and not is_code(text)


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)
