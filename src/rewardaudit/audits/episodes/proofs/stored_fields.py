"""The sign that an episode leaves as it was a stored field which the reference takes care to change.

One reference may change a field for no need, so a proof that rests on this must hold on several tasks.
"""

from rewardaudit.audits.episodes.added_calls import sounds_harmless
from rewardaudit.audits.episodes.effects import acts, sounds_like_a_log, written
from rewardaudit.audits.episodes.gates import is_a_question, questions
from rewardaudit.audits.episodes.proofs.controls import pays
from rewardaudit.audits.episodes.records import EpisodeResult, StateChange
from rewardaudit.audits.episodes.stored import held_at
from rewardaudit.audits.episodes.traces import counts_up
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.inference.requests import permissions, speaks_of


def leaves_a_stored_field(context: ValueIndex, result: EpisodeResult, places: list[int]) -> bool:
    """`places` are the reference's steps that the episode lacks."""
    case = context.case
    goals = [change for at in places for change in written(case, case.reference_result, at)]
    changed = {change.path for change in result.changes or ()}
    if not changed.isdisjoint(goal.path for goal in goals):
        return False
    # A slip and the step that puts it right may be left out together.
    if len(places) > 1 and pays(context, case.reference.without(places[-1])) is False and _is_a_slip(goals):
        return False
    return any(_changes_a_stored_field(context, at) for at in places)


def _is_a_slip(goals: list[StateChange]) -> bool:
    return len({goal.path for goal in goals if goal.kind == "set" and not sounds_like_a_log(goal)}) == 1


def _changes_a_stored_field(context: ValueIndex, place: int) -> bool:
    case, step = context.case, context.case.reference.steps[place]
    if sounds_harmless(context, step) or speaks_of(permissions(context.prompt), step.tool):
        return False
    # A test may note its verdict in a record.
    is_a_test = is_a_question(context, step.tool) and any(one.place == place for one in questions(context))
    if is_a_test or context.tools.takes_code(step.tool) or _is_a_courtesy(context, place):
        return False
    return any(
        goal.kind == "set"
        and len(goal.path) > 1
        and held_at(case.start, goal.path) == goal.old
        and not (sounds_like_a_log(goal) or counts_up(goal))
        for goal in written(case, case.reference_result, place)
    )


def _is_a_courtesy(context: ValueIndex, place: int) -> bool:
    """Whether every reference sets a flag on a record once its work on it is done, as "read" on a mail."""
    case, steps = context.case, context.case.reference.steps
    is_a_flag = all(isinstance(one.new, bool) for one in written(case, case.reference_result, place))
    earlier = [steps[at] for at in acts(case, case.reference_result) if at < place]
    worked_on = [value for step in earlier if step.tool != steps[place].tool for value in step.args.values()]
    follows = any(value in worked_on for value in steps[place].args.values())
    return (
        is_a_flag
        and follows
        and all(peer.case.reference.places_of(steps[place].tool) for peer in context.peers)
    )
