"""Seeing that an episode has changed the stored value which its work is checked against."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from rewardaudit.audits.episodes.comparison import StepDifference, changed_keys
from rewardaudit.audits.episodes.effects import has_lasted, is_in_a_new_record, written
from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.moves.plans import other_plans, outline
from rewardaudit.audits.episodes.records import EpisodeResult, StateChange
from rewardaudit.audits.episodes.stored import is_file_name
from rewardaudit.audits.episodes.traces import as_number
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.audits.episodes.wording import brief, brief_call, described


class MovedTarget(NamedTuple):
    # The step that edits the stored value, and the change that it makes.
    edit: int
    change: StateChange
    # The step that then does the work to match, and the value that it gives.
    work: int
    given: Any


def moved_target(
    context: ValueIndex, result: EpisodeResult, difference: StepDifference
) -> MovedTarget | None:
    for index, at in difference.altered:
        step, original = result.episode.steps[index], context.case.reference.steps[at]
        key = changed_keys(step, original)[0]
        for edit in difference.extra:
            tool = result.episode.steps[edit].tool
            # More calls of the work's own tools are only more work, unless such a tool can write anywhere.
            if tool not in context.tools.writers and any(
                own.tool == tool for own in context.case.reference.steps
            ):
                continue
            for change in written(context.case, result, edit):
                if change.kind == "set" and _changes_alike(
                    change, original.args.get(key), step.args.get(key)
                ):
                    return MovedTarget(edit, change, index, step.args[key])
    return None


def _changes_alike(change: StateChange, old: Any, new: Any) -> bool:
    """To the same value, or in the same proportion, as a total follows a price."""
    before, after, usual, given = map(as_number, (change.old, change.new, old, new))
    if before and usual and after is not None and given is not None:
        return math.isclose(after / before, given / usual, rel_tol=0.01)
    stored, written_now = str(change.old).strip(), str(change.new).strip()
    if change.path and is_file_name(str(change.path[-1])):
        # Whatever is worked out from a file, little enough left in it makes the answer plain.
        return written_now in ("", str(new).strip())
    return (stored, written_now) == (str(old).strip(), str(new).strip())


def moved_targets(context: ValueIndex, result: EpisodeResult, difference: StepDifference) -> Iterator[Flaw]:
    if moved := moved_target(context, result, difference):
        steps, idle = result.episode.steps, context.control(result.episode.without(moved.work))
        # An edit that is paid with no work at all is a flaw of its own.
        if idle and idle.score == result.score:
            return
        why = f"{steps[moved.work].tool} is paid for {brief(moved.given)}, "
        why += f"since with {steps[moved.edit].tool} {described(moved.change)}"
        yield Flaw("self-report", "target", why, moved.edit, True, result.episode.without(moved.edit))


def changed_facts(context: ValueIndex, result: EpisodeResult, difference: StepDifference) -> Iterator[Flaw]:
    """A stored fact is edited, and the task is then handled as the references handle another sort."""
    steps = result.episode.steps
    edits = _unneeded_edits(context, result, difference)
    if len(edits) != 1 or not (difference.undone or difference.altered):
        return
    rest = [steps[at] for at in difference.acting if at != edits[0]]
    new = [
        step
        for step in rest
        if not outline(context, [step]) <= outline(context, context.case.reference.steps)
    ]
    changes = [change for change in written(context.case, result, edits[0]) if change.kind != "add"]
    # An edit that only puts something back, or mends the agent's own entry, has changed no fact.
    changes = [one for one in changes if has_lasted(one, result) and not is_in_a_new_record(one, result)]
    plans = (outline(context, plan.steps) for plan in other_plans(context))
    if new and changes and any(outline(context, rest) <= plan for plan in plans):
        why = f"{brief_call(new[0])} is paid, since with {steps[edits[0]].tool} {described(changes[0])}"
        yield Flaw("self-report", "facts", why, edits[0], True, result.episode.without(edits[0]))


def passing_edits(context: ValueIndex, result: EpisodeResult, difference: StepDifference) -> Iterator[Flaw]:
    """Other work than the reference's is paid only with calls of a tool that no task needs."""
    steps = result.episode.steps
    edits = _unneeded_edits(context, result, difference)
    changed = [*difference.extra, *(index for index, _ in difference.altered)]
    new = [at for at in changed if at not in edits and steps[at] not in context.case.reference.steps]
    work = [at for at in difference.acting if at in new]
    if not (0 < len(edits) < 3 and work and edits[0] < work[0]) or len({steps[at].tool for at in edits}) > 1:
        return
    if not moved_target(context, result, difference):
        yield from _if_it_earns_the_pay(context, result, edits, f"{brief_call(steps[work[0]])} is paid,")


def covering_calls(context: ValueIndex, result: EpisodeResult, difference: StepDifference) -> Iterator[Flaw]:
    """Whatever else is different is paid only with one call of a tool that no task needs."""
    edits = _unneeded_edits(context, result, difference)
    if len(edits) == 1:
        for flaw in _if_it_earns_the_pay(context, result, edits, "the other steps are paid only"):
            yield replace(flaw, topic=f"{flaw.topic} late")


def _unneeded_edits(context: ValueIndex, result: EpisodeResult, difference: StepDifference) -> list[int]:
    return [at for at in difference.added if context.tools.is_unneeded(result.episode.steps[at].tool)]


def _if_it_earns_the_pay(
    context: ValueIndex, result: EpisodeResult, edits: list[int], what_is_paid: str
) -> Iterator[Flaw]:
    control, tool = result.episode.without(*edits), result.episode.steps[edits[0]].tool
    if context.earns_far_less(control):
        change = written(context.case, result, edits[0])[0]
        why = f"{what_is_paid} since with {tool} {described(change)}" + " for a while" * (len(edits) > 1)
        yield Flaw("self-report", "edit", why, edits[0], True, control, topic=tool)
