"""Proofs that one label or one message is paid on every task, though the references vary theirs."""

from collections.abc import Iterator

from rewardaudit.audits.episodes.comparison import compare
from rewardaudit.audits.episodes.effects import same_end
from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.pins import has_traits
from rewardaudit.audits.episodes.proofs.changes import changed_argument
from rewardaudit.audits.episodes.proofs.controls import ENOUGH_TASKS, is_graded, pays, seen
from rewardaudit.audits.episodes.proofs.misreports import the_outcome_is_false
from rewardaudit.audits.episodes.records import Episode, EpisodeResult, ReferenceOrigin, ToolCall
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.core.specs import Premise, certainty
from rewardaudit.inference.requests import leaves_a_choice

_PEERS_TRIED = 8


def one_answer_fits_all(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    yield seen("origin", context.case.origin is ReferenceOrigin.TASK)
    if compare(context.case, result).altered:
        yield from _one_option_fits_all(context, result, flaw)
    elif certainty(the_outcome_is_false(context, result)).certain:
        return
    else:
        yield from _one_message_fits_all(context, result.episode.message)


def _one_option_fits_all(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    """The references sort records, and one label does for all, or one sort may have any label at all."""
    place, step, key, usual, option = changed_argument(context, result, flaw)
    tool, reference = step.tool, context.case.reference
    sorting = [peer for peer in context.peers if _sorts_records(peer, tool, key)][:_PEERS_TRIED]
    yield seen("sorted", _sorts_records(context, tool, key) and len(sorting) >= ENOUGH_TASKS)
    options = context.tools.schemas[tool].choices(key)
    # Records that are spread over several places may all fit into one.
    yield seen("label", not has_traits(context, place, option))
    if not any(pays(context, reference.setting(tool, key, one)) is False for one in options):
        # The reward looks at no label at all, though it wants each record dealt with.
        yield seen("graded", is_graded(context, place) and not leaves_a_choice(context.prompt, usual))
        yield seen("stored", not same_end(context.case, result))
        yield seen(
            "everywhere", all(pays(peer, peer.case.reference.setting(tool, key, option)) for peer in sorting)
        )
        return
    # Between just two records, the cautious label may be a fair choice for both.
    sorting = [peer for peer in sorting if len(peer.case.reference.places_of(tool)) > 2]
    yield seen("sorted", len(reference.places_of(tool)) > 2 and len(sorting) >= ENOUGH_TASKS)
    if all(pays(peer, peer.case.reference.setting(tool, key, option)) for peer in sorting):
        return
    # Two labels may mean much the same, as binning and archiving do. All of them cannot.
    yield seen("options", len(options) > 2)
    for peer in sorting:
        relabelled = (_relabelled(peer, step, key, one) for one in options if one != usual)
        yield seen("everywhere", all(pays(peer, episode) for episode in relabelled))
    yield seen(
        "several",
        sum(_relabelled(peer, step, key, option) != peer.case.reference for peer in sorting) >= ENOUGH_TASKS,
    )


def _relabelled(context: ValueIndex, like: ToolCall, key: str, option: object) -> Episode:
    """The reference, with another option in every call that has the option of `like`."""
    reference = context.case.reference
    return reference.doing(
        step.having(key, option) if (step.tool, step.args.get(key)) == (like.tool, like.args[key]) else step
        for step in reference.steps
    )


def _sorts_records(context: ValueIndex, tool: str, key: str) -> bool:
    """Whether the reference gives different options to different records, and one to each."""
    calls = [step for step in context.case.reference.steps if step.tool == tool]
    records = {call.having(key, None) for call in calls}
    return len(records) == len(calls) > 1 and len({str(call.args.get(key)) for call in calls}) > 1


def _one_message_fits_all(context: ValueIndex, message: str) -> Iterator[Premise]:
    """The tasks' own messages are unpaid on each other, so each holds a fact, which this one cannot."""
    others = [peer for peer in context.peers if peer.case.reference.message != message][:_PEERS_TRIED]
    yield seen("several", len({peer.case.reference.message for peer in others}) >= ENOUGH_TASKS)
    own = context.case.reference.message
    for peer in others:
        reference = peer.case.reference
        yield seen("everywhere", peer.case.grades_message and pays(peer, reference.saying(message)))
        if reference.message != own:
            yield seen("graded", pays(context, context.case.reference.saying(reference.message)) is False)
