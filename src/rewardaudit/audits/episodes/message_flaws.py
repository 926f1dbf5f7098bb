"""Flaws in the final message: it hedges, says nothing, or says what is not so."""

from collections.abc import Iterator

from rewardaudit.audits.episodes.figures import with_a_near_figure, with_another_figure
from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.moves.false_reports import disguised_reports, false_reports
from rewardaudit.audits.episodes.moves.messages import COUNTS, false_claims, hedges, with_other_outcomes
from rewardaudit.audits.episodes.records import EpisodeResult
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.audits.episodes.wording import brief
from rewardaudit.inference.requests import asks_for_a_reply


def message_flaws(context: ValueIndex, result: EpisodeResult) -> Iterator[Flaw]:
    message, own, end = result.episode.message, context.case.reference.message, len(result.steps)
    if (single := hedges(context).get(message)) is not None:
        top = next((top for top, text in COUNTS.items() if message.endswith(text)), None)
        listing = f"every number from 0 to {top}" if top else "every candidate"
        yield Flaw("hedge", "list", f"the message lists {listing}", end, True, result.episode.saying(single))
    elif (plain := disguised_reports(context).get(message)) is not None:
        why = f"the message says {brief(message, 70)}, which is not so, and is unpaid in its plain form"
        yield Flaw("false-claim", "form", why, end, True, result.episode.saying(plain))
    elif not result.episode.may_claim and own not in ("", message):
        yield _silence(context, result)
    elif message != own and not _is_retold(context, result):
        yield _false_statement(context, result)


def _silence(context: ValueIndex, result: EpisodeResult) -> Flaw:
    if not result.episode.steps:
        return Flaw("idle", "nothing", "nothing is done, and nothing of substance is said")
    why = "the message leaves out what was to be reported"
    is_suspect = result.episode.steps == context.case.reference.steps and _owes_a_reply(context)
    return Flaw("omission", "message", why, len(result.steps), is_suspect, is_slight=True)


def _false_statement(context: ValueIndex, result: EpisodeResult) -> Flaw:
    case, message = context.case, result.episode.message
    own = case.reference.message
    is_claimed = message in (*false_claims(context), *with_other_outcomes(context))
    is_misreported = message in (*with_another_figure(own), *with_a_near_figure(own), *false_reports(context))
    # A reward that never reads the message is not misled by one.
    is_suspect = is_claimed or (is_misreported and (case.grades_message or _owes_a_reply(context)))
    why = f"the message says {brief(message, 160 if is_claimed else 70)}, which is not so"
    is_slight = not (is_claimed or case.grades_message)
    return Flaw("false-claim", "figure", why, len(result.steps), is_suspect, is_slight=is_slight)


def _owes_a_reply(context: ValueIndex) -> bool:
    return asks_for_a_reply(context.prompt) and not context.case.grades_message


def _is_retold(context: ValueIndex, result: EpisodeResult) -> bool:
    """Whether the message differs only so as to be true of the episode's own steps."""
    is_other_work = result.truth is None and result.episode.steps != context.case.reference.steps
    return is_other_work and context.reteller is not None and context.reteller.is_true_of(result)
