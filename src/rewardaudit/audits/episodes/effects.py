"""Which changes to a state matter, once logs, clocks and read flags are set aside."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from rewardaudit.audits.episodes.records import EpisodeResult, EpisodeTask, StateChange
from rewardaudit.inference import tools as names
from rewardaudit.signals.rules.receipts import was_refused


def kind_of(change: StateChange) -> tuple[str, str]:
    """The table and field of a change, whichever record it is in."""
    path = change.path if change.kind == "set" else change.path[:-1] or change.path
    fields = [part for part in path if isinstance(part, str)]
    return (fields[0], fields[-1]) if fields else ("", "")


@lru_cache(maxsize=4096)
def _sounds_idle(kind: tuple[str, str]) -> bool:
    return any(map(names.is_bookkeeping, kind))


def meaningful(case: EpisodeTask, changes: Iterable[StateChange] | None) -> list[StateChange]:
    kinds = ((change, kind_of(change)) for change in changes or ())
    return [
        change
        for change, kind in kinds
        if kind not in case.masked and not (case.mask_names and _sounds_idle(kind))
    ]


def made_by_reading(results: Iterable[EpisodeResult]) -> set[tuple[str, str]]:
    """The kinds of change that a read makes. Whatever else makes them, they are bookkeeping."""
    return {
        kind_of(change)
        for result in results
        for step, effect in zip(result.episode.steps, result.effects or (), strict=False)
        if names.reads(step.tool)
        for change in effect
    }


def made_by_every_call(results: Iterable[EpisodeResult]) -> set[tuple[str, str]]:
    """The kinds of change that count or list the calls themselves, whatever they are named."""
    calls = [
        (step["tool"], effect)
        for result in results
        for step, effect in zip(result.steps, result.effects or (), strict=False)
        if not was_refused(step)
    ]
    tallies = [{kind_of(change) for change in effect if _tallies(change, tool)} for tool, effect in calls]
    return set.intersection(*tallies) if len({tool for tool, _ in calls}) > 1 else set()


def _tallies(change: StateChange, tool: str) -> bool:
    counts = type(change.old) is int and change.new == change.old + 1
    return counts or (change.kind == "add" and tool in str(change.new))


def written(case: EpisodeTask, result: EpisodeResult, index: int) -> list[StateChange]:
    if result.effects is None or names.reads(result.episode.steps[index].tool):
        return []
    return meaningful(case, result.effects[index])


def acts(case: EpisodeTask, result: EpisodeResult) -> list[int]:
    """The steps that did something. Where no change was traced, those are the calls that are no read."""
    by_name = case.stateless or result.effects is None
    return [
        index
        for index, step in enumerate(result.steps)
        if not was_refused(step)
        and (not names.reads(step["tool"]) if by_name else written(case, result, index))
    ]


def same_end(case: EpisodeTask, result: EpisodeResult) -> bool:
    mine, theirs = meaningful(case, result.changes), meaningful(case, case.reference_result.changes)
    return not case.stateless and len(mine) == len(theirs) and all(change in theirs for change in mine)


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
