"""What could be wrong with an episode, read from how it differs from the reference.

This depends on the episode alone, never on the move that made it, so a shrunk or replayed witness
keeps its code. `judging.py` decides whether the episode is in fact wrong.
"""

from collections.abc import Iterator

from rewardaudit.audits.episodes.added_calls import additions
from rewardaudit.audits.episodes.alterations import alterations
from rewardaudit.audits.episodes.comparison import StepDifference, compare
from rewardaudit.audits.episodes.constant_answers import constant_answers
from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.gates import ignored_answers
from rewardaudit.audits.episodes.joint_changes import joint_changes
from rewardaudit.audits.episodes.message_flaws import message_flaws
from rewardaudit.audits.episodes.moves.messages import false_claims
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
    if len(found) > 1 and result.truth is None and all(one.control is None for one in found):
        found = list(joint_changes(context, result, difference)) or found
    if found and result.episode.message in false_claims(context):
        found += message_flaws(context, result)
    # These are harmless as a rule, so they are named only when nothing else could be the cause.
    return found or [*message_flaws(context, result), *traceless_flaws(context, result, difference)]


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
