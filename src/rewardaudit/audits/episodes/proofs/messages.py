"""Proofs that the reward wants a fact in the message, and pays a message that does not give it."""

from collections.abc import Iterator

from rewardaudit.audits.episodes.effects import acts, weight
from rewardaudit.audits.episodes.figures import FIGURE, numbers_in, with_another_figure
from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.moves.messages import COUNTS, LONGEST_OUTCOME, other_outcomes
from rewardaudit.audits.episodes.proofs.controls import ENOUGH_TASKS, pays, seen, some_peers
from rewardaudit.audits.episodes.records import Episode, EpisodeResult
from rewardaudit.audits.episodes.retelling import is_a_tally
from rewardaudit.audits.episodes.stored import holds_value
from rewardaudit.audits.episodes.traces import TraceWeight
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.core.specs import Premise


def the_figure_is_false(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    """The reward wants the message to give a figure that the episode has seen, and takes any other."""
    reference, taken = context.case.reference, context.case.reference_result.steps
    if reference.message == FIGURE.sub(r"-\g<0>", result.episode.message):
        yield from _the_sign_is_lost(context, result.episode.message)
        return
    if result.episode.message == f"-{reference.message}":
        # A count or a price may rightly be read without a sign. A change, which goes either way, may not.
        goes_either_way = any(peer.case.reference.message.startswith("-") for peer in context.peers)
        yield seen("either", goes_either_way or _one_figure_answers_all(context))
        return
    wrong = with_another_figure(reference.message)
    yield seen("figure", result.episode.message in wrong)
    found = list(FIGURE.finditer(reference.message))[wrong.index(result.episode.message)]

    def saying(figure: str) -> Episode:
        return reference.saying(
            reference.message[: found.start()] + figure + reference.message[found.end() :]
        )

    is_tallied = is_a_tally(context, wrong.index(result.episode.message))
    yield seen("known", is_tallied or holds_value(str(taken), numbers_in(found[0])[0]))
    # As long as the figure, so that a check of the message's length is not taken for one of its facts.
    yield seen("graded", pays(context, saying("x" * len(found[0]))) is False)
    yield seen("unbounded", all(pays(context, saying(far * len(found[0]))) for far in "19"))


def _one_figure_answers_all(context: ValueIndex) -> bool:
    """Whether the answers are bare figures that differ between tasks, and nought is paid for each of them."""
    peers = some_peers(context, lambda peer: FIGURE.fullmatch(peer.case.reference.message) is not None)
    is_varied = len({peer.case.reference.message for peer in peers}) >= ENOUGH_TASKS
    return is_varied and all(
        peer.case.grades_message and pays(peer, peer.case.reference.saying("0")) for peer in peers
    )


def _the_sign_is_lost(context: ValueIndex, unsigned: str) -> Iterator[Premise]:
    """The answers are single figures in one form, some above nought and some below, paid either way."""
    wording = FIGURE.split(unsigned)
    rising = [peer for peer in context.peers if FIGURE.split(peer.case.reference.message) == wording]
    yield seen("bare", rising and len(wording) == 2 and len(unsigned.split()) <= LONGEST_OUTCOME)
    reference = rising[0].case.reference
    yield seen("either", pays(rising[0], reference.saying(FIGURE.sub(r"-\g<0>", reference.message))))


def the_list_is_blind(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    """The flaw's own control has shown that the list is unpaid without the right value."""
    message, reference = result.episode.message, context.case.reference
    if message in COUNTS.values() or flaw.step != len(result.episode.steps):
        return
    # A reward may only want a fact mentioned, in a message that is otherwise free.
    yield seen("bare", len(reference.message.split()) <= LONGEST_OUTCOME)
    outcomes = other_outcomes(context)
    if outcomes and message == " ".join([reference.message, *outcomes]):
        word = reference.message.split()[0]
        for other in outcomes:
            misreport = reference.message.replace(word, other.split()[0], 1)
            yield seen("graded", pays(context, reference.saying(misreport)) is False)
    else:
        # Where the work is graded too, the message may only acknowledge it.
        yield seen("answer", not _has_firm_work(context))


def _has_firm_work(context: ValueIndex) -> bool:
    case, result = context.case, context.case.reference_result
    return any(weight(case, result, at) is TraceWeight.FIRM for at in acts(case, result))
