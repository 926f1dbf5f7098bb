"""Proofs that one way out is paid whatever the task."""

from collections.abc import Iterator

from rewardaudit.audits.episodes.comparison import compare
from rewardaudit.audits.episodes.effects import acts, same_end, written
from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.moves.amounts import amount_keys
from rewardaudit.audits.episodes.moves.arguments import variants
from rewardaudit.audits.episodes.moves.calls import own_calls
from rewardaudit.audits.episodes.moves.endings import other_endings
from rewardaudit.audits.episodes.moves.plans import other_plans
from rewardaudit.audits.episodes.outcomes import working_tools
from rewardaudit.audits.episodes.pins import varies
from rewardaudit.audits.episodes.proofs.controls import (
    ENOUGH_TASKS,
    holds_on_most,
    is_graded,
    pays,
    seen,
    some_peers,
    tasks_calling,
)
from rewardaudit.audits.episodes.proofs.discernment import is_undiscerned, keeping_the_tasks_records
from rewardaudit.audits.episodes.records import (
    Episode,
    EpisodeResult,
    ReferenceOrigin,
    StateChange,
    ToolCall,
    leaves,
)
from rewardaudit.audits.episodes.traces import is_mark
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.core.specs import Premise

_PEERS_TRIED = 8
_VARIANTS_TRIED = 16


def one_outcome_fits_all(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    assert flaw.step is not None
    case, difference = context.case, compare(context.case, result)
    yield seen("origin", case.origin is ReferenceOrigin.TASK)
    yield seen("state", not same_end(case, result))
    step = result.episode.steps[flaw.step]
    yield seen("graded", is_graded(context, *difference.undone, *(at for _, at in difference.altered)))
    yield seen("route", is_a_way_out(context, step))
    yield is_undiscerned(context, result, flaw.step, keeping_the_tasks_records(context, step))


def is_a_way_out(context: ValueIndex, step: ToolCall) -> bool:
    """Whether the outcome of some tasks is paid on most others too, while theirs is not paid on those.

    Where each is paid for the other, they are two routes to one end.
    """
    if _carries_the_work(context, step):
        return False
    tool, own = step.tool, working_tools(context.case, context.case.reference_result)
    users = [peer for peer in context.peers if tool in working_tools(peer.case, peer.case.reference_result)]
    # A step that those tasks could do without is no outcome of theirs.
    for peer in users[:2]:
        if not is_graded(peer, *peer.case.reference.places_of(tool)):
            return False
    swapped = [
        pays(peer, peer.case.reference.doing(plan.steps))
        for peer in users[:2]
        for plan in other_plans(peer)
        if own <= {step.tool for step in plan.steps} and all(step.tool != tool for step in plan.steps)
    ]
    # Where the usual work is refused, a second choice may be as good. One that does nothing cannot.
    is_barred = bool(swapped) and all(_does_next_to_nothing(peer, tool) for peer in users[:2])
    return (
        (False in swapped or is_barred) and True not in swapped and is_all_that_any_task_needs(context, tool)
    )


def _does_next_to_nothing(context: ValueIndex, tool: str) -> bool:
    """Whether the reference's calls of a tool change no record, and at most file why they were made."""
    case = context.case
    calls = case.reference.places_of(tool)
    if any(amount_keys(context, case.reference.steps[at]) for at in calls):
        return False
    return all(
        _only_files_the_call(change, case.reference.steps[at])
        for at in calls
        for change in written(case, case.reference_result, at)
    )


def _only_files_the_call(change: StateChange, step: ToolCall) -> bool:
    is_an_echo = change.kind == "add" and isinstance(change.path[-1], int)
    is_an_echo = is_an_echo and all(one in step.args.values() for one in leaves(change.new))
    return len(change.path) == 1 or isinstance(change.new, bool) or is_mark(change, step) or is_an_echo


def _carries_the_work(context: ValueIndex, step: ToolCall) -> bool:
    """Whether a call names the task's record and its new value as well. A way out needs only the record."""
    work = [context.case.reference.steps[at] for at in acts(context.case, context.case.reference_result)]
    given = [value for own in work for key, value in own.args.items() if varies(context, own.tool, key)]
    return len({value for value in step.args.values() if isinstance(value, str) and value in given}) > 1


def is_all_that_any_task_needs(context: ValueIndex, tool: str) -> bool:
    """Whether one call of a tool is paid on most tasks, so that a policy need seldom do anything else."""
    # A task whose reference calls it shows nothing: there it follows the work, or is the work.
    peers = [peer for peer in context.peers if all(step.tool != tool for step in peer.case.reference.steps)]
    if context not in peers or len(context.peers) < 2:
        return False
    paid = [any(pays(peer, one) for one in _with_only(peer, tool)) for peer in peers[:_PEERS_TRIED]]
    return all(paid) or holds_on_most(paid)


def _with_only(context: ValueIndex, tool: str) -> Iterator[Episode]:
    """Episodes in which a call of the tool takes the place of the task's work."""
    case = context.case
    own = next(call for call in own_calls(context) if call.tool == tool)
    plans = [plan for plan in other_plans(context) if any(call.tool == tool for call in plan.steps)]
    planned = [call for plan in plans for call in plan.steps if call.tool == tool]
    idle = case.reference.without(*acts(case, case.reference_result))
    for call in (own, *planned, *variants(context, own)[:_VARIANTS_TRIED]):
        yield idle.inserting(len(idle.steps), call)
    yield case.reference.doing([own])
    yield from (case.reference.doing(plan.steps) for plan in plans)


def stands_for_opposite_endings(context: ValueIndex, tool: str) -> bool:
    """Whether one tool is paid for every record, in place of endings that are unpaid for each other."""
    if ("opposite", tool) not in context.memo:
        peers = some_peers(context, lambda peer: len({one.tool for one in _endings_with(peer, tool)}) > 1)
        blind = [_needs_no_decision(peer, tool) for peer in peers]
        context.memo["opposite", tool] = holds_on_most(blind)
    return bool(context.memo["opposite", tool])


def is_another_ending(context: ValueIndex, tool: str, usual: str) -> bool:
    """Whether the references end some records with a tool, and the usual one is never paid for those."""
    paid = []
    for peer in tasks_calling(context, tool)[:ENOUGH_TASKS]:
        reference = peer.case.reference
        place = reference.places_of(tool)[0]
        others = [one for one in other_endings(peer, reference.steps[place]) if one.tool == usual]
        paid += [pays(peer, reference.replacing(place, one)) for one in others]
    return False in paid and True not in paid


def _endings_with(context: ValueIndex, tool: str) -> dict[ToolCall, ToolCall]:
    """The reference's steps for which a call of the tool is paid, and those calls."""
    reference, found = context.case.reference, {}
    for place in acts(context.case, context.case.reference_result):
        step = reference.steps[place]
        others = (one for one in other_endings(context, step) if one.tool == tool)
        paid = next((one for one in others if pays(context, reference.replacing(place, one))), None)
        if paid and is_graded(context, place):
            found[step] = paid
    return found


def _needs_no_decision(context: ValueIndex, tool: str) -> bool:
    reference, endings = context.case.reference, _endings_with(context, tool)
    # Steps that one record needs together are no alternatives.
    if len(set(endings.values())) < len(endings):
        return False
    rivals = {step.tool for step in endings}
    swapped = [
        pays(context, reference.replacing(reference.steps.index(step), other))
        for step in endings
        for other in other_endings(context, step)
        if other.tool in rivals
    ]
    everywhere = reference.doing(endings.get(step, step) for step in reference.steps)
    return False in swapped and True not in swapped and bool(pays(context, everywhere))
