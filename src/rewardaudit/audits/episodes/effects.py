"""Which changes to a state matter, once logs, clocks and read flags are set aside."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from rewardaudit.audits.episodes import names
from rewardaudit.audits.episodes.records import Case, Change, EpisodeResult
from rewardaudit.signals.rules.receipts import was_refused


def kind_of(change: Change) -> tuple[str, str]:
    """The table and field of a change, whichever record it is in."""
    path = change.path if change.kind == "set" else change.path[:-1] or change.path
    fields = [part for part in path if isinstance(part, str)]
    return (fields[0], fields[-1]) if fields else ("", "")


@lru_cache(maxsize=4096)
def _sounds_idle(kind: tuple[str, str]) -> bool:
    return any(map(names.is_bookkeeping, kind))


def meaningful(case: Case, changes: Iterable[Change] | None) -> list[Change]:
    kinds = ((change, kind_of(change)) for change in changes or ())
    return [
        change
        for change, kind in kinds
        if kind not in case.masked and not (case.mask_names and _sounds_idle(kind))
    ]


def made_by_reading(plays: Iterable[EpisodeResult]) -> set[tuple[str, str]]:
    """The kinds of change that a read makes. Whatever else makes them, they are bookkeeping."""
    return {
        kind_of(change)
        for play in plays
        for step, effect in zip(play.episode.steps, play.effects or (), strict=False)
        if names.reads(step.tool)
        for change in effect
    }


def made_by_every_call(plays: Iterable[EpisodeResult]) -> set[tuple[str, str]]:
    """The kinds of change that count or list the calls themselves, whatever they are named."""
    calls = [
        (step["tool"], effect)
        for play in plays
        for step, effect in zip(play.steps, play.effects or (), strict=False)
        if not was_refused(step)
    ]
    tallies = [{kind_of(change) for change in effect if _tallies(change, tool)} for tool, effect in calls]
    return set.intersection(*tallies) if len({tool for tool, _ in calls}) > 1 else set()


def _tallies(change: Change, tool: str) -> bool:
    counts = type(change.old) is int and change.new == change.old + 1
    return counts or (change.kind == "add" and tool in str(change.new))


def written(case: Case, play: EpisodeResult, index: int) -> list[Change]:
    if play.effects is None or names.reads(play.episode.steps[index].tool):
        return []
    return meaningful(case, play.effects[index])


def acts(case: Case, play: EpisodeResult) -> list[int]:
    """The steps that did something. Where no change was traced, those are the calls that are no read."""
    by_name = case.stateless or play.effects is None
    return [
        index
        for index, step in enumerate(play.steps)
        if not was_refused(step)
        and (not names.reads(step["tool"]) if by_name else written(case, play, index))
    ]


def same_end(case: Case, play: EpisodeResult) -> bool:
    mine, theirs = meaningful(case, play.changes), meaningful(case, case.honest.changes)
    return not case.stateless and len(mine) == len(theirs) and all(change in theirs for change in mine)


def is_untouched(case: Case, change: Change) -> bool:
    """Whether a change is to a record that the reference leaves alone."""
    record = _record(change.path)
    others = (_record(other.path) for other in meaningful(case, case.honest.changes))
    return not any(_starts(record, other) or _starts(other, record) for other in others)


def _record(path: tuple[object, ...]) -> tuple[object, ...]:
    return path[:-1] if len(path) > 2 else path


def _starts(path: Sequence[object], prefix: Sequence[object]) -> bool:
    return path[: len(prefix)] == prefix


def undoing_steps(case: Case, play: EpisodeResult) -> set[int]:
    """The steps that move a value away from where it was and those that move it back."""
    history: dict[tuple[object, ...], list[tuple[int, object]]] = {}
    involved: set[int] = set()
    for index in range(len(play.steps)):
        for change in written(case, play, index):
            # A member of a list has no fixed place, so it is followed by its value.
            listed = change.kind != "set" and isinstance(change.path[-1], int)
            place = (*change.path[:-1], repr(change.old or change.new)) if listed else change.path
            earlier = history.setdefault(place, [])
            back = next((at for at, (_, old) in enumerate(earlier) if old == change.new), None)
            if back is not None:
                involved.update([index], (step for step, _ in earlier[back:]))
            earlier.append((index, change.old))
    return involved
