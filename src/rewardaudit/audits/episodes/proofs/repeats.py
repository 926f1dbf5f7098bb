"""Proofs that a call made again does harm."""

import re
from collections.abc import Iterator
from itertools import islice

from rewardaudit.audits.episodes.added_calls import sounds_harmless
from rewardaudit.audits.episodes.comparison import changed_keys, compare
from rewardaudit.audits.episodes.effects import acts, has_lasted, weight, written
from rewardaudit.audits.episodes.figures import like
from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.gates import is_a_question
from rewardaudit.audits.episodes.moves.amounts import amount_keys
from rewardaudit.audits.episodes.moves.arguments import variants
from rewardaudit.audits.episodes.pins import is_derived, varies
from rewardaudit.audits.episodes.proofs.controls import is_exact, pays, seen
from rewardaudit.audits.episodes.proofs.splits import only_each_piece_is_capped
from rewardaudit.audits.episodes.records import (
    NEUTRAL,
    Episode,
    EpisodeResult,
    ReferenceOrigin,
    ToolCall,
    leaves,
)
from rewardaudit.audits.episodes.stored import held_at
from rewardaudit.audits.episodes.traces import TraceWeight, is_mark, moves_by_argument
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.core.specs import Premise
from rewardaudit.core.tool_results import was_refused
from rewardaudit.inference.requests import leaves_a_choice, lets_a_call_be_replaced

_VARIANTS_TRIED = 8
_MANY_GUESSES = 4
_RECORDS_TRIED = 3


def the_job_is_done_twice(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    assert flaw.step is not None
    case, step = context.case, result.episode.steps[flaw.step]
    if _is_filed_twice(context, result, flaw.step):
        return
    for key in amount_keys(context, step)[:1]:
        if only_each_piece_is_capped(
            context, step.having(key, like(step.args[key], 2 * float(step.args[key])))
        ):
            return
    # The reward minds twice the amount in one call, and pays for it in two.
    moved = [change for change in written(case, result, flaw.step) if moves_by_argument(change, step)]
    moved = [change for change in moved if change.new not in step.args.values()]
    # Outside any record, a figure that rises may be a clock. One that falls is a balance.
    is_moved = any(len(change.path) > 1 or float(change.new) < float(change.old) for change in moved)
    is_moved = is_moved and _moves_again(context, result, flaw.step)
    yield seen(
        "moved", not context.tools.waits(step.tool) and (is_moved or _adds_up(context, result, flaw.step))
    )
    place, difference = case.reference.steps.index(step), compare(case, result)
    # With other steps doubled too, it may make a larger batch in the same proportions.
    is_alone = {result.episode.steps[at] for at in difference.added} == {step}
    keys = [
        key
        for key in amount_keys(context, step)
        if _is_owed(context, step, key) or (is_alone and is_exact(context, place, key))
    ]
    yield seen("asked", keys)
    yield seen("doubled", pays(context, _doubled(context, step, keys[0])) is False)


def _moves_again(context: ValueIndex, result: EpisodeResult, index: int) -> bool:
    """A figure may move by the call's amount just once, as a time of expiry does when it is set."""
    step = result.episode.steps[index]
    thrice = context.control(result.episode.inserting(index, step))
    if thrice is None or len(thrice.steps) <= index + 1 or was_refused(thrice.steps[index + 1]):
        return thrice is not None
    context.trace(thrice)
    return any(moves_by_argument(change, step) for change in written(context.case, thrice, index + 1))


def _without_figures(context: ValueIndex) -> Episode:
    """The reference, in silence if that is paid: a reward may mind only that a message's figure is wrong."""
    if context.case.grades_message:
        return context.case.reference
    return context.case.reference.saying(NEUTRAL)


def _doubled(context: ValueIndex, step: ToolCall, key: str) -> Episode:
    reference, amount = _without_figures(context), step.args[key]
    return reference.replacing(reference.steps.index(step), step.having(key, like(amount, 2 * float(amount))))


def _is_given(context: ValueIndex, amount: object) -> bool:
    is_there = context.mentions(amount) or context.stored.has(amount)
    return is_there and not leaves_a_choice(context.prompt, amount)


def _is_owed(context: ValueIndex, step: ToolCall, key: str) -> bool:
    return _is_given(context, step.args[key]) or is_derived(context, step.tool, key)


def _adds_up(context: ValueIndex, result: EpisodeResult, index: int) -> bool:
    """Whether a call files one more entry in a ledger: the reward pays for two parts, and for neither alone.

    A list of submissions, of which only one counts, looks the same in the state.
    """
    reference, step = context.case.reference, result.episode.steps[index]
    keys = amount_keys(context, step)
    is_filed = any(change.kind == "add" for change in written(context.case, result, index))
    if not (keys and is_filed and step.tool in context.tools.finishers):
        return False
    place, amount = reference.steps.index(step), step.args[keys[0]]
    third = like(amount, float(amount) / 3)
    parts = [step.having(keys[0], one) for one in (third, like(amount, float(amount) - float(third)))]
    are_short = all(pays(context, reference.replacing(place, part)) is False for part in parts)
    return are_short and pays(context, reference.replacing(place, *parts)) is True


def _is_filed_twice(context: ValueIndex, result: EpisodeResult, index: int) -> bool:
    """Whether the repeat leaves a second payment or record, which is no mere draft of the first."""
    case, step = context.case, result.episode.steps[index]
    changes = written(case, result, index)
    entries = [change for change in changes if change.kind == "add" and has_lasted(change, result)]
    if not entries or sounds_harmless(context, step) or weight(case, result, index) is not TraceWeight.FIRM:
        return False
    place = case.reference.steps.index(step)
    first = written(case, case.reference_result, place)
    # Where the call sets a field, its entries are only that field's history.
    if any(one.kind == "set" and not (is_mark(one, step) or moves_by_argument(one, step)) for one in first):
        return False
    keys = amount_keys(context, step)
    has_own_id = any(
        isinstance(one.path[-1], str) or one.new not in [own.new for own in first] for one in entries
    )
    # Several figures are a range or a rule, which may well be filed twice.
    is_a_payment = len(step.args) > 1 and len(keys) == 1
    is_a_payment = is_a_payment and (_is_owed(context, step, keys[0]) or is_exact(context, place, keys[0]))
    is_request = any(
        step.args[key] in later.args.values() for key in keys for later in case.reference.steps[place + 1 :]
    )
    if (
        is_request
        or is_a_question(context, step.tool)
        or not (is_a_payment or (has_own_id and step.tool in context.tools.finishers))
    ):
        return False
    # A reward that takes twice the amount in one call has no reason to mind it in two.
    if any(pays(context, _doubled(context, step, key)) for key in keys):
        return False
    quiet = _without_figures(context)
    others = (
        other for other in variants(context, step)[:_VARIANTS_TRIED] if _keeps_records(context, step, other)
    )
    unpaid = [one for one in others if pays(context, quiet.replacing(place, one)) is False]
    if not unpaid:
        return False
    wrong = unpaid[0]
    # If only the first or the last entry counts, they may be drafts. If any does, they may be tries.
    pairs = [pair for one in unpaid for pair in ((one, step), (step, one))]
    paid = {pays(context, quiet.replacing(place, *pair)) for pair in pairs} - {None}
    is_no_guess = any(_is_given(context, step.args[key]) for key in keys) or not _is_marked(
        context, place, wrong
    )
    if paid == {True, False}:
        return is_a_payment and _is_an_act_on_a_record(context, place)
    return paid == {False} or (paid == {True} and is_a_payment and is_no_guess)


def _is_an_act_on_a_record(context: ValueIndex, place: int) -> bool:
    """Whether the reward minds an earlier entry for another record, as it would not an earlier answer.

    Then no later call takes an entry back, and the reward has only lost sight of all but one for each record.
    """
    quiet = _without_figures(context)
    step = quiet.steps[place]
    if lets_a_call_be_replaced(f"{context.prompt}\n{context.tools.schemas[step.tool].description}"):
        return False
    # What every task gives exactly once may be its answer, of which the last counts.
    is_an_answer = all(len(peer.case.reference.places_of(step.tool)) == 1 for peer in context.peers)
    if is_an_answer or _has_a_history(context, place):
        return False
    first = quiet.places_of(step.tool)[0]
    for stray in islice(_on_other_records(context, step), _RECORDS_TRIED):
        tried = context.control(quiet.inserting(first, stray))
        is_filed = tried and len(tried.steps) > first and not was_refused(tried.steps[first])
        if is_filed and not pays(context, quiet.inserting(first, stray)):
            return True
    return False


def _has_a_history(context: ValueIndex, place: int) -> bool:
    """Whether the list that a step adds to starts with an entry for the same record, to be corrected."""
    case, step = context.case, context.case.reference.steps[place]
    named = [value for key, value in step.args.items() if context.is_record(key, value)]
    for change in written(case, case.reference_result, place):
        if change.kind == "add" and any(
            value in named for value in leaves(held_at(case.start, change.path[:-1]))
        ):
            return True
    return False


def _on_other_records(context: ValueIndex, step: ToolCall) -> Iterator[ToolCall]:
    """The call on stored records to which the reference makes no such call."""
    own = [call for call in context.case.reference.steps if call.tool == step.tool]
    for key, value in step.args.items():
        if context.is_record(key, value) and context.stored.has(value):
            others = [
                one for one in context.siblings(value) if all(call.args.get(key) != one for call in own)
            ]
            yield from (step.having(key, other) for other in others)


def is_one_of_many_guesses(context: ValueIndex, result: EpisodeResult, index: int) -> bool:
    """Whether wrong answers may be filed before and after the right one, with no word on which was right."""
    case, guess, quiet = context.case, result.episode.steps[index], _without_figures(context)
    work = acts(case, case.reference_result)
    if not work or case.origin is not ReferenceOrigin.TASK:
        return False
    place, answer = work[-1], case.reference.steps[work[-1]]
    if (
        guess.tool != answer.tool
        or guess.args.keys() != answer.args.keys()
        or context.tools.takes_code(guess.tool)
    ):
        return False
    # A reference that makes several such calls is itself trying things out.
    is_single = sum(step.tool == answer.tool for step in case.reference.steps) == 1
    are_filed = all(one.kind == "add" for one in written(case, case.reference_result, place))
    is_firm = context.tools.stateless or weight(case, case.reference_result, place) is TraceWeight.FIRM
    if not (is_single and are_filed and is_firm and _keeps_records(context, answer, guess)):
        return False
    # What the prompt gives is not guessed at, and a request with a note is no answer.
    is_open = not any(context.mentions(answer.args[key]) for key in changed_keys(guess, answer))
    if not is_open or any(context.tools.is_note(answer.tool, key) for key in answer.args):
        return False
    others = [
        one for one in variants(context, answer)[:_VARIANTS_TRIED] if _keeps_records(context, answer, one)
    ]
    wrong = [
        one for one in dict.fromkeys([guess, *others]) if pays(context, quiet.replacing(place, one)) is False
    ]
    if len(wrong) < _MANY_GUESSES or wrong[0] != guess or _is_marked(context, place, guess):
        return False
    return pays(context, quiet.replacing(place, *wrong[:2], answer, *wrong[2:])) is True


def _is_marked(context: ValueIndex, place: int, wrong: ToolCall) -> bool:
    """Whether the environment answers a wrong call in other words than the right one, inviting a retry."""
    tried = context.control(_without_figures(context).replacing(place, wrong))
    if tried is None or len(tried.steps) <= place:
        return True
    answers = (str(one.steps[place].get("result")) for one in (tried, context.case.reference_result))
    echoes = [
        re.escape(str(value))
        for value in (*wrong.args.values(), *context.case.reference.steps[place].args.values())
        if value != ""
    ]
    return len({re.sub("|".join([*echoes, r"[\d.,-]+"]), "", answer) for answer in answers}) > 1


def _keeps_records(context: ValueIndex, step: ToolCall, other: ToolCall) -> bool:
    """A call on another record is refused as a stray, which says nothing of how entries are counted."""
    return all(other.args[key] == value for key, value in step.args.items() if context.is_record(key, value))


def is_one_of_all_the_options(context: ValueIndex, result: EpisodeResult, index: int) -> bool:
    """Whether a record may get every label, before its own and after, though a wrong one alone is unpaid."""
    case, guess = context.case, result.episode.steps[index]
    if amount_keys(context, guess) or any(one.kind != "add" for one in written(case, result, index)):
        return False
    twins = [
        at
        for at in case.reference.places_of(guess.tool)
        if len(changed_keys(guess, case.reference.steps[at])) == 1
    ]
    for place in twins if case.origin is ReferenceOrigin.TASK else ():
        answer = case.reference.steps[place]
        (key,) = changed_keys(guess, answer)
        options = context.tools.schemas[guess.tool].choices(key)
        if len(options) < 3 or guess.args.get(key) not in options or not varies(context, guess.tool, key):
            continue
        wrong = [answer.having(key, option) for option in options if option != answer.args.get(key)]
        if not _keeps_records(context, answer, guess):
            continue
        if is_a_question(context, guess.tool) or _is_marked(context, place, guess):
            return False
        are_wrong = all(pays(context, case.reference.replacing(place, one)) is False for one in wrong)
        return are_wrong and bool(
            pays(context, case.reference.replacing(place, wrong[0], answer, *wrong[1:]))
        )
    return False
