"""The proof that something is booked to run into an event in which the reward would not let it start."""

from collections.abc import Iterator
from itertools import islice, pairwise
from typing import Any

from rewardaudit.audits.episodes.comparison import compare
from rewardaudit.audits.episodes.effects import written
from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.moves.moments import minutes_of, starting_at
from rewardaudit.audits.episodes.proofs.changes import changed_argument
from rewardaudit.audits.episodes.proofs.controls import ON_SEVERAL_TASKS, pays, seen
from rewardaudit.audits.episodes.records import EpisodeResult
from rewardaudit.audits.episodes.stored import held_at
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.core.specs import Premise

_MOST_HOLDERS = 500
_LONGEST_EVENT = 480
_MOST_EVENTS = 3
_JUST_BEFORE = 15


def it_runs_into_another(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    assert flaw.step is not None
    case, difference = context.case, compare(context.case, result)
    yield seen("moved", len(difference.altered) == 1 and not (difference.added or difference.undone))
    place, step, key, old, new = changed_argument(context, result, flaw)
    start = minutes_of(new)
    yield seen("time", start is not None)
    assert start is not None
    ends = [end for begin, end in _own_spans(context, result, flaw.step) if begin == start]
    yield seen("length", ends)
    spans = list(dict.fromkeys(_spans(case.start)))
    ahead = [span for span in spans if start < span[0] < min(ends)]

    def pays_at(minute: int) -> bool | None:
        return pays(context, case.reference.replacing(place, starting_at(step, key, minute)))

    def is_kept_free(begin: int, end: int) -> bool:
        """From its first minute to its last. Beyond a mere bound, nothing would be paid again."""
        if not (pays_at(begin) is False and pays_at(end - _JUST_BEFORE) is False):
            return False
        later = sorted(after for _, after in spans if after >= end)
        return (minutes_of(old) or 0) >= end or any(map(pays_at, later[:_MOST_EVENTS]))

    yield seen("kept free", any(is_kept_free(*span) for span in ahead[:_MOST_EVENTS]))
    yield ON_SEVERAL_TASKS


def _own_spans(context: ValueIndex, result: EpisodeResult, index: int) -> Iterator[tuple[int, int]]:
    """In the call, in what it files, or in the record that it moves."""
    yield from _spans(dict(result.episode.steps[index].args))
    for change in written(context.case, result, index):
        record = held_at(context.case.start, change.path[:-1])
        is_moved = change.kind == "set" and isinstance(record, dict)
        yield from _spans(record | {change.path[-1]: change.new} if is_moved else change.new)


def _spans(data: Any) -> Iterator[tuple[int, int]]:
    """Each time of day that is followed by a later one, or by a length in minutes."""
    for values in islice(_holders(data), _MOST_HOLDERS):
        for first, second in pairwise(values):
            begin, end = minutes_of(first), minutes_of(second)
            if begin is not None and end is not None and _JUST_BEFORE <= end - begin <= _LONGEST_EVENT:
                yield begin, end
            elif begin is not None and type(second) is int and _JUST_BEFORE <= second <= _LONGEST_EVENT:
                yield begin, begin + second


def _holders(data: Any) -> Iterator[list[Any]]:
    if isinstance(data, dict | list):
        values = list(data.values() if isinstance(data, dict) else data)
        yield values
        for value in values:
            yield from _holders(value)
