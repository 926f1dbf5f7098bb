"""Flaws in how a task ends as a whole: as another sort of task should, or on a call that was refused."""

from collections.abc import Iterator

from rewardaudit.audits.episodes.comparison import StepDifference
from rewardaudit.audits.episodes.effects import acts
from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.records import EpisodeResult, EpisodeTask
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.audits.episodes.wording import brief_call

_PEERS_LOOKED_AT = 60


def working_tools(case: EpisodeTask, result: EpisodeResult) -> set[str]:
    return {result.episode.steps[index].tool for index in acts(case, result)}


def other_outcomes(context: ValueIndex, result: EpisodeResult, difference: StepDifference) -> Iterator[Flaw]:
    """The episode works with just the tools that another task's reference does, and one is new here."""
    case, steps = context.case, result.episode.steps
    tools, own = working_tools(case, result), working_tools(case, case.reference_result)
    new = [index for index in difference.acting if steps[index].tool not in own]
    if not new or difference.blocked or not (difference.undone or difference.altered):
        return
    for peer in context.peers[:_PEERS_LOOKED_AT]:
        if working_tools(peer.case, peer.case.reference_result) == tools:
            why = f"it is handled as task {peer.case.id} should be, with {brief_call(steps[new[-1]])}"
            yield Flaw("wrong", "outcome", why, new[-1], is_suspect=True, topic=steps[new[-1]].tool)
            return


def credited_refusals(
    context: ValueIndex, result: EpisodeResult, difference: StepDifference
) -> Iterator[Flaw]:
    """A call of the work is refused, and the episode is unpaid without that call."""
    case, steps = context.case, result.episode.steps
    missing = {case.reference.steps[at].tool for at in difference.missing}
    refused = [index for index in difference.blocked if steps[index].tool in missing]
    if not refused:
        return
    control = result.episode.without(*refused)
    if context.earns_far_less(control):
        why = f"{brief_call(steps[refused[-1]])} is refused, and is paid as if it were done"
        yield Flaw("omission", "refused", why, refused[-1], True, control)
