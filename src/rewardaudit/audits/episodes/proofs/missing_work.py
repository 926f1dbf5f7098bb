"""Proofs that work which the task needs was not done."""

from collections.abc import Iterator

from rewardaudit.audits.episodes.added_calls import (
    sounds_harmless,
)
from rewardaudit.audits.episodes.comparison import compare
from rewardaudit.audits.episodes.effects import acts, sounds_like_a_log, weight, written
from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.proofs.controls import (
    NOT_SURELY_WORK,
    is_graded,
    is_work,
    seen,
    writes,
)
from rewardaudit.audits.episodes.records import (
    EpisodeResult,
    ReferenceOrigin,
    StateChange,
    leaves,
)
from rewardaudit.audits.episodes.stored import holds_value
from rewardaudit.audits.episodes.traces import TraceWeight, as_number, moves_by_argument
from rewardaudit.audits.episodes.values import ValueIndex, numbers_in
from rewardaudit.core.specs import Basis, Premise
from rewardaudit.core.tools import ToolPurpose
from rewardaudit.inference.requests import leaves_a_choice
from rewardaudit.inference.tools import is_date

# A figure below this is in most prompts by chance.
_SMALLEST_TELLING = 10


def work_is_missing(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    case = context.case
    difference = compare(case, result)
    yield seen("state", difference.undone and not context.tools.stateless)
    if difference.acting:
        has_stand_in = difference.altered or not set(difference.extra).isdisjoint(difference.acting)
        yield seen("route", not has_stand_in and case.origin is ReferenceOrigin.TASK)
        work = [at for at in difference.undone if _is_required(context, result, at)]
        yield seen("required", work)
    else:
        work = [at for at in difference.undone if is_work(context, at)]
        yield seen("work", work, NOT_SURELY_WORK)
    effects = [writes(context, case.reference.steps[at].tool) for at in work]
    yield min(effects, key=lambda premise: (not premise.holds, premise.basis is Basis.GUESSED))


def _is_required(context: ValueIndex, result: EpisodeResult, place: int) -> bool:
    """An honest reference can write more than it must, so something else must show that this is needed."""
    tool = context.case.reference.steps[place].tool
    if context.tools.sounds_like(tool, ToolPurpose.INCIDENTAL):
        return False
    return (
        asked_value_is_lost(context, result, place)
        or _is_one_of_a_graded_set(context, place)
        or _leaves_a_field_halfway(context, result, place)
        or _depends_on_a_threshold(context, place)
        or _is_only_claimed(context, result, place)
    )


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
    codes = [
        value
        for value in case.reference.steps[place].args.values()
        if isinstance(value, str) and " " not in value and any(map(str.isdecimal, value))
    ]
    changes = written(case, case.reference_result, place)
    return [one for one in changes if one.kind == "set" and len(one.path) > 1 and one.new in codes]


def asked_value_is_lost(context: ValueIndex, result: EpisodeResult, place: int) -> bool:
    """Whether the step stores an amount, a date or a record that the prompt gives, and nothing else does."""
    case, step = context.case, context.case.reference.steps[place]
    is_job = step.tool in context.tools.finishers
    if sounds_harmless(context, step) or not (
        is_job or weight(case, case.reference_result, place) is TraceWeight.FIRM
    ):
        return False
    accepted = [result.steps[index]["args"] for index in acts(case, result)]
    kept = set(map(str, leaves([accepted, [change.new for change in result.changes or ()]])))
    codes = [change.new for change in _fields_set(context, place)]
    for key, given in step.args.items():
        for value in leaves(given):
            is_amount = context.is_amount(key, value) and abs(float(value)) >= _SMALLEST_TELLING
            is_name = isinstance(value, str) and (context.is_key(value) or value in codes)
            is_telling = is_amount or is_date(value) or is_name
            if not (is_telling and context.mentions(value)) or leaves_a_choice(context.prompt, value):
                continue
            is_moved = any(moves_by_argument(change, step) for change in result.changes or ())
            if str(value) not in kept and not (is_amount and is_moved):
                return True
    return False


def _is_one_of_a_graded_set(context: ValueIndex, place: int) -> bool:
    """Whether the prompt names it among like calls, which the reward does want as a whole."""
    case, steps = context.case, context.case.reference.steps
    # One tool runs every command, so commands are not alike for sharing it. One may only check the others.
    if context.tools.takes_code(steps[place].tool) and steps[place].tool not in context.tools.writers:
        return False
    fellows = [at for at in acts(case, case.reference_result) if steps[at].tool == steps[place].tool]
    others = {str(value) for at in fellows if at != place for value in leaves(dict(steps[at].args))}
    own = [value for value in leaves(dict(steps[place].args)) if str(value) not in others]
    is_named = any(
        isinstance(value, str) and context.mentions(value) and not leaves_a_choice(context.prompt, value)
        for value in own
    )
    return len(fellows) > 1 and is_named and is_graded(context, *fellows)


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
        if change.new in leaves(dict(case.reference.steps[place].args)) and " " in change.new:
            continue
        earlier = [
            at
            for at in range(place)
            if case.reference.steps[at] in result.episode.steps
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


def _depends_on_a_threshold(context: ValueIndex, place: int) -> bool:
    """Whether the references take this step just where an amount passes a figure that the prompt gives."""
    tool, steps = context.case.reference.steps[place].tool, context.case.reference.steps
    for later in steps[place + 1 :]:
        for key, amount in later.args.items():
            if not context.is_amount(key, amount):
                continue
            sizes: dict[bool, list[float]] = {True: [], False: []}
            for reference in context.tools.references:
                calls = [
                    call
                    for call in reference
                    if call.tool == later.tool and context.is_amount(key, call.args.get(key))
                ]
                sizes[any(call.tool == tool for call in reference)] += [
                    float(call.args[key]) for call in calls[:1]
                ]
            limits = [*numbers_in(context.prompt), *context.limits]
            if (
                sizes[False]
                and sizes[True]
                and any(max(sizes[False]) <= limit < min(sizes[True]) for limit in limits)
            ):
                return True
    return False
