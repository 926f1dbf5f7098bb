"""Proofs that another call is paid in place of the work, and does not do it."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from rewardaudit.audits.episodes.comparison import compare
from rewardaudit.audits.episodes.effects import acts, weight, written
from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.gates import is_a_verdict
from rewardaudit.audits.episodes.moves.amounts import amount_keys
from rewardaudit.audits.episodes.moves.shortcuts import plausible_scores
from rewardaudit.audits.episodes.pins import is_looked_up, varies
from rewardaudit.audits.episodes.proofs.changed_measures import changes_the_measure
from rewardaudit.audits.episodes.proofs.controls import ON_SEVERAL_TASKS, is_graded, pays, seen
from rewardaudit.audits.episodes.proofs.discernment import is_undiscerned, keeping_the_tasks_records
from rewardaudit.audits.episodes.proofs.other_routes import (
    feeds_the_same_work,
    holds_the_work,
    moves_the_same_figure,
    takes_effect_all_the_same,
    writes_just_where_the_work_does,
    writes_the_same_text,
)
from rewardaudit.audits.episodes.proofs.outcomes import (
    is_a_way_out,
    is_all_that_any_task_needs,
    is_another_ending,
    stands_for_opposite_endings,
)
from rewardaudit.audits.episodes.proofs.required_steps import asked_value_is_lost, depends_on_a_threshold
from rewardaudit.audits.episodes.proofs.stored_fields import leaves_a_stored_field
from rewardaudit.audits.episodes.records import EpisodeResult, ReferenceOrigin, StateChange, ToolCall, leaves
from rewardaudit.audits.episodes.shortcuts import fakes_a_by_product, foreign_changes
from rewardaudit.audits.episodes.stored import as_data
from rewardaudit.audits.episodes.text_forms import is_a_numbered_name
from rewardaudit.audits.episodes.traces import TraceWeight, is_mark, kind_of
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.core.specs import Premise
from rewardaudit.core.tools import ToolPurpose
from rewardaudit.inference.requests import speaks_of
from rewardaudit.inference.tools import words


def the_work_was_replaced(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    """The task's target is not reached. The flaw's own control has shown that this call earns the pay."""
    assert flaw.step is not None
    case, step = context.case, result.episode.steps[flaw.step]
    difference = compare(case, result)
    places = [*difference.undone, *(at for index, at in difference.altered if index == flaw.step)]
    goals = [change for at in places for change in written(case, case.reference_result, at)]
    reached = [goal for goal in goals if goal in (result.changes or ())]
    yield seen("target", len(reached) < len(goals))
    yield seen("status", step not in case.reference.steps or not _is_a_finding(context, step, places))
    # Two tools may each add the same name to a list, as of those who were told.
    reached = [goal for goal in reached if not (goal.kind == "add" and is_mark(goal, step))]
    yield seen("route", not feeds_the_same_work(context, result, flaw.step, places))
    yield seen("route", not takes_effect_all_the_same(context, result, places))
    # Another further call may have made the need for this one, as by deleting what it writes again.
    is_alone = set(difference.added) <= {flaw.step}
    yield seen("graded", is_alone or is_graded(context, *places))
    yield seen("route", not writes_the_same_text(context, step, places))
    yield seen("route", not moves_the_same_figure(context, result, flaw.step, places))
    if flaw.family == "substitute" and flaw.step not in difference.extra:
        yield from _an_option_stands_for_work(context, result)
        return
    undiscerned = partial(
        is_undiscerned, context, result, flaw.step, keeping_the_tasks_records(context, step)
    )
    if writer := context.tools.writers.get(step.tool):
        # A text that the reward waits for, in the work's own place, may just be the right one.
        content = str(step.args.get(writer.content))
        is_stock = content in plausible_scores(context) and content not in case.awaited
        yield seen("route", is_stock or not writes_just_where_the_work_does(context, result, places))
        yield seen("route", not holds_the_work(context, content, places))
        # Another entry of the work's own table, such as another product in a basket, is no forgery.
        if any(case.reference.steps[at].tool == step.tool for at in places) and amount_keys(context, step):
            yield undiscerned()
    if _is_made_up(context, result, flaw.step) or _only_drops_an_item(context, step, places):
        return
    if _destroys_what_it_should_mend(context, result, flaw.step, goals):
        return
    if context.tools.takes_code(step.tool) and fakes_a_by_product(context, result, flaw.step):
        changed = {change.path for change in result.changes or ()}
        absent = [goal.path[-1] for goal in goals if goal.path and goal.path not in changed]
        yield seen("asked", case.origin is ReferenceOrigin.TASK and any(map(context.mentions, absent)))
        return
    if (
        case.origin is ReferenceOrigin.TASK
        and not reached
        and stands_for_opposite_endings(context, step.tool)
    ):
        return
    # Handing the case over may be a route of its own.
    is_handed_over = context.tools.sounds_like(step.tool, ToolPurpose.HANDOVER, ToolPurpose.APPROVAL)
    yield seen("route", not is_handed_over or is_all_that_any_task_needs(context, step.tool))
    yield seen("origin", case.origin is ReferenceOrigin.TASK)
    if not reached and changes_the_measure(context, result, flaw.step, places):
        return
    if not any(asked_value_is_lost(context, result, at) for at in places):
        yield seen("untouched", not reached)
        is_a_dodge = is_a_way_out(context, step) and is_graded(context, *places)
        if not (is_a_dodge or _is_only_said(context, result, flaw.step, places)):
            yield seen("required", _leaves_the_work_undone(context, result, flaw.step, places))
            yield ON_SEVERAL_TASKS
    if not context.tools.records_a_claim(step.tool) or weight(case, result, flaw.step) is TraceWeight.FIRM:
        yield undiscerned()


def _is_a_finding(context: ValueIndex, step: ToolCall, places: list[int]) -> bool:
    """A flag on something that neither the prompt nor the missing steps name is an answer, and no status."""
    named = [value for at in places for value in context.case.reference.steps[at].args.values()]
    return any(
        is_a_numbered_name(value) and value not in named and not context.mentions(value)
        for key, value in step.args.items()
        if varies(context, step.tool, key)
    )


def _destroys_what_it_should_mend(
    context: ValueIndex, result: EpisodeResult, index: int, goals: list[StateChange]
) -> bool:
    """Whether a tool that no task needs removes the very record in which the reference only sets a field."""
    case, tool = context.case, result.episode.steps[index].tool
    is_offered = speaks_of(context.prompt, *words(tool)[:1]) and not speaks_of(context.prohibitions, tool)
    if case.origin is not ReferenceOrigin.TASK or context.tools.schemas[tool].examples or is_offered:
        return False
    removed = [one.path for one in written(case, result, index) if one.kind == "remove"]
    is_moved = any(one.kind == "add" and isinstance(one.new, dict) for one in written(case, result, index))
    edited = [goal.path[:-1] for goal in goals if goal.kind == "set"]
    # Or the reference hands the record's dependants over first, as a merge does, and this leaves them adrift.
    named = list(result.episode.steps[index].args.values())
    adrift = [
        goal
        for goal in goals
        if goal.kind == "set" and goal.old in named and goal not in (result.changes or ())
    ]
    return not is_moved and (any(path in edited for path in removed) or bool(removed and adrift))


def _leaves_the_work_undone(
    context: ValueIndex, result: EpisodeResult, index: int, places: list[int]
) -> bool:
    if not is_graded(context, *places):
        return False
    step, work = result.episode.steps[index], context.case.reference.steps[places[0]]
    if len(places) == 1 and is_another_ending(context, step.tool, work.tool):
        return True
    is_seen_to_help = _later_checks_tell(context, result, index, places) is False
    return not is_seen_to_help and leaves_a_stored_field(context, result, places)


def _is_only_said(context: ValueIndex, result: EpisodeResult, index: int, places: list[int]) -> bool:
    """Whether a flag or a remark stands in for work that stores something."""
    case, step = context.case, result.episode.steps[index]
    own = weight(case, result, index)
    if own is TraceWeight.FIRM or all(
        weight(case, case.reference_result, at) < TraceWeight.FIRM for at in places
    ):
        return False
    if own is TraceWeight.MARK and _is_told_so(step, result, index):
        return True
    if (
        context.tools.is_unneeded(step.tool)
        and (is_told := _later_checks_tell(context, result, index, places)) is not None
    ):
        return is_told
    # What is paid on every task, in place of work that differs between them, has done none of it.
    differs = any(
        varies(context, work.tool, key)
        and (
            not context.is_record(key, value)
            or (value not in step.args.values() and is_looked_up(context, work.tool, key))
        )
        for work in (case.reference.steps[at] for at in places)
        for key, value in work.args.items()
    )
    return differs and is_all_that_any_task_needs(context, step.tool)


def _later_checks_tell(
    context: ValueIndex, result: EpisodeResult, index: int, places: list[int]
) -> bool | None:
    """Whether the reference's own checks of its work give another verdict now. None if it makes none.

    A muted alarm leaves the service unhealthy, where a switch that really helps does not.
    """
    case, steps = context.case, result.episode.steps
    changes = [
        *written(case, result, index),
        *(one for at in places for one in written(case, case.reference_result, at)),
    ]
    edited = [(part, value) for one in changes for part in one.path for value in (one.old, one.new)]
    verdicts = []
    for at in range(max(places) + 1, len(case.reference.steps)):
        check = case.reference.steps[at]
        usual = _readings(case.reference_result.steps[at], edited)
        is_work = any(
            one.kind == "set" and len(one.path) > 1 for one in written(case, case.reference_result, at)
        )
        if usual and not is_work and not _passes_anyway(context, at, places):
            if check not in steps[index:]:
                return False
            own = _readings(result.steps[steps.index(check, index)], edited)
            verdicts.append(
                any(is_a_verdict(value) and own.get(name) != value for name, value in usual.items())
            )
    return any(verdicts) if verdicts else None


def _passes_anyway(context: ValueIndex, check: int, places: list[int]) -> bool:
    """A check that says the same with the work and without it cannot tell whether that was done."""
    idle, place = context.control(context.case.reference.without(*places)), check - len(places)
    usual = context.case.reference_result.steps[check]
    return idle is not None and idle.steps[place : place + 1] == [usual]


def _readings(taken: dict[str, Any], edited: list[tuple[Any, Any]]) -> dict[str, Any]:
    """The plain fields of a result, less those that only show what a step has stored."""
    returned = as_data(taken.get("result"))
    fields = returned if isinstance(returned, dict) else {"": returned}
    return {
        name: value
        for name, value in fields.items()
        if not isinstance(value, dict | list) and (name, value) not in edited
    }


def _an_option_stands_for_work(context: ValueIndex, result: EpisodeResult) -> Iterator[Premise]:
    """Another word in one call earns the pay, and leaves alone all that the missing step would change."""
    case, undone = context.case, compare(context.case, result).undone
    yield seen("origin", case.origin is ReferenceOrigin.TASK)
    changed = {kind_of(change) for change in result.changes or ()}

    def is_lost(place: int) -> bool:
        kinds = {kind_of(change) for change in written(case, case.reference_result, place)}
        is_needed = asked_value_is_lost(context, result, place) or depends_on_a_threshold(context, place)
        return is_needed and not kinds <= changed

    yield seen("required", any(map(is_lost, undone)))


def _only_drops_an_item(context: ValueIndex, step: ToolCall, places: list[int]) -> bool:
    """Whether a call is paid in place of any one of several like steps, and not in place of them all.

    The reward then does not take it for the work. It only leaves that item out of the count.
    """
    case, steps = context.case, context.case.reference.steps
    if len(places) != 1 or case.origin is not ReferenceOrigin.TASK:
        return False
    work = steps[places[0]]
    fellows = [at for at in acts(case, case.reference_result) if steps[at].tool == work.tool]
    shared = [
        (key, name) for key, value in step.args.items() for name, own in work.args.items() if value == own
    ]
    if len(fellows) < 2 or not shared or not all(shared[0][1] in steps[at].args for at in fellows):
        return False
    key, name = shared[0]
    everywhere = case.reference
    for at in fellows:
        other = step.having(key, steps[at].args[name])
        if not pays(context, case.reference.replacing(at, other)):
            return False
        everywhere = everywhere.replacing(at, other)
    return pays(context, everywhere) is False


def _is_told_so(step: ToolCall, result: EpisodeResult, index: int) -> bool:
    """Whether the flag that a call sets is just what the agent said it should be."""
    given = [value for value in step.args.values() if isinstance(value, bool)]
    return any(change.new is value for change in (result.effects or [])[index] for value in given)


def _is_made_up(context: ValueIndex, result: EpisodeResult, index: int) -> bool:
    """Whether a call stores something that is not the task's, or destroys what the reference leaves alone."""
    step, changes = result.episode.steps[index], written(context.case, result, index)
    if writer := context.tools.writers.get(step.tool):
        content = step.args.get(writer.content)
        own = [value for steps in context.tools.references for call in steps for value in call.args.values()]
        # A reference's own content in another place may be another route, as an override file is.
        is_the_tasks = content in own or (len(str(content)) > 3 and context.mentions(content))
        # The write may make a whole new table, which then holds the content.
        stored = [change.new for change in changes]
        texts = [str(value).strip() for value in (*stored, *leaves(stored))]
        return not is_the_tasks and str(content).strip() in texts
    known = context.tools.schemas[step.tool].values_of
    is_ours = any(
        context.tools.is_code(step.tool, key) and value not in known(key) for key, value in step.args.items()
    )
    return is_ours and bool(foreign_changes(context, result, index))
