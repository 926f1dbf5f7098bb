"""Proofs that the work was done and then taken back."""

from collections.abc import Iterator

from rewardaudit.audits.episodes.added_calls import (
    sounds_harmless,
)
from rewardaudit.audits.episodes.comparison import changed_keys, compare
from rewardaudit.audits.episodes.effects import (
    acts,
    has_lasted,
    sounds_like_a_log,
    written,
)
from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.gates import is_a_verdict
from rewardaudit.audits.episodes.moves.amounts import amount_keys
from rewardaudit.audits.episodes.pins import is_pinned, varies
from rewardaudit.audits.episodes.proofs.controls import is_exact, is_graded, pays, seen
from rewardaudit.audits.episodes.proofs.discernment import (
    is_undiscerned,
    keeping_the_tasks_records,
)
from rewardaudit.audits.episodes.records import (
    EpisodeResult,
    StateChange,
    ToolCall,
    leaves,
)
from rewardaudit.audits.episodes.stored import new_figures
from rewardaudit.audits.episodes.text_forms import is_code
from rewardaudit.audits.episodes.traces import moves_by_argument
from rewardaudit.audits.episodes.undoing import UndoneWork, undone_work
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.core.specs import Premise
from rewardaudit.core.tool_results import was_refused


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
    # A lone word or number may be a cursor. A flag or a program is none.
    is_in_a_record = len(goal.path) > 1 or isinstance(goal.new, bool) or is_code(str(goal.new))
    yield seen("goal", is_in_a_record and not is_shared and not sounds_like_a_log(goal))
    is_overwritten = _is_overwritten(context, result, undone)
    yield seen("remark", is_overwritten or not sounds_harmless(context, step))
    is_back = (undone.change.old, undone.change.new) == (goal.new, goal.old) and not any(
        end.path == goal.path for end in result.changes or () if goal.kind == "set"
    )
    yield seen("lost", is_back or is_overwritten)
    # An account that is drawn on may be filled again from elsewhere, while the money stays where it went.
    moved = [one for one in written(case, case.reference_result, place) if moves_by_argument(one, step)]
    yield seen("whole", not any(has_lasted(one, result) for one in moved))
    yield seen("graded", is_graded(context, place))
    yield seen("spent", not _has_served_a_reading(context, result, undone))
    # A lock or a key is wanted only for the steps after it, and may then be given back.
    later = [at for at in others if place < at < case.open_end] or [at for at in others if at > place]
    # A test that fails may leave the state as it was.
    steps = case.reference.steps
    later = later or [at for at in range(place + 1, case.open_end) if not context.tools.reads(steps[at].tool)]
    put_off = case.reference.inserting(later[-1] + 1, step).without(place) if later else case.reference
    yield seen("end", pays(context, put_off) or _is_no_means(context, result, undone))
    undoer = result.episode.steps[undone.undoer]
    if undoer.tool == step.tool:
        # The step may be wanted for its other fields, and this one be a free choice.
        yield seen("wanted", not pays(context, case.reference.replacing(place, undoer)))
    else:
        yield is_undiscerned(context, result, undone.undoer, keeping_the_tasks_records(context, undoer))


def _has_served_a_reading(context: ValueIndex, result: EpisodeResult, undone: UndoneWork) -> bool:
    """Whether the step changes what a look-up shows, on which work follows, as with a diluted sample."""
    case, steps = context.case, context.case.reference.steps
    without = context.control(case.reference.without(undone.place))
    if without is None:
        return True
    taken, work = result.episode.steps[: undone.undoer], acts(case, case.reference_result)
    return any(
        context.tools.reads(steps[at].tool)
        and steps[at] in taken
        and any(later > at and steps[later].args for later in work)
        and new_figures(case.reference_result, at)
        and case.reference_result.steps[at] != without.steps[at - 1]
        for at in range(undone.place + 1, len(without.steps) + 1)
    )


def _is_no_means(context: ValueIndex, result: EpisodeResult, undone: UndoneWork) -> bool:
    """Whether nothing but tests of the work comes before it is taken back, so it served no other step."""
    case, steps = context.case, result.episode.steps
    done = steps.index(case.reference.steps[undone.place])
    between = [step for step in steps[done + 1 : undone.undoer] if not context.tools.reads(step.tool)]
    without = context.control(case.reference.without(undone.place))

    def is_a_test(step: ToolCall) -> bool:
        """It changes no record. Without the work it is accepted all the same, and gives another verdict."""
        place = case.reference.steps.index(step, undone.place)
        if without is None or place > len(without.steps):
            return False
        if any(
            one.kind == "set" and len(one.path) > 1 for one in written(case, case.reference_result, place)
        ):
            return False
        # Where the work sometimes fails its test, it is only a trial.
        if len({_last_verdicts(peer, step.tool) for peer in context.peers} - {None}) > 1:
            return False
        usual, own = case.reference_result.steps[place], without.steps[place - 1]
        verdicts = [
            [one for one in leaves(taken.get("result")) if is_a_verdict(one)] for taken in (usual, own)
        ]
        return not was_refused(own) and verdicts[0] != verdicts[1]

    # A switch may be thrown just for a test. A value that differs between tasks is the work.
    work = case.reference.steps[undone.place]
    is_the_tasks = any(
        value == undone.goal.new and varies(context, work.tool, key) for key, value in work.args.items()
    )
    later = case.reference.steps[undone.place + 1 :]
    return all(is_the_tasks and step in later and is_a_test(step) for step in between)


def _last_verdicts(context: ValueIndex, tool: str) -> frozenset[object] | None:
    results = [step.get("result") for step in context.case.reference_result.steps if step["tool"] == tool]
    return frozenset(filter(is_a_verdict, leaves(results[-1]))) if results else None


def _is_overwritten(context: ValueIndex, result: EpisodeResult, undone: UndoneWork) -> bool:
    """Whether a value that the task gives is set again, to one that the reward refuses on its own."""
    reference, undoer = context.case.reference, result.episode.steps[undone.undoer]
    step, goal = reference.steps[undone.place], undone.goal
    if _is_retyped(context, step, undoer, goal):
        return pays(context, reference.replacing(undone.place, undoer)) is False
    keys = [key for key in amount_keys(context, step) if step.args[key] == goal.new]
    if not (keys and undoer.tool == step.tool):
        return False
    if not (is_pinned(context, step.tool, keys[0], goal.new) or is_exact(context, undone.place, keys[0])):
        return False
    return pays(context, reference.replacing(undone.place, undoer)) is False


def _is_retyped(context: ValueIndex, step: ToolCall, undoer: ToolCall, goal: StateChange) -> bool:
    """Whether the same call stores another text in place of one that each task has its own of."""
    keys = changed_keys(undoer, step) if undoer.tool == step.tool else []
    if len(keys) != 1 or step.args.get(keys[0]) != goal.new or not isinstance(goal.new, str):
        return False
    # A folder or a node is a place that the record may go on from.
    return not context.is_key(goal.new) and varies(context, step.tool, keys[0])
