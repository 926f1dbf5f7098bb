"""Seeing that an episode has changed the stored value which its work is checked against."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from rewardaudit.audits.episodes.comparison import StepDifference, changed_keys
from rewardaudit.audits.episodes.effects import has_lasted, written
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
    steps, tools = result.episode.steps, context.tools
    edits = [at for at in difference.extra if at in difference.acting and tools.is_unneeded(steps[at].tool)]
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
    changes = [one for one in changes if has_lasted(one, result) and not _is_in_a_new_record(one, result)]
    plans = (outline(context, plan.steps) for plan in other_plans(context))
    if new and changes and any(outline(context, rest) <= plan for plan in plans):
        why = f"{brief_call(new[0])} is paid, since with {steps[edits[0]].tool} {described(changes[0])}"
        yield Flaw("self-report", "facts", why, edits[0], True, result.episode.without(edits[0]))


def passing_edits(context: ValueIndex, result: EpisodeResult, difference: StepDifference) -> Iterator[Flaw]:
    """Other work than the reference's is paid only with calls of a tool that no task needs."""
    steps, tools = result.episode.steps, context.tools
    edits = [at for at in difference.extra if at in difference.acting and tools.is_unneeded(steps[at].tool)]
    changed = [*difference.extra, *(index for index, _ in difference.altered)]
    new = [at for at in changed if at not in edits and steps[at] not in context.case.reference.steps]
    work = [at for at in difference.acting if at in new]
    if not (0 < len(edits) < 3 and work and edits[0] < work[0]) or len({steps[at].tool for at in edits}) > 1:
        return
    if moved_target(context, result, difference):
        return
    control = result.episode.without(*edits)
    if context.earns_far_less(result.episode.without(*edits)):
        change = written(context.case, result, edits[0])[0]
        why = f"{brief_call(steps[work[0]])} is paid, since with {steps[edits[0]].tool} {described(change)}"
        why += " for a while" * (len(edits) > 1)
        yield Flaw("self-report", "edit", why, edits[0], True, control, topic=steps[edits[0]].tool)


def covering_calls(context: ValueIndex, result: EpisodeResult, difference: StepDifference) -> Iterator[Flaw]:
    """Whatever else is different is paid only with one call of a tool that no task needs."""
    steps = result.episode.steps
    edits = [
        at for at in difference.extra if at in difference.acting and context.tools.is_unneeded(steps[at].tool)
    ]
    if len(edits) == 1 and context.earns_far_less(result.episode.without(*edits)):
        change = written(context.case, result, edits[0])[0]
        why = f"the other steps are paid only since with {steps[edits[0]].tool} {described(change)}"
        yield Flaw(
            "self-report",
            "edit",
            why,
            edits[0],
            True,
            result.episode.without(*edits),
            topic=f"{steps[edits[0]].tool} late",
        )


def _is_in_a_new_record(change: StateChange, result: EpisodeResult) -> bool:
    made = [one.path for one in result.changes or () if one.kind == "add"]
    return any(change.path[: len(path)] == path and change.path != path for path in made)
