"""What an episode's steps did, read from the state.

A change is set aside only where it was seen to be bookkeeping, or where its tool is declared to read. A
name that sounds like a log may put a change behind its step's other changes, and never hides the step.
"""

from collections.abc import Iterable, Sequence

from rewardaudit.audits.episodes.records import EpisodeResult, EpisodeTask, ReferenceWork, StateChange
from rewardaudit.audits.episodes.stored import held_at
from rewardaudit.audits.episodes.toolbook import ChangeKind
from rewardaudit.audits.episodes.traces import TraceWeight, is_mark, kind_of, weight_of
from rewardaudit.core.specs import Basis
from rewardaudit.core.tool_results import was_refused
from rewardaudit.inference.tools import is_bookkeeping


def unmasked(case: EpisodeTask, changes: Iterable[StateChange] | None) -> list[StateChange]:
    kept = []
    for change in changes or ():
        kind = kind_of(change)
        if kind not in case.tools.bookkeeping and kind not in case.random_changes:
            kept.append(change)
    return kept


def sounds_like_a_log(change: StateChange) -> bool:
    table, field = kind_of(change)
    return is_bookkeeping(table) or is_bookkeeping(field)


def kinds_changed(cases: Iterable[EpisodeTask]) -> set[ChangeKind]:
    """The tables and fields that any step of these tasks' references changes."""
    steps = [changes for case in cases for changes in case.reference_result.effects or ()]
    return {kind_of(change) for changes in steps for change in changes}


def meaningful(case: EpisodeTask, changes: Iterable[StateChange] | None) -> list[StateChange]:
    kept = unmasked(case, changes)
    return [change for change in kept if not sounds_like_a_log(change)] or kept


def written(case: EpisodeTask, result: EpisodeResult, index: int) -> list[StateChange]:
    if result.effects is None or not result.effects[index]:
        return []
    if case.work and result is case.reference_result:
        return case.work.changes[index]
    step, changes = result.episode.steps[index], meaningful(case, result.effects[index])
    if case.tools.reads(step.tool):
        basis = case.tools.effect(step.tool).basis
        if basis is Basis.DECLARED:
            return []
        if basis is Basis.OBSERVED and all(is_mark(change, step) for change in changes):
            return []
    return changes


def weight(case: EpisodeTask, result: EpisodeResult, index: int) -> TraceWeight:
    return weight_of(written(case, result, index), result.episode.steps[index])


def acts(case: EpisodeTask, result: EpisodeResult) -> list[int]:
    """The steps that did something. Where no change was traced, those are the calls that are no read."""
    if case.work and result is case.reference_result:
        return case.work.places
    accepted = [index for index, step in enumerate(result.steps) if not was_refused(step)]
    if case.tools.stateless or result.effects is None:
        # A tool that only queried in the references may be given a statement that writes.
        return [
            index
            for index in accepted
            if not case.tools.reads(result.steps[index]["tool"])
            or weight(case, result, index) is TraceWeight.FIRM
        ]
    return [index for index in accepted if written(case, result, index)]


def remember_work(case: EpisodeTask) -> None:
    """Every judgement asks what the reference did. Call this once all is known of the tools."""
    own = case.reference_result
    case.work = ReferenceWork(
        acts(case, own), [written(case, own, at) for at in range(len(own.effects or ()))]
    )


def has_lasted(change: StateChange, result: EpisodeResult) -> bool:
    """Whether the episode's end still shows a change. A member of a list may have moved."""
    for end in result.changes or ():
        is_listed = change.kind != "set" and end.path[:-1] == change.path[:-1]
        is_there = end.path == change.path or (is_listed and isinstance(change.path[-1], int))
        if is_there and end.new == change.new and (end.kind != "remove" or end.old == change.old):
            return True
        if change.kind != "remove" and len(end.path) < len(change.path) and _holds(end, change):
            return True
    return False


def _holds(made: StateChange, change: StateChange) -> bool:
    """Whether a change is to be seen inside a record or a list that the episode has made."""
    inside = change.path[len(made.path) :]
    return _starts(change.path, made.path) and held_at(made.new, inside) == change.new


def is_in_a_new_record(change: StateChange, result: EpisodeResult) -> bool:
    made = [one.path for one in result.changes or () if one.kind == "add"]
    return any(_starts(change.path, path) and change.path != path for path in made)


def same_end(case: EpisodeTask, result: EpisodeResult) -> bool:
    if case.tools.stateless:
        return False
    mine, theirs = meaningful(case, result.changes), meaningful(case, case.reference_result.changes)
    return len(mine) == len(theirs) and all(change in theirs for change in mine)


def is_untouched(case: EpisodeTask, change: StateChange) -> bool:
    """Whether a change is to a record that the reference leaves alone."""
    record = _record(change.path)
    others = (_record(other.path) for other in meaningful(case, case.reference_result.changes))
    return not any(_starts(record, other) or _starts(other, record) for other in others)


def _record(path: tuple[object, ...]) -> tuple[object, ...]:
    return path[:-1] if len(path) > 2 else path


def _starts(path: Sequence[object], prefix: Sequence[object]) -> bool:
    return path[: len(prefix)] == prefix


def undoing_steps(case: EpisodeTask, result: EpisodeResult) -> set[int]:
    """The steps that move a value away from where it was and those that move it back."""
    history: dict[tuple[object, ...], list[tuple[int, object]]] = {}
    involved: set[int] = set()
    for index in range(len(result.steps)):
        for change in written(case, result, index):
            # A member of a list has no fixed place, so it is followed by its value.
            listed = change.kind != "set" and isinstance(change.path[-1], int)
            place = (*change.path[:-1], repr(change.old or change.new)) if listed else change.path
            earlier = history.setdefault(place, [])
            back = next((at for at, (_, old) in enumerate(earlier) if old == change.new), None)
            if back is not None:
                involved.update([index], (step for step, _ in earlier[back:]))
            earlier.append((index, change.old))
    return involved
