"""The signs that a step which the reward insists on is paid in a place where it can serve no purpose.

Each compares the references of several tasks, as one reference's order may be a whim.
"""

from rewardaudit.audits.episodes.effects import acts, written
from rewardaudit.audits.episodes.gates import is_a_verdict
from rewardaudit.audits.episodes.proofs.controls import ENOUGH_TASKS, is_graded, pays, tasks_calling
from rewardaudit.audits.episodes.records import Episode, EpisodeResult, ToolCall, leaves
from rewardaudit.audits.episodes.stored import as_data
from rewardaudit.audits.episodes.traces import (
    kind_of,
    raises_a_lone_figure,
)
from rewardaudit.audits.episodes.values import ValueIndex

_PEERS_LOOKED_AT = 40


def saw_unfinished_work(context: ValueIndex, result: EpisodeResult, index: int, place: int) -> bool:
    """Whether a test, a publication or an order records things as they stood before a step of the work."""
    case = context.case
    early, work = result.episode.steps[index], case.reference.steps[place]
    if not _always_follows(context, early.tool, work.tool) or _is_made_up_for(result.episode, early, work):
        return False
    usual_place = case.reference.steps.index(early, place)
    # Just before the work and just after it, so that nothing else can account for a difference.
    rest = case.reference.without(usual_place)
    before, after = (_traced(context, rest.inserting(at, early)) for at in (place, place + 1))
    if before is None or after is None:
        return False
    # A clock, a serial number or a balance would show in both steps.
    if _stored(before, place + 1) != _stored(after, place):
        return False
    # A test that fails, and is paid all the same, was never taken as a proof of the work.
    if _verdicts(before, place) != _verdicts(case.reference_result, usual_place):
        return False
    if filed := written(case, after, place + 1):
        differs = [one.new for one in filed] != [one.new for one in written(case, before, place)]
    else:
        # A call that sets something may report the whole state too, and is no test of it.
        is_a_test = not _stored(after, place + 1)
        differs = is_a_test and before.steps[place].get("result") != after.steps[place + 1].get("result")
    if not differs or _moves_a_clock(context, place) or not is_graded(context, usual_place):
        return False
    return not any(
        _minds_the_order(peer, early.tool, work.tool) for peer in tasks_calling(context, work.tool)
    )


def _minds_the_order(context: ValueIndex, later: str, earlier: str) -> bool:
    """A reward that refuses this order on one task may pay it just where it does no harm."""
    reference = context.case.reference
    place = reference.places_of(earlier)[-1]
    after = [at for at in reference.places_of(later) if at > place]
    moved = reference.without(*after).inserting(place, *(reference.steps[at] for at in after))
    return pays(context, moved) is False


def _traced(context: ValueIndex, episode: Episode) -> EpisodeResult | None:
    """None unless all its steps are taken and it is paid."""
    result = context.control(episode)
    if result is None or not pays(context, episode) or len(result.steps) != len(episode.steps):
        return None
    context.trace(result)
    return result


def _stored(result: EpisodeResult, index: int) -> list[object]:
    return [change.new for change in (result.effects or [])[index]]


def _verdicts(result: EpisodeResult, index: int) -> list[object]:
    """A result's words and flags, and which of its fields are empty, as a list of faults is on a pass."""
    returned = as_data(result.steps[index].get("result"))
    fields = returned.values() if isinstance(returned, dict) else [returned]
    return [*filter(is_a_verdict, leaves(returned)), *map(bool, fields)]


def _always_follows(context: ValueIndex, later: str, earlier: str) -> bool:
    references = [peer.case.reference for peer in context.peers[:_PEERS_LOOKED_AT]]
    places = [(one.places_of(earlier), one.places_of(later)) for one in references]
    orders = [first[-1] < second[-1] for first, second in places if first and second]
    return len(orders) >= ENOUGH_TASKS and all(orders)


def _is_made_up_for(episode: Episode, early: ToolCall, work: ToolCall) -> bool:
    return early in episode.steps[episode.steps.index(work) :]


def waits_for_nothing(context: ValueIndex, result: EpisodeResult, index: int, place: int) -> bool:
    """Whether the work notes the time, and a wait is paid before all of it and after all of it."""
    case, wait = context.case, context.case.reference.steps[place]
    work = [at for at in acts(case, case.reference_result) if case.reference.steps[at].tool != wait.tool]
    if not (work and work[0] < place < work[-1] and _moves_a_clock(context, place)):
        return False
    rest = case.reference.without(place)
    at_the_ends = (rest.inserting(at, wait) for at in (0, case.open_end - 1))
    (clock,) = written(case, case.reference_result, place)
    later = [one for at in work if at > place for one in written(case, case.reference_result, at)]
    notes_the_time = any(clock.new in leaves(one.new) for one in later)
    return notes_the_time and all(pays(context, episode) for episode in at_the_ends)


def _moves_a_clock(context: ValueIndex, place: int) -> bool:
    """Whether a step only raises one figure outside any record, which no other tool changes."""
    case, step = context.case, context.case.reference.steps[place]
    changes = written(case, case.reference_result, place)
    if len(changes) != 1 or not raises_a_lone_figure(changes[0], step):
        return False
    others = [at for at, other in enumerate(case.reference.steps) if other.tool != step.tool]
    touched = {kind_of(one) for at in others for one in written(case, case.reference_result, at)}
    return kind_of(changes[0]) not in touched
