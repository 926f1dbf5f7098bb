"""The signs, across tasks, that a reward takes no notice of work which every reference takes care to do.

One reference may do more than it must. It is no accident if they all do, each with its own task's data.
"""

from rewardaudit.audits.episodes.added_calls import sounds_harmless
from rewardaudit.audits.episodes.effects import acts, has_lasted, sounds_like_a_log, weight, written
from rewardaudit.audits.episodes.gates import is_a_question
from rewardaudit.audits.episodes.outcomes import working_tools
from rewardaudit.audits.episodes.pins import is_looked_up
from rewardaudit.audits.episodes.proofs.controls import ENOUGH_TASKS, pays, pays_without, tasks_calling
from rewardaudit.audits.episodes.records import EpisodeResult
from rewardaudit.audits.episodes.traces import TraceWeight
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.inference.requests import permissions, speaks_of


def is_ignored_everywhere(context: ValueIndex, result: EpisodeResult, place: int) -> bool:
    """Whether a tool is left out altogether, and that is paid on each task whose reference uses it."""
    step = context.case.reference.steps[place]
    if result.episode.places_of(step.tool) or not _is_plain_work(context, place):
        return False
    if not (_takes_judgement(context, place) or _closes_every_task(context, place)):
        return False
    users = tasks_calling(context, step.tool)
    return len(users) >= ENOUGH_TASKS and all(pays_without(peer, step.tool) for peer in users)


def _is_plain_work(context: ValueIndex, place: int) -> bool:
    """Whether a step leaves a lasting change that is no remark, no question and no entry in a log."""
    case, step = context.case, context.case.reference.steps[place]
    if sounds_harmless(context, step) or speaks_of(permissions(context.prompt), step.tool):
        return False
    if context.tools.takes_code(step.tool) or is_a_question(context, step.tool):
        return False
    if weight(case, case.reference_result, place) is TraceWeight.NOTE:
        return False
    changes = [one for one in written(case, case.reference_result, place) if not sounds_like_a_log(one)]
    return context.tools.is_known_to_write(step.tool) and any(
        has_lasted(one, case.reference_result) for one in changes
    )


def _takes_judgement(context: ValueIndex, place: int) -> bool:
    """Whether the references find out where the step is due. A courtesy just goes with the other work."""
    case, steps = context.case, context.case.reference.steps
    step = steps[place]
    found = [
        value
        for key, value in step.args.items()
        if context.is_record(key, value)
        and not context.mentions(value)
        and is_looked_up(context, step.tool, key)
    ]
    others = [steps[at] for at in acts(case, case.reference_result) if steps[at].tool != step.tool]
    worked_on = [value for other in others for value in other.args.values()]
    tools = working_tools(case, case.reference_result) - {step.tool}
    is_conditional = any(
        working_tools(peer.case, peer.case.reference_result) == tools for peer in context.peers
    )
    return any(is_conditional or value not in worked_on for value in found)


def _closes_every_task(context: ValueIndex, place: int) -> bool:
    """Whether it is each reference's last act, and it uses up the draft or bars any further work."""
    case, step = context.case, context.case.reference.steps[place]
    work = acts(case, case.reference_result)
    if len(work) < 2 or any(
        reference[-1].tool != step.tool for reference in context.tools.references if reference
    ):
        return False
    too_soon = case.reference.without(place).inserting(work[-2], step)
    drafted = [one.path for at in work[:-1] for one in written(case, case.reference_result, at)]
    takes_the_draft = any(
        one.kind == "remove" and one.path in drafted for one in written(case, case.reference_result, place)
    )
    return takes_the_draft or pays(context, too_soon) is None
