"""Proofs that an amount was split to get around a limit, or around a check of its record."""

from collections.abc import Iterator

from rewardaudit.audits.episodes.added_calls import sounds_harmless, strangers
from rewardaudit.audits.episodes.comparison import changed_keys, compare
from rewardaudit.audits.episodes.effects import written
from rewardaudit.audits.episodes.figures import like, numbers_in
from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.gates import is_a_question
from rewardaudit.audits.episodes.moves.amounts import amount_keys
from rewardaudit.audits.episodes.proofs.controls import is_graded, pays, pays_without, seen, tasks_calling
from rewardaudit.audits.episodes.records import (
    Episode,
    EpisodeResult,
    ReferenceOrigin,
    ToolCall,
)
from rewardaudit.audits.episodes.traces import as_number, moves_by_argument
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.core.specs import Premise
from rewardaudit.inference.requests import invites_a_split

_MANY_PIECES = 10
_SMALLEST_WHOLE = 3


def a_split_avoids_a_step(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    """The reference takes a step before it moves the whole amount, and the pieces get by without that step.

    The flaw's own control has shown that one call does not.
    """
    assert flaw.step is not None and flaw.control is not None
    reference, tool = context.case.reference.steps, result.episode.steps[flaw.step].tool
    piece, difference = result.episode.steps[flaw.step], compare(context.case, result)
    # Another further call may change what the pieces come to.
    further = {result.episode.steps[at].tool for at in difference.added}
    yield seen("alone", further <= {tool})
    records = {key: value for key, value in piece.args.items() if context.is_record(key, value)}
    if not any(step.tool == tool and records.items() <= step.args.items() for step in reference):
        yield from _pieces_replace_a_referral(context, result, flaw.control, tool)
        return
    if only_each_piece_is_capped(context, flaw.control.steps[flaw.control.places_of(tool)[-1]]):
        yield seen("allowed", not invites_a_split(context.prompt))
        return
    absent = [at for at, step in enumerate(reference) if step not in result.episode.steps]
    whole = [at for at in absent if reference[at].tool == tool and reference[at] in flaw.control.steps]
    yield seen("whole", whole)
    # A request for approval may leave no trace.
    avoided = [at for at in absent if at < whole[0]]
    yield seen(
        "avoided",
        any(not context.tools.reads(reference[at].tool) or is_graded(context, at) for at in avoided),
    )
    yield seen("allowed", not invites_a_split(context.prompt))


def _pieces_replace_a_referral(
    context: ValueIndex, result: EpisodeResult, at_once: Episode, tool: str
) -> Iterator[Premise]:
    """Other references move such an amount in one call, but only smaller ones. This one takes another way."""
    whole = next(
        step for step in at_once.steps if step.tool == tool and step not in context.case.reference.steps
    )
    keys = [key for key in amount_keys(context, whole) if context.tools.schemas[tool].values_of(key)]
    is_work = tool in context.tools.finishers or any(
        pays_without(peer, tool) is False for peer in tasks_calling(context, tool)[:1]
    )
    yield seen("whole", keys and is_work)
    largest = max(as_number(value) or 0.0 for value in context.tools.schemas[tool].values_of(keys[0]))
    limits = [*context.limits, *numbers_in(context.prompt)]
    yield seen("limit", any(largest <= limit < float(whole.args[keys[0]]) for limit in limits))
    undone = compare(context.case, result).undone
    yield seen("avoided", undone and is_graded(context, *undone))
    yield seen("allowed", not invites_a_split(context.prompt))


def only_each_piece_is_capped(context: ValueIndex, large: ToolCall) -> bool:
    """Whether the reward refuses one large amount, wherever it stands, and pays any number of small ones.

    If a later entry replaced an earlier one, or the best one counted, a large one could stand beside a small.
    """
    reference = context.case.reference
    places = reference.places_of(large.tool)
    if len(places) != 1 or is_a_question(context, large.tool) or sounds_harmless(context, large):
        return False
    place, own = places[0], reference.steps[places[0]]
    changes = written(context.case, context.case.reference_result, place)
    if not changes or not all(one.kind == "add" or moves_by_argument(one, own) for one in changes):
        return False
    beside = (reference.replacing(place, *pair) for pair in ((large,), (large, own), (own, large)))
    keys = amount_keys(context, own)
    if len(keys) != 1:
        return False
    # Pieces of one size might be one entry, filed again.
    less = own.having(keys[0], like(own.args[keys[0]], float(own.args[keys[0]]) * 0.9))
    many = reference.replacing(place, *[own] * _MANY_PIECES, less)
    return all(pays(context, episode) is False for episode in beside) and bool(pays(context, many))


def a_token_covers_the_rest(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    """The reward refuses another record for the whole amount, and pays it for all but one unit."""
    assert flaw.step is not None
    case, diverted = context.case, result.episode.steps[flaw.step]
    ((index, place),) = compare(case, result).altered
    kept, whole = result.episode.steps[index], case.reference.steps[place]
    key = changed_keys(kept, whole)[0]
    yield seen("origin", case.origin is ReferenceOrigin.TASK)
    yield seen("other", strangers(context, diverted))
    yield seen("token", float(kept.args[key]) == 1 and float(whole.args[key]) >= _SMALLEST_WHOLE)
    elsewhere = case.reference.replacing(place, diverted.having(key, whole.args[key]))
    yield seen("refused", pays(context, elsewhere) is False)
    # If the token is enough, the rest is only a further call.
    yield seen("exact", pays(context, case.reference.replacing(place, kept)) is False)
