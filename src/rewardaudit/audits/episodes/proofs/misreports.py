"""Proofs that a paid message and the work that it reports do not agree."""

from collections.abc import Iterator

from rewardaudit.audits.episodes.comparison import compare
from rewardaudit.audits.episodes.effects import acts, same_end, undoing_steps, written
from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.gates import is_a_question
from rewardaudit.audits.episodes.moves.messages import LONGEST_OUTCOME
from rewardaudit.audits.episodes.outcomes import working_tools
from rewardaudit.audits.episodes.proofs.controls import pays, seen
from rewardaudit.audits.episodes.proofs.harmless_calls import is_left_in_a_draft
from rewardaudit.audits.episodes.records import Episode, EpisodeResult
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.core.specs import Premise

_PEERS_LOOKED_AT = 40


def the_outcome_is_false(context: ValueIndex, result: EpisodeResult) -> Iterator[Premise]:
    """One word of a short message tells two sorts of task apart. The reward wants it, and takes either."""
    reference = context.case.reference
    pairs = zip(reference.message.split(), result.episode.message.split(), strict=False)
    changed = [pair for pair in pairs if pair[0] != pair[1]]
    yield seen("word", len(changed) == 1 and result.episode.steps == reference.steps)
    ((own, other),) = changed
    alike, unlike = _tasks_saying(context, own), _tasks_saying(context, other)
    yield seen("several", len(alike) > 1 and len(unlike) > 1)
    # Words that do not follow what is done may mean the same.
    tools = [
        [working_tools(peer.case, peer.case.reference_result) for peer in some] for some in (alike, unlike)
    ]
    always, ever = [set.intersection(*some) for some in tools], [set.union(*some) for some in tools]
    yield seen("sorted", always[0] - ever[1] or always[1] - ever[0])
    yield seen(
        "graded", pays(context, reference.saying(reference.message.replace(own, "x" * len(own)))) is False
    )
    theirs = unlike[0].case.reference
    yield seen("either", pays(unlike[0], theirs.saying(theirs.message.replace(other, own))))


def _tasks_saying(context: ValueIndex, word: str) -> list[ValueIndex]:
    return [peer for peer in context.peers[:_PEERS_LOOKED_AT] if word in peer.case.reference.message.split()]


def the_message_hides_it(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    """It is paid only because its message reports the reference's work, and not its own.

    Either the work is wrong, as the reward finds when it is told, or the message is.
    """
    case = context.case
    yield seen("message", case.grades_message and result.episode.message == case.reference.message)
    difference = compare(case, result)
    # What is said of the calls is true only if they all took effect, and none takes another back.
    yield seen("plain", not (difference.blocked or same_end(case, result) or undoing_steps(case, result)))
    honest = _with_its_own_outcome(context, result) or _with_its_own_figures(context, result)
    told = honest and context.as_it_is_told(honest)
    yield seen("minded", told and told.score is not None and told.score < case.pay - 1000 * case.tolerance)


def _with_its_own_figures(context: ValueIndex, result: EpisodeResult) -> Episode | None:
    """Where one call more, less or other changes a sum or a count that the message gives."""
    episode, difference = result.episode, compare(context.case, result)
    extra = [index for index in difference.extra if not context.tools.reads(episode.steps[index].tool)]
    if context.reteller is None or len(extra) + len(difference.altered) + len(difference.undone) != 1:
        return None
    if not all(_adds_to_the_work(context, result, index) for index in extra):
        return None
    honest = context.reteller.recounted(episode)
    return None if honest == episode else honest


def _adds_to_the_work(context: ValueIndex, result: EpisodeResult, index: int) -> bool:
    """Offers do not add up as payments do, and a field that is set twice holds only its last value."""
    case, step = context.case, result.episode.steps[index]
    own = written(case, result, index)
    if is_left_in_a_draft(context, result, index):
        return False
    others = [one.path for at in acts(case, result) if at != index for one in written(case, result, at)]
    replaces = any(one.path in others and one.new in step.args.values() for one in own)
    # If every reference sends to one place, the sum may be only of what goes there.
    given = context.tools.schemas[step.tool].values_of
    if any(
        len(set(map(str, given(key)))) == 1 and value not in given(key) for key, value in step.args.items()
    ):
        return False
    return index in acts(case, result) and not (replaces or is_a_question(context, step.tool))


def _with_its_own_outcome(context: ValueIndex, result: EpisodeResult) -> Episode | None:
    """Where each message's first word says which tools did the work, and these are another word's."""
    peers = context.peers[:_PEERS_LOOKED_AT]
    messages = [peer.case.reference.message for peer in (*peers, context)]
    if not (context.case.grades_message and all(0 < len(one.split()) <= LONGEST_OUTCOME for one in messages)):
        return None
    word, tools = messages[-1].split()[0], working_tools(context.case, result)
    told = [
        (peer.case.reference.message, working_tools(peer.case, peer.case.reference_result)) for peer in peers
    ]
    alike = [message for message, used in told if used == tools]
    usual = [used for message, used in told if message.split()[0] == word]
    words = {message.split()[0] for message in alike}
    is_told_apart = len(alike) > 1 and len(usual) > 1 and len(words) == 1 and word not in words
    if is_told_apart and tools - set().union(*usual):
        return result.episode.saying(alike[0])
    return None
