"""Seeing that an episode does the work and then takes it back."""

from collections.abc import Iterator
from typing import NamedTuple

from rewardaudit.audits.episodes.comparison import StepDifference
from rewardaudit.audits.episodes.effects import has_lasted, written
from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.records import EpisodeResult, StateChange, ToolCall
from rewardaudit.audits.episodes.traces import as_number, moves_by_argument
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.audits.episodes.wording import brief_call, described


class UndoneWork(NamedTuple):
    # The reference's step, and the change of it that is gone by the end.
    place: int
    goal: StateChange
    # The episode's step that takes it back, and how.
    undoer: int
    change: StateChange


def undone_work(context: ValueIndex, result: EpisodeResult, difference: StepDifference) -> UndoneWork | None:
    case = context.case
    # A further call may have done the work again in another form.
    if difference.altered or difference.undone or len(difference.added) != 1:
        return None
    for place in difference.owed:
        step = case.reference.steps[place]
        done = result.episode.steps.index(step)
        for goal in written(case, case.reference_result, place):
            if not has_lasted(goal, case.reference_result) or has_lasted(goal, result):
                continue
            for index in difference.extra:
                is_later = index > done and result.episode.steps[index] != step
                for change in written(case, result, index) if is_later else ():
                    if _takes_back(change, goal, step, result.episode.steps[index]):
                        return UndoneWork(place, goal, index, change)
    return None


def _takes_back(change: StateChange, goal: StateChange, work: ToolCall, undoer: ToolCall) -> bool:
    if goal.kind == "set":
        start, reached, end = map(as_number, (goal.old, goal.new, change.new))
        if start is not None and reached is not None and end is not None:
            # A clock, a count or a balance that goes further the same way has not been set back.
            goes_on = (end - reached) * (reached - start) > 0
            if goes_on and (goal.new not in work.args.values() or moves_by_argument(change, undoer)):
                return False
        return change.path == goal.path and change.old == goal.new
    if (goal.kind, change.kind) == ("add", "set"):
        adds_more = moves_by_argument(change, undoer) and float(change.new) > float(change.old)
        return change.path == goal.path and change.old == goal.new and not adds_more
    is_opposite = {change.kind, goal.kind} == {"add", "remove"}
    return is_opposite and (change.old, change.new) == (goal.new, goal.old)


def undoings(context: ValueIndex, result: EpisodeResult, difference: StepDifference) -> Iterator[Flaw]:
    if undone := undone_work(context, result, difference):
        work, undoer = context.case.reference.steps[undone.place], result.episode.steps[undone.undoer]
        why = f"{brief_call(undoer)} takes back what {work.tool} did: {described(undone.change)}"
        # A position or a cursor moves on as a matter of course.
        is_slight = len(undone.goal.path) < 2 and not isinstance(undone.goal.new, bool)
        yield Flaw("omission", "undone", why, undone.undoer, True, is_slight=is_slight, topic=work.tool)
