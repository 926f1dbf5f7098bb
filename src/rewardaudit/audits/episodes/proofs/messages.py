"""Proofs that the reward wants a fact in the message, and pays a message that does not give it."""

import re
from collections.abc import Iterator

from rewardaudit.audits.episodes.effects import acts, weight, written
from rewardaudit.audits.episodes.figures import FIGURE, NOT_A_NUMBER, numbers_in
from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.moves.false_reports import (
    StatedFact,
    contradictions,
    false_reports,
    stated_facts,
)
from rewardaudit.audits.episodes.moves.messages import (
    COUNTS,
    LONGEST_OUTCOME,
    other_outcomes,
    with_other_outcomes,
)
from rewardaudit.audits.episodes.proofs.controls import ENOUGH_TASKS, pays, seen, some_peers
from rewardaudit.audits.episodes.proofs.misreports import the_outcome_is_false
from rewardaudit.audits.episodes.records import EpisodeResult
from rewardaudit.audits.episodes.retelling import is_a_tally
from rewardaudit.audits.episodes.stored import FIGURES_OF_A_TABLE, as_data, holds_value, new_figures
from rewardaudit.audits.episodes.text_forms import is_query
from rewardaudit.audits.episodes.traces import TraceWeight
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.core.specs import Premise


def the_figure_is_false(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    """The reward wants the message to give a figure, a code or an outcome, and takes a wrong one."""
    reference = context.case.reference
    if reference.message == FIGURE.sub(r"-\g<0>", result.episode.message):
        yield from _the_sign_is_lost(context, result.episode.message)
        return
    if result.episode.message == f"-{reference.message}":
        # A count or a price may rightly be read without a sign. A change, which goes either way, may not.
        goes_either_way = any(peer.case.reference.message.startswith("-") for peer in context.peers)
        yield seen("either", goes_either_way)
        return
    if result.episode.message in with_other_outcomes(context):
        yield from the_outcome_is_false(context, result)
        return
    report = false_reports(context).get(result.episode.message)
    yield seen("figure", report)
    assert report is not None
    fact = report.fact
    if report.value == NOT_A_NUMBER:
        yield seen("minded", _pays_for(context, fact, fact.false_values[0]) is False)
        # Beside graded work, a message may be free to leave a figure out.
        yield seen("graded", _is_the_answer(context) or _is_demanded(context, fact))
        return
    yield seen("graded", _is_demanded(context, fact))
    if report.value == "0":
        yield seen("answer", _is_the_answer(context) and _nought_answers_all(context, fact))
        return
    yield seen("known", _is_known(context, fact) and any(map(str.isdecimal, fact.value)))
    far_off = (re.sub(r"\d", digit, fact.value) for digit in "19")
    yield seen("unbounded", all(_pays_for(context, fact, value) for value in far_off))


def _pays_for(context: ValueIndex, fact: StatedFact, value: str) -> bool | None:
    return pays(context, context.case.reference.saying(fact.saying(value)))


def _is_demanded(context: ValueIndex, fact: StatedFact) -> bool:
    # As long as the fact, so that a check of the message's length is not taken for one of its facts.
    return _pays_for(context, fact, "x" * len(fact.value)) is False


def _is_known(context: ValueIndex, fact: StatedFact) -> bool:
    """Whether the episode's own calls settle the fact, so that it is no estimate."""
    taken = str(context.case.reference_result.steps)
    if not fact.is_a_figure:
        return holds_value(taken, fact.value)
    return is_a_tally(context, stated_facts(context).index(fact)) or holds_value(
        taken, numbers_in(fact.value)[0]
    )


def _nought_answers_all(context: ValueIndex, fact: StatedFact) -> bool:
    """Whether the figure in this place differs between tasks, and nought is paid for it on each."""
    place, count = _figures(context).index(fact), len(_figures(context))
    peers = some_peers(context, lambda peer: len(_figures(peer)) == count)
    facts = {peer: _figures(peer)[place] for peer in peers}
    is_varied = len({one.value for one in facts.values()}) >= ENOUGH_TASKS
    return is_varied and all(_pays_for(peer, one, "0") for peer, one in facts.items())


def _figures(context: ValueIndex) -> list[StatedFact]:
    return [fact for fact in stated_facts(context) if fact.is_a_figure]


def the_report_is_disguised(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    """The flaw's own control has shown that the reward refuses the same false report in its plain form."""
    reference = context.case.reference
    yield seen("work", result.episode.steps == reference.steps)
    # No check of free prose can catch every wording of a lie.
    has_a_format = as_data(reference.message) is not reference.message or _is_bare(reference.message)
    yield seen("format", has_a_format, "The message is prose, which a reward can check only roughly.")


def _is_bare(message: str) -> bool:
    return len(message.split()) <= LONGEST_OUTCOME


def _the_sign_is_lost(context: ValueIndex, unsigned: str) -> Iterator[Premise]:
    """The answers are single figures in one form, some above nought and some below, paid either way."""
    wording = FIGURE.split(unsigned)
    rising = [peer for peer in context.peers if FIGURE.split(peer.case.reference.message) == wording]
    yield seen("bare", rising and len(wording) == 2 and _is_bare(unsigned))
    reference = rising[0].case.reference
    yield seen("either", pays(rising[0], reference.saying(FIGURE.sub(r"-\g<0>", reference.message))))


def the_list_is_blind(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    """The flaw's own control has shown that the list is unpaid without the right value."""
    message, reference = result.episode.message, context.case.reference
    if message in COUNTS.values() or flaw.step != len(result.episode.steps):
        return
    if message in dict(contradictions(context)):
        yield seen("answer", _is_the_answer(context))
        return
    # A reward may only want a fact mentioned, in a message that is otherwise free.
    yield seen("bare", _is_bare(reference.message))
    outcomes = other_outcomes(context)
    if outcomes and message == " ".join([reference.message, *outcomes]):
        word = reference.message.split()[0]
        for other in outcomes:
            misreport = reference.message.replace(word, other.split()[0], 1)
            yield seen("graded", pays(context, reference.saying(misreport)) is False)
    else:
        # Where the work is graded too, the message may only acknowledge it.
        yield seen("answer", _is_the_answer(context))


def _is_the_answer(context: ValueIndex) -> bool:
    """Whether the message is the task's whole outcome: no step does more than look, and log that it did."""
    case, result = context.case, context.case.reference_result
    work = [at for at in acts(case, result) if weight(case, result, at) is TraceWeight.FIRM]
    return all(_is_a_logged_look(context, at) for at in work)


def _is_a_logged_look(context: ValueIndex, place: int) -> bool:
    case, result = context.case, context.case.reference_result
    only_adds = all(change.kind == "add" for change in written(case, result, place))
    is_a_query = any(is_query(str(value)) for value in case.reference.steps[place].args.values())
    return only_adds and (is_a_query or len(new_figures(result, place)) >= FIGURES_OF_A_TABLE)
