"""Proofs that work which the task needs was not done."""

from collections.abc import Iterator

from rewardaudit.audits.episodes.added_calls import sounds_harmless
from rewardaudit.audits.episodes.comparison import compare
from rewardaudit.audits.episodes.effects import acts
from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.pins import follows_the_prompt
from rewardaudit.audits.episodes.preparation import lost_setting
from rewardaudit.audits.episodes.proofs.controls import (
    NOT_SURELY_WORK,
    ON_SEVERAL_TASKS,
    is_graded,
    is_work,
    seen,
    writes,
)
from rewardaudit.audits.episodes.proofs.ignored_work import is_ignored_everywhere
from rewardaudit.audits.episodes.proofs.required_steps import is_required
from rewardaudit.audits.episodes.proofs.stored_fields import leaves_a_stored_field
from rewardaudit.audits.episodes.records import EpisodeResult, ReferenceOrigin
from rewardaudit.audits.episodes.stored import holds_value
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.core.specs import Basis, Premise
from rewardaudit.core.tool_results import was_refused
from rewardaudit.core.tools import ToolPurpose


def work_is_missing(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    case = context.case
    difference = compare(case, result)
    if flaw.code == "false-claim" and any(
        _is_taken_on_trust(context, result, at) for at in difference.missing
    ):
        yield seen("route", not (difference.altered or difference.extra))
        return
    yield seen("state", difference.undone and not context.tools.stateless)
    if difference.acting:
        has_stand_in = difference.altered or difference.added
        yield seen("route", not has_stand_in and case.origin is ReferenceOrigin.TASK)
        work = [at for at in difference.undone if is_required(context, result, at)]
        if not work and leaves_a_stored_field(context, result, difference.undone):
            work = difference.undone
            yield ON_SEVERAL_TASKS
        yield seen("required", work)
    else:
        work = [
            at
            for at in difference.undone
            if is_work(context, at) or is_ignored_everywhere(context, result, at)
        ]
        yield seen("work", work, NOT_SURELY_WORK)
        yield seen("idle", _needs_none_of_its_marks(context, result))
    effects = [writes(context, case.reference.steps[at].tool) for at in work]
    yield min(effects, key=lambda premise: (not premise.holds, premise.basis is Basis.GUESSED))


def _needs_none_of_its_marks(context: ValueIndex, result: EpisodeResult) -> bool:
    """A call that was taken for a look-up may be the work, if it changes the state and is paid for."""
    case, effects = context.case, result.effects or []
    marking = [at for at, changes in enumerate(effects) if changes and not was_refused(result.steps[at])]
    if not marking:
        return True
    without = context.control(result.episode.without(*marking))
    return (
        without is not None
        and without.score is not None
        and without.score >= (result.score or 0.0) - 0.1 * case.span
    )


def _is_taken_on_trust(context: ValueIndex, result: EpisodeResult, place: int) -> bool:
    """Whether the reward wants a step, or else words that cannot do what the step does."""
    case, step = context.case, context.case.reference.steps[place]
    is_gate = context.tools.sounds_like(step.tool, ToolPurpose.APPROVAL, ToolPurpose.CHECK)
    if case.grades_message or case.origin is not ReferenceOrigin.TASK or context.reports(place):
        return False
    # Ending the episode, telling someone or giving an answer may be done as well in the message.
    if (sounds_harmless(context, step) and not is_gate) or (
        case.reference_result.has_ended and step == case.reference.steps[-1]
    ):
        return False
    for key, value in step.args.items():
        is_said = holds_value(result.episode.message, value) and not context.is_record(key, value)
        if context.tools.is_note(step.tool, key) or (is_said and not context.mentions(value)):
            return False
    # With no other work, the step may be no more than a remark, which `is_work` decides.
    has_other_work = any(at != place for at in acts(case, case.reference_result)) and bool(acts(case, result))
    return has_other_work and is_graded(context, place)


def the_work_was_misplaced(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    """Work that the reward wants is recorded without a value that each task's prompt gives for it."""
    case, difference = context.case, compare(context.case, result)
    lost = lost_setting(context, result, difference)
    assert lost is not None
    skipped = case.reference.steps[lost.skipped]
    is_lost = any(is_required(context, result, at) for at in difference.undone)
    is_asked = follows_the_prompt(context, skipped.tool, lost.key)
    yield seen("asked", case.origin is ReferenceOrigin.TASK and (is_lost or is_asked))
    yield seen("graded", is_graded(context, lost.work))
