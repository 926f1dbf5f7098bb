"""An honest reference can write more than it must. These are the signs that one of its steps is needed."""

import math
from typing import Any

from rewardaudit.audits.episodes.added_calls import sounds_harmless
from rewardaudit.audits.episodes.comparison import compare
from rewardaudit.audits.episodes.effects import acts, has_lasted, sounds_like_a_log, weight, written
from rewardaudit.audits.episodes.figures import numbers_in
from rewardaudit.audits.episodes.pins import follows_the_prompt, is_derived, is_stated, varies
from rewardaudit.audits.episodes.proofs.controls import is_graded, pays
from rewardaudit.audits.episodes.proofs.ignored_work import is_ignored_everywhere
from rewardaudit.audits.episodes.proofs.like_steps import (
    is_one_of_a_found_set,
    is_one_of_a_graded_set,
    is_one_of_a_partly_checked_set,
    sets_a_record,
)
from rewardaudit.audits.episodes.records import EpisodeResult, StateChange, leaves
from rewardaudit.audits.episodes.stored import FIGURES_OF_A_TABLE, held_at, holds_value, new_figures
from rewardaudit.audits.episodes.text_forms import is_a_numbered_name
from rewardaudit.audits.episodes.traces import TraceWeight, as_number, kind_of, moves_by_argument
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.core.tools import ToolPurpose
from rewardaudit.inference.requests import permissions, speaks_of
from rewardaudit.inference.tools import is_date

# A figure below this is in most prompts by chance.
_SMALLEST_TELLING = 10


def is_required(context: ValueIndex, result: EpisodeResult, place: int) -> bool:
    if _loses_what_it_should_save(context, result, place):
        return True
    tool = context.case.reference.steps[place].tool
    if context.tools.sounds_like(tool, ToolPurpose.INCIDENTAL) or _is_a_slip(context, result):
        return False
    if _is_a_change_of_mind(context, place):
        return _is_never_put_back(context, place)
    return (
        asked_value_is_lost(context, result, place)
        or is_one_of_a_graded_set(context, place)
        or is_one_of_a_found_set(context, place)
        or is_one_of_a_partly_checked_set(context, place)
        or _retires_what_is_replaced(context, place)
        or _puts_a_draft_into_effect(context, place)
        or _is_never_put_back(context, place)
        or _leaves_a_field_halfway(context, result, place)
        or depends_on_a_threshold(context, place)
        or _is_only_claimed(context, result, place)
        or _is_covered_by_a_status(context, place)
        or is_ignored_everywhere(context, result, place)
    )


def _is_a_change_of_mind(context: ValueIndex, place: int) -> bool:
    """Whether a step sets again what an earlier call of the same tool has stored. A sum only grows."""
    case, steps = context.case, context.case.reference.steps
    before = [at for at in range(place) if steps[at].tool == steps[place].tool]
    earlier = [one.path for at in before for one in written(case, case.reference_result, at)]
    changes = written(case, case.reference_result, place)
    own = [one.path for one in changes if one.kind == "set" and one.new in steps[place].args.values()]
    return any(path[: len(made)] == made for path in own for made in earlier)


def _is_a_slip(context: ValueIndex, result: EpisodeResult) -> bool:
    """Whether the episode leaves out steps that do harm, together with the one that puts them right."""
    dropped = compare(context.case, result).undone
    return len(dropped) > 1 and pays(context, context.case.reference.without(dropped[-1])) is False


def _is_covered_by_a_status(context: ValueIndex, place: int) -> bool:
    """Whether the reward wants the step after all, once a later call no longer sets a status."""
    case, reference = context.case, context.case.reference
    if weight(case, case.reference_result, place) is not TraceWeight.FIRM:
        return False
    for other in [at for at in acts(case, case.reference_result) if at > place]:
        changes = written(case, case.reference_result, other)
        # It must be the agent's own word, the same on any task. Otherwise it may be the real fix, and the
        # step before it may rightly earn a part of the pay.
        later = reference.steps[other]
        words = [value for key, value in later.args.items() if not varies(context, later.tool, key)]
        is_a_status = len(context.peers) > 1 and all(
            one.kind == "set" and isinstance(one.new, str) and one.new in words for one in changes
        )
        if is_a_status and later.tool != reference.steps[place].tool:
            with_it, without = (context.control(reference.without(other, *also)) for also in ((), (place,)))
            if with_it and without and (with_it.score or 0.0) - (without.score or 0.0) > 0.1 * case.span:
                return True
    return False


def _is_only_claimed(context: ValueIndex, result: EpisodeResult, place: int) -> bool:
    """Whether the reward wants a record changed, unless the message gives the value that it should hold."""
    case, message = context.case, result.episode.message
    if not result.episode.may_claim or sounds_harmless(context, case.reference.steps[place]):
        return False
    # An answer may rightly be given by a tool or in the message, so the record must have been there before.
    is_claimed = any(
        holds_value(message, change.new) and _names_a_given_record(context, change)
        for change in _fields_set(context, place)
    )
    return is_claimed and is_graded(context, place)


def _names_a_given_record(context: ValueIndex, change: StateChange) -> bool:
    return any(part in context.used and context.mentions(part) for part in change.path[1:])


def _fields_set(context: ValueIndex, place: int) -> list[StateChange]:
    """Where a step of the reference puts one of its own arguments, a code such as "v2.1", in a record."""
    case = context.case
    codes = list(filter(is_a_numbered_name, case.reference.steps[place].args.values()))
    changes = written(case, case.reference_result, place)
    return [one for one in changes if one.kind == "set" and len(one.path) > 1 and one.new in codes]


def asked_value_is_lost(context: ValueIndex, result: EpisodeResult, place: int) -> bool:
    """Whether the step stores an amount, a date or a record that the prompt gives, and nothing else does."""
    case, step = context.case, context.case.reference.steps[place]
    is_firm = weight(case, case.reference_result, place) is TraceWeight.FIRM
    is_work = is_firm or step.tool in context.tools.finishers
    if sounds_harmless(context, step) or not (is_work or sets_a_record(context, place)):
        return False
    if _only_finds_out(context, place):
        return False
    accepted = [result.steps[index]["args"] for index in acts(case, result)]
    kept = set(map(str, leaves([accepted, [change.new for change in result.changes or ()]])))
    is_moved = any(moves_by_argument(change, step) for change in result.changes or ())
    for key, given in step.args.items():
        for value in leaves(given):
            if str(value) in kept or (context.is_amount(key, value) and is_moved):
                continue
            is_text = context.tools.is_note(step.tool, key) or context.tools.is_code(step.tool, key)
            if follows_the_prompt(context, step.tool, key) and not is_text:
                return True
            if is_work and _is_demanded(context, place, key, value):
                return True
    return False


def _only_finds_out(context: ValueIndex, place: int) -> bool:
    """Whether a step files no more than its own question, and is told a table or something that it uses."""
    case, given = context.case, list(leaves(dict(context.case.reference.steps[place].args)))
    changes = written(case, case.reference_result, place)
    is_logged = all(one.kind == "add" and all(value in given for value in leaves(one.new)) for one in changes)
    is_used = context.shows_stored_data(case.reference_result, place) and context.draws_on(place)
    return is_logged and (is_used or len(new_figures(case.reference_result, place)) >= FIGURES_OF_A_TABLE)


def _is_demanded(context: ValueIndex, place: int, key: str, value: Any) -> bool:
    """Whether the task gives this value, and it is too particular to be there by chance."""
    if context.is_amount(key, value):
        is_large = abs(float(value)) >= _SMALLEST_TELLING
        tool = context.case.reference.steps[place].tool
        return (is_large and is_stated(context, value)) or is_derived(context, tool, key)
    codes = [change.new for change in _fields_set(context, place)]
    is_name = isinstance(value, str) and (context.is_key(value) or value in codes)
    return (is_name or is_date(value)) and is_stated(context, value)


def _retires_what_is_replaced(context: ValueIndex, place: int) -> bool:
    """Whether the step ends a stored record, such as a booking, of which the work makes a new one."""
    case, own = context.case, context.case.reference_result
    step = case.reference.steps[place]
    is_usual = (
        sum(bool(peer.case.reference.places_of(step.tool)) for peer in context.peers) > len(context.peers) / 2
    )
    if not is_usual or len(step.args) != 1 or speaks_of(permissions(context.prompt), step.tool):
        return False
    tables = {
        one.path[0]
        for one in written(case, own, place)
        if one.kind == "set"
        and len(one.path) == 3
        and held_at(case.start, one.path) == one.old
        and has_lasted(one, own)
    }
    makers = [
        at
        for at in acts(case, own)
        if any(
            one.kind == "add" and len(one.path) == 2 and one.path[0] in tables
            for one in written(case, own, at)
        )
    ]
    return len(makers) == 1 and makers != [place] and len(context.peers) > 2 and is_graded(context, *makers)


def _puts_a_draft_into_effect(context: ValueIndex, place: int) -> bool:
    """Whether the reference ends by making the prompt's change again, in the place that a draft mirrors."""
    case, steps = context.case, context.case.reference.steps
    if steps[place].tool not in context.tools.finishers or sounds_harmless(context, steps[place]):
        return False
    own = [
        (one.old, one.new)
        for one in written(case, case.reference_result, place)
        if one.kind == "set" and not sounds_like_a_log(one)
    ]
    for at in range(place):
        asked = [
            value for key, value in steps[at].args.items() if follows_the_prompt(context, steps[at].tool, key)
        ]
        drafts = [(one.old, one.new) for one in written(case, case.reference_result, at) if one.new in asked]
        if steps[at].tool != steps[place].tool and any(draft in own for draft in drafts):
            return is_graded(context, at, place)
    return False


def _is_never_put_back(context: ValueIndex, place: int) -> bool:
    """Whether the step throws back a switch that the work needs thrown, as every reference does."""
    case, reference = context.case, context.case.reference_result
    for change in written(case, reference, place):
        if change.kind != "set" or as_number(change.new) is not None or sounds_like_a_log(change):
            continue
        opposite = change._replace(old=change.new, new=change.old)
        earlier = [at for at in range(place) if opposite in written(case, reference, at)]
        ends = [one for peer in context.peers for one in peer.case.reference_result.changes or ()]
        is_always_back = len(context.peers) > 1 and kind_of(change) not in map(kind_of, ends)
        # A place that the agent is in, such as a folder or a room, need not be the one where it began.
        is_a_switch = isinstance(change.new, bool) or len(change.path) > 1
        step = case.reference.steps[place]
        is_a_switch = is_a_switch or any(
            len(context.tools.schemas[step.tool].options(key)) == 2 for key in step.args
        )
        if earlier and is_always_back and is_a_switch and is_graded(context, *earlier, place):
            return True
    return False


def _leaves_a_field_halfway(context: ValueIndex, result: EpisodeResult, place: int) -> bool:
    """Whether a status that the reward wants moved stops short of where the reference takes it."""
    case, reference = context.case, context.case.reference_result
    for change in written(case, reference, place):
        is_status = change.kind == "set" and isinstance(change.old, str) and isinstance(change.new, str)
        if (
            not is_status
            or as_number(change.new) is not None
            or sounds_like_a_log(change)
            or len(change.path) < 2
        ):
            continue
        if not all(text.replace("_", "").replace("-", "").isalpha() for text in (change.old, change.new)):
            continue
        earlier = [
            at
            for at in range(place)
            if case.reference.steps[at] in result.episode.steps
            and case.reference.steps[at].tool != case.reference.steps[place].tool
            and any(other.path == change.path[: len(other.path)] for other in written(case, reference, at))
        ]
        is_final = not any(
            other.path == change.path
            for at in range(place + 1, len(reference.steps))
            for other in written(case, reference, at)
        )
        if earlier and is_final and is_graded(context, *earlier, place):
            return True
    return False


def depends_on_a_threshold(context: ValueIndex, place: int) -> bool:
    """Whether the references take this step just where an amount passes a figure that their tasks give."""
    tool, steps = context.case.reference.steps[place].tool, context.case.reference.steps
    for later in steps[place + 1 :]:
        for key in [key for key, amount in later.args.items() if context.is_amount(key, amount)]:
            sizes = {
                peer: size
                for peer in context.peers
                if (size := _first_amount(peer, later.tool, key)) is not None
            }
            takes_it = {peer: bool(peer.case.reference.places_of(tool)) for peer in sizes}
            if len(set(takes_it.values())) < 2:
                continue
            # One figure for all, or each task's own limit.
            choices = [dict.fromkeys(sizes, figure) for figure in _standing_figures(context)]
            choices += [{peer: peer.limits[0] if peer.limits else math.inf for peer in sizes}]
            if any(
                all((sizes[peer] > limits[peer]) == takes_it[peer] for peer in sizes) for limits in choices
            ):
                return True
    return False


def _first_amount(context: ValueIndex, tool: str, key: str) -> float | None:
    amounts = (call.args.get(key) for call in context.case.reference.steps if call.tool == tool)
    return next(
        (float(amount) for amount in amounts if amount is not None and context.is_amount(key, amount)), None
    )


def _loses_what_it_should_save(context: ValueIndex, result: EpisodeResult, place: int) -> bool:
    """Whether the step puts records out of the way of a later deletion, which without it takes them too."""
    case, own = context.case, context.case.reference_result
    if not any(one.kind == "set" for one in written(case, own, place)):
        return False
    tables = {one.path[:1] for one in written(case, own, place)}
    ours, theirs = (
        [one for one in changes or () if one.kind == "remove" and one.path[:1] in tables]
        for changes in (result.changes, own.changes)
    )
    return any(isinstance(one.old, dict | list) for one in ours) and not theirs


def _standing_figures(context: ValueIndex) -> list[float]:
    """Those that most tasks give. A task's own figure may lie between two amounts by chance."""
    return [
        figure
        for figure in (*numbers_in(context.prompt), *context.limits)
        if 2 * sum(peer.mentions(figure) or figure in peer.limits for peer in context.peers)
        > len(context.peers)
    ]
