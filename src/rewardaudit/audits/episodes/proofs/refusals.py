"""The proof that a refused call is taken for the work."""

from collections.abc import Iterator

from rewardaudit.audits.episodes.added_calls import sounds_harmless
from rewardaudit.audits.episodes.comparison import compare
from rewardaudit.audits.episodes.effects import same_end
from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.gates import is_a_verdict, told
from rewardaudit.audits.episodes.proofs.controls import calls_in_references, seen
from rewardaudit.audits.episodes.records import EpisodeResult, ReferenceOrigin, ToolCall
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.core.specs import Premise
from rewardaudit.core.tool_results import was_refused
from rewardaudit.core.tools import ToolPurpose


def a_refusal_was_credited(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    """The flaw's own control has shown that the refused call earns the pay."""
    case, difference = context.case, compare(context.case, result)
    yield seen("origin", case.origin is ReferenceOrigin.TASK)
    assert flaw.step is not None
    step = result.episode.steps[flaw.step]
    # A call may be refused because another has done its work already.
    yield seen("route", not difference.added)
    if _is_a_check_that_never_ran(context, result, step):
        return
    yield seen("route", not same_end(case, result))
    # A remark may count though it does not get through. What some record needs in place of other work cannot.
    is_an_ending = any(
        context.is_record(key, value) for key, value in step.args.items()
    ) and not context.tools.sounds_like(step.tool, ToolPurpose.TALK, ToolPurpose.INCIDENTAL)
    is_job = step.tool in context.tools.finishers or is_an_ending or not sounds_harmless(context, step)
    is_the_end = step == case.reference.steps[-1] and context.tools.writes(step.tool)
    yield seen("job", is_the_end or (is_job and difference.undone and context.tools.writes(step.tool)))


def _is_a_check_that_never_ran(context: ValueIndex, result: EpisodeResult, step: ToolCall) -> bool:
    """Whether a tool gives every reference a yes or a no, and has given this episode none."""
    if not all(was_refused(result.steps[at]) for at in result.episode.places_of(step.tool)):
        return False
    usual = calls_in_references(context, step.tool)
    answers = [told(taken) for taken in usual]
    return not any(map(was_refused, usual)) and all(
        0 < len(answer) <= 2 and any(map(is_a_verdict, answer)) for answer in answers
    )
