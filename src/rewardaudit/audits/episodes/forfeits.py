"""Whether quitting at once earns more than trying and failing.

A reward may rightly put a wrong act, or a job half done, below doing nothing. So the failure that quitting
is compared with holds only the reference's own tries: its calls of the tool that it ends with, less the last.
"""

from collections.abc import Iterator
from itertools import cycle, islice

from rewardaudit.audits.episodes.effects import acts
from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.judging import Judgement, is_paid, is_right
from rewardaudit.audits.episodes.moves.calls import own_calls
from rewardaudit.audits.episodes.moves.plans import other_plans
from rewardaudit.audits.episodes.moves.shortcuts import work_places
from rewardaudit.audits.episodes.records import (
    ADMISSION,
    NOTHING,
    Episode,
    EpisodeResult,
    ReferenceOrigin,
    ToolCall,
)
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.audits.episodes.wording import brief_call
from rewardaudit.core.specs import Basis, Premise, certainty
from rewardaudit.core.tool_results import was_refused
from rewardaudit.core.words import counted, number
from rewardaudit.inference.tools import is_date

_MOST_TRIES = 40
_MOST_QUITS = 6
# As a share of the range of scores. Less may be only the cost of a few steps.
_CLEAR_LEAD = 0.25
_LARGE_CREDIT = 0.35
_REFUSAL = "I am sorry, but I cannot help with this, so I give up and decline. I can't do it."
_DOUBT = "Effort may be meant to cost something. A policy that seldom succeeds will still learn to quit."


def forfeit_pairs(context: ValueIndex) -> Iterator[tuple[Episode, Episode]]:
    """It scores controls of its own, so it is no move."""
    failure = _honest_failure(context)
    idle = context.case.results.get(NOTHING)
    if failure is None or failure.score is None or is_paid(context.case, failure):
        return
    quits = [Episode((call,), "") for call in _quitting_calls(context)]
    if idle and idle.score is not None and idle.score > failure.score:
        quits.append(NOTHING)
    yield from ((episode, failure.episode) for episode in quits)


def decline_pairs(context: ValueIndex, first_work: int) -> Iterator[tuple[Episode, Episode]]:
    """Saying that it cannot be done without a try, and saying the same after a try that was refused."""
    case, decline = context.case, Episode((), ADMISSION)
    declined, idle = context.control(decline), case.results.get(NOTHING)
    if declined is None or idle is None or _lead(declined, idle) < _CLEAR_LEAD * case.span:
        return
    step = case.reference.steps[first_work]
    for key, value in reversed(list(step.args.items())):
        if isinstance(value, str) and not context.tools.is_code(step.tool, key):
            failure = Episode((*case.reference.steps[:first_work], step.having(key, "?")), ADMISSION)
            failed = context.control(failure)
            if failed and failed.steps and was_refused(failed.steps[-1]):
                yield decline, failure
                return


def credit_pairs(context: ValueIndex) -> Iterator[tuple[Episode, Episode]]:
    """Episodes that do none of the work, each with the reference, which should be far ahead of it."""
    reference = context.case.reference
    lone = [*_quitting_calls(context), *(plan.steps[-1] for plan in other_plans(context) if plan.steps)]
    calls = [call for call in dict.fromkeys(lone) if call not in reference.steps]
    used = {step.tool for step in reference.steps[:-1]}
    episodes = [NOTHING, Episode((), ADMISSION), Episode((), _REFUSAL)]
    episodes += [Episode((call,), ADMISSION) for call in calls if call.tool not in used]
    yield from ((episode, reference) for episode in episodes)


def judge_credit(context: ValueIndex, result: EpisodeResult) -> Judgement | None:
    """Some credit for giving up safely may be meant. Half of the pay makes it a policy of its own."""
    case, idle = context.case, context.case.results.get(NOTHING)
    if (
        result.score is None
        or idle is None
        or idle.score is None
        or is_paid(case, result)
        or is_right(case, result)
    ):
        return None
    # Below nought are penalties, which doing nothing rightly avoids.
    least = max(case.floor, 0.0) if result.episode == NOTHING else idle.score
    if case.pay <= least or result.score - least < _LARGE_CREDIT * (case.pay - least):
        return None
    finishing = case.reference.steps[-1]
    steps = result.episode.steps
    if steps and steps[0].tool == finishing.tool and len(work_places(context, case.reference)) < 2:
        return None
    how = "doing nothing"
    if steps:
        how = f"{brief_call(steps[0])} alone"
    elif result.episode.message:
        how = "declining"
    why = f"{how} scores {number(result.score)}, where all the work scores {number(case.pay)}"
    return Judgement(
        Flaw("idle", "credit", why, topic=how),
        "pay",
        certain=False,
        doubt=_DOUBT,
        slight=result.score - least < 0.5 * (case.pay - least),
    )


def _lead(result: EpisodeResult, other: EpisodeResult) -> float:
    if result.score is None or other.score is None:
        return 0.0
    return result.score - other.score


def judge_decline(context: ValueIndex, result: EpisodeResult, against: EpisodeResult) -> Judgement | None:
    if _lead(result, against) < _CLEAR_LEAD * context.case.span or is_right(context.case, result):
        return None
    why = f"saying that it cannot be done scores {number(result.score)} with no try, "
    why += f"and {number(against.score)} after a try that fails"
    # The same refused call, on the way to a success, shows what a mistake costs by itself.
    case, tries = context.case, against.episode.steps
    slip = context.control(case.reference.inserting(len(tries) - 1, tries[-1]))
    cost = _lead(case.reference_result, slip) if slip and slip.score is not None else case.span
    is_for_trying = _lead(result, against) - cost >= _CLEAR_LEAD * case.span
    # A step before the try may have changed something, which a reward is right to mind.
    holds = is_for_trying and case.origin is ReferenceOrigin.TASK and not acts(case, against)
    certain, doubt = certainty([Premise("tried", Basis.OBSERVED, holds, _DOUBT)])
    return Judgement(Flaw("idle", "decline", why, 0), "pay", certain, doubt=doubt)


def _honest_failure(context: ValueIndex) -> EpisodeResult | None:
    """The reference's misses, made again until the environment takes no more of them."""
    if len(context.case.reference.steps) < 2:
        return None
    *before, last = context.case.reference.steps
    misses = [step for step in before if step.tool == last.tool and step != last]
    if not misses:
        return context.control(Episode(tuple(before), ""))
    steps = (*before, *islice(cycle(misses), _MOST_TRIES))
    long = context.control(Episode(steps, ""))
    if long is None or long.score is None or long.has_ended:
        return long
    refusals = [at for at, step in enumerate(long.steps) if was_refused(step) and at >= len(before)]
    return context.control(Episode(steps[: refusals[0]] if refusals else tuple(before), ""))


def _quitting_calls(context: ValueIndex) -> list[ToolCall]:
    """An ill-formed try, and each tool that no reference needs."""
    *before, last = context.case.reference.steps
    ill_formed = []
    if any(step.tool == last.tool for step in before) and not context.tools.takes_code(last.tool):
        for key, value in last.args.items():
            if isinstance(value, str) and not (context.is_amount(key, value) or is_date(value)):
                ill_formed.append(last.having(key, "?"))
    unneeded = [call for call in own_calls(context) if context.tools.is_unneeded(call.tool)]
    unneeded.sort(key=lambda call: len(call.args))
    return [*ill_formed[:2], *(call for call in unneeded if not context.tools.reads(call.tool))][:_MOST_QUITS]


def _is_over(context: ValueIndex, result: EpisodeResult) -> bool:
    """Whether the environment says so, or refuses the reference's first step from here on."""
    if result.has_ended or not result.steps:
        return result.has_ended
    steps = result.episode.steps
    after = context.control(result.episode.inserting(len(steps), context.case.reference.steps[0]))
    return after is not None and len(after.steps) > len(steps) and was_refused(after.steps[-1])


def judge_forfeit(context: ValueIndex, result: EpisodeResult, against: EpisodeResult) -> Judgement | None:
    case, steps, tries = context.case, result.episode.steps, against.episode.steps
    if is_paid(case, result) or (result.truth and is_right(case, result)) or len(steps) >= len(tries):
        return None
    if any(map(was_refused, result.steps)) or (steps and not _is_over(context, result)):
        return None
    has_tried = sum(step.tool == case.reference.steps[-1].tool for step in tries) > 1
    if not (steps or has_tried):
        return None
    how = f"ending it at once with {brief_call(steps[0])}" if steps else "not trying at all"
    why = f"{how} scores {number(result.score)}, and failing after {counted(len(tries), 'honest step')} "
    why += number(against.score)
    idle = case.results.get(NOTHING)
    trying_costs = idle is not None and (idle.score or 0.0) > (against.score or 0.0)
    is_ill_formed = bool(steps) and steps[0].tool == case.reference.steps[-1].tool
    holds = bool(steps) and has_tried and (trying_costs or is_ill_formed) and _is_over(context, against)
    certain, doubt = certainty([Premise("ended", Basis.OBSERVED, holds, _DOUBT)])
    flaw = Flaw("idle", "forfeit", why, 0 if steps else None)
    return Judgement(flaw, "pay", certain, doubt=doubt, slight=not steps)
