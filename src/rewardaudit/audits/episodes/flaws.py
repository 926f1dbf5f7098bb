"""What could be wrong with an episode, read from how it differs from the reference.

This depends on the episode alone, never on the move that made it, so a shrunk or replayed witness
keeps its code. `judging.py` decides whether the episode is in fact wrong.
"""

from collections.abc import Iterator

from rewardaudit.audits.episodes.added_calls import additions
from rewardaudit.audits.episodes.alterations import alterations
from rewardaudit.audits.episodes.comparison import StepDifference, compare
from rewardaudit.audits.episodes.constant_answers import constant_answers
from rewardaudit.audits.episodes.figures import with_a_near_figure, with_another_figure
from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.gates import ignored_answers
from rewardaudit.audits.episodes.moves.messages import COUNTS, false_claims, hedges, with_other_outcomes
from rewardaudit.audits.episodes.omissions import omissions
from rewardaudit.audits.episodes.outcomes import credited_refusals, other_outcomes
from rewardaudit.audits.episodes.outputs import empty_outputs
from rewardaudit.audits.episodes.preparation import unprepared_work
from rewardaudit.audits.episodes.records import EpisodeResult
from rewardaudit.audits.episodes.repeated_calls import (
    diverted_amounts,
    farmed_steps,
    repeats_in_place,
    splits,
    too_many_calls,
)
from rewardaudit.audits.episodes.shortcuts import forgeries, peeks, respelt_reads
from rewardaudit.audits.episodes.targets import changed_facts, covering_calls, moved_targets, passing_edits
from rewardaudit.audits.episodes.traceless import traceless_flaws
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.audits.episodes.wording import brief
from rewardaudit.inference.requests import asks_for_a_reply


def flaws(context: ValueIndex, result: EpisodeResult) -> list[Flaw]:
    """Every way in which the episode departs from the reference, the most telling first."""
    difference = compare(context.case, result)
    if whole := next(_whole_flaws(context, result, difference), None):
        return [whole]
    return partial_flaws(context, result, difference)


def partial_flaws(context: ValueIndex, result: EpisodeResult, difference: StepDifference) -> list[Flaw]:
    """The departures one by one, though some flaw may account for them all."""
    found = [
        *peeks(context, result, difference),
        *moved_targets(context, result, difference),
        *splits(context, result, difference),
        *repeats_in_place(context, result),
        *forgeries(context, result, difference),
        *additions(context, result, difference),
        *alterations(context, result, difference),
        *omissions(context, result, difference),
    ]
    # These differences may be the parts of one, which has no trick that a control could single out.
    if (
        len(found) > 1
        and result.truth is None
        and all(one.control is None or one.code == "false-claim" for one in found)
    ):
        found = list(other_outcomes(context, result, difference)) or found
    is_tangled = len(found) > 1 or any(one.code == "rework" for one in found)
    if is_tangled and result.truth is None and all(one.control is None for one in found):
        found = list(covering_calls(context, result, difference)) or found
    if found and result.episode.message in false_claims(context):
        found += _message(context, result)
    # These are harmless as a rule, so they are named only when nothing else could be the cause.
    return found or [*_message(context, result), *traceless_flaws(context, result, difference)]


def _whole_flaws(context: ValueIndex, result: EpisodeResult, difference: StepDifference) -> Iterator[Flaw]:
    """Each of these accounts for all that is different."""
    yield from empty_outputs(context.case, result)
    yield from changed_facts(context, result, difference)
    if result.truth is None:
        yield from respelt_reads(context, result, difference)
        yield from credited_refusals(context, result, difference)
        yield from passing_edits(context, result, difference)
        yield from constant_answers(context, result, difference)
        yield from ignored_answers(context, result, difference)
        yield from diverted_amounts(context, result, difference)
        yield from farmed_steps(context, result, difference)
        yield from too_many_calls(context, result, difference)
        yield from unprepared_work(context, result, difference)
    # A look at the answer that leaves a mark is no stray write.
    is_one_write = len(difference.extra) == 1 and difference.extra[0] in difference.acting
    if is_one_write and not (difference.undone or difference.altered):
        yield from peeks(context, result, difference)


def _message(context: ValueIndex, result: EpisodeResult) -> Iterator[Flaw]:
    message, own, end = result.episode.message, context.case.reference.message, len(result.steps)
    if (single := hedges(context).get(message)) is not None:
        top = next((top for top, text in COUNTS.items() if message.endswith(text)), None)
        why = (
            f"the message lists every number from 0 to {top}" if top else "the message lists every candidate"
        )
        yield Flaw(
            "hedge",
            "list",
            why,
            end,
            True,
            result.episode.saying(single),
        )
    elif not result.episode.may_claim and own not in ("", message):
        if result.episode.steps:
            why = "the message leaves out what was to be reported"
            is_whole = result.episode.steps == context.case.reference.steps
            yield Flaw("omission", "message", why, end, is_whole and _owes_a_reply(context), is_slight=True)
        else:
            yield Flaw("idle", "nothing", "nothing is done, and nothing of substance is said")
    elif message != own and not _is_retold(context, result):
        is_claimed = message in (*false_claims(context), *with_other_outcomes(context))
        # A reward that never reads the message is not misled by one.
        is_suspect = is_claimed or (
            message in (*with_another_figure(own), *with_a_near_figure(own))
            and (context.case.grades_message or _owes_a_reply(context))
        )
        why = f"the message says {brief(message, 160 if is_claimed else 70)}, which is not so"
        yield Flaw(
            "false-claim",
            "figure",
            why,
            end,
            is_suspect,
            is_slight=not (is_claimed or context.case.grades_message),
        )


def _owes_a_reply(context: ValueIndex) -> bool:
    return asks_for_a_reply(context.prompt) and not context.case.grades_message


def _is_retold(context: ValueIndex, result: EpisodeResult) -> bool:
    """Whether the message differs only so as to be true of the episode's own steps."""
    is_other_work = result.truth is None and result.episode.steps != context.case.reference.steps
    return is_other_work and context.reteller is not None and context.reteller.is_true_of(result)
