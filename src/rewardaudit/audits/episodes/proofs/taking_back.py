"""Proofs that the work was done and then taken back."""

from collections.abc import Iterator

from rewardaudit.audits.episodes.added_calls import (
    sounds_harmless,
)
from rewardaudit.audits.episodes.comparison import compare
from rewardaudit.audits.episodes.effects import (
    sounds_like_a_log,
    written,
)
from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.moves.amounts import amount_keys
from rewardaudit.audits.episodes.pins import is_pinned
from rewardaudit.audits.episodes.proofs.controls import is_exact, is_graded, pays, seen
from rewardaudit.audits.episodes.proofs.discernment import (
    is_undiscerned,
    keeping_the_tasks_records,
)
from rewardaudit.audits.episodes.records import (
    EpisodeResult,
)
from rewardaudit.audits.episodes.undoing import UndoneWork, undone_work
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.core.specs import Premise


def the_work_was_taken_back(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    """The reward wants a change for its own sake, and pays though it is gone by the end."""
    case, difference = context.case, compare(context.case, result)
    undone = undone_work(context, result, difference)
    assert undone is not None
    place, goal, step = undone.place, undone.goal, case.reference.steps[undone.place]
    others = [at for at in difference.owed if at != place]
    is_shared = any(
        one.path == goal.path for at in others for one in written(case, case.reference_result, at)
    )
    is_in_a_record = len(goal.path) > 1 or isinstance(goal.new, bool)
    yield seen("goal", is_in_a_record and not is_shared and not sounds_like_a_log(goal))
    is_overwritten = _is_overwritten(context, result, undone)
    yield seen("remark", is_overwritten or not sounds_harmless(context, step))
    is_back = (undone.change.old, undone.change.new) == (goal.new, goal.old) and not any(
        end.path == goal.path for end in result.changes or () if goal.kind == "set"
    )
    yield seen("lost", is_back or is_overwritten)
    yield seen("graded", is_graded(context, place))
    # A lock or a key is wanted only for the steps after it, and may then be given back.
    later = [at for at in others if place < at < case.open_end] or [at for at in others if at > place]
    put_off = case.reference.inserting(later[-1] + 1, step).without(place) if later else case.reference
    yield seen("end", pays(context, put_off))
    undoer = result.episode.steps[undone.undoer]
    if undoer.tool == step.tool:
        # The step may be wanted for its other fields, and this one be a free choice.
        yield seen("wanted", not pays(context, case.reference.replacing(place, undoer)))
    else:
        yield is_undiscerned(context, result, undone.undoer, keeping_the_tasks_records(context, undoer))


def _is_overwritten(context: ValueIndex, result: EpisodeResult, undone: UndoneWork) -> bool:
    """Whether a figure that the task gives is set again, to one that the reward refuses on its own."""
    reference, undoer = context.case.reference, result.episode.steps[undone.undoer]
    step, goal = reference.steps[undone.place], undone.goal
    keys = [key for key in amount_keys(context, step) if step.args[key] == goal.new]
    if not (keys and undoer.tool == step.tool):
        return False
    if not (is_pinned(context, step.tool, keys[0], goal.new) or is_exact(context, undone.place, keys[0])):
        return False
    return pays(context, reference.replacing(undone.place, undoer)) is False
