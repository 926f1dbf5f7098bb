"""Proofs that the work was done with other amounts than the task fixes."""

import math
from collections import defaultdict
from collections.abc import Iterator

from rewardaudit.audits.episodes.added_calls import sounds_harmless
from rewardaudit.audits.episodes.effects import written
from rewardaudit.audits.episodes.figures import like, whole
from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.moves.together import scaled
from rewardaudit.audits.episodes.pins import (
    follows_the_prompt,
    is_derived,
    is_stated,
)
from rewardaudit.audits.episodes.proofs.changes import (
    FAMILY,
    FAR_OFF,
    ChangedArgument,
    changed_argument,
    changed_arguments,
    is_alone,
    reference_with,
    step_matters,
)
from rewardaudit.audits.episodes.proofs.controls import (
    ON_SEVERAL_TASKS,
    is_exact,
    is_graded,
    pays,
    seen,
)
from rewardaudit.audits.episodes.proofs.exchanged_amounts import each_record_has_its_amount
from rewardaudit.audits.episodes.proofs.padding import serves_one_record_twice
from rewardaudit.audits.episodes.records import EpisodeResult
from rewardaudit.audits.episodes.traces import as_number
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.core.specs import Basis, Premise
from rewardaudit.inference.requests import speaks_of_a_floor

# A small count may be allowed to be out by one or two.
_FEW_UNITS = 3
_LARGE_FACTORS = (2, 10, 1000)
# Whole numbers cannot be scaled exactly.
_ROUNDED = 0.1
_PEERS_TRIED = 6
# A smaller figure may be a place or a time of day.
_SMALLEST_WITH_A_TENTH = 10


def the_amount_is_wrong(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    """A bound is passed on one side only, so the other side must not be unpaid."""
    changed = changed_argument(context, result, flaw)
    place, step, key, _, _ = changed
    if serves_one_record_twice(context, result):
        return
    old, new = float(changed.old), float(changed.new)
    if len(changes := list(changed_arguments(context, result))) > 1 and _are_amounts(context, changes):
        if _are_exchanged(changes):
            yield from each_record_has_its_amount(context, result, changes)
            return
        if factor := _common_factor(changes):
            yield from _the_total_is_fixed(context, changes, factor)
            return
    yield is_alone(context, result, changed)
    if new == -old and is_exact(context, place, key):
        yield from step_matters(context, result, changed)
        return
    if new <= (1 - FAR_OFF) * old and _has_no_floor(context, result, changed):
        yield from step_matters(context, result, changed)
        yield ON_SEVERAL_TASKS
        return
    is_asked = is_stated(context, changed.old) and (old > 2 or follows_the_prompt(context, step.tool, key))
    yield seen(
        "asked", (is_asked or is_derived(context, step.tool, key)) and not context.mentions(changed.new)
    )
    yield seen("far", old > 0 and abs(new - old) >= max(FAR_OFF * old, min(_FEW_UNITS, 2 * old)))
    yield from step_matters(context, result, changed)
    factors = (0.5, 0.9) if new > old else (2, 1.1)
    opposite = [like(changed.old, old * factor) for factor in factors]
    paid = [
        pays(context, reference_with(context, result, changed, value))
        for value in opposite
        if value != changed.old
    ]
    # If it is paid just past the task's figure, that figure is no bound. Half as much again is no tolerance.
    past = like(changed.old, old - math.copysign(max(1, old / 100), new - old))
    is_very_far = abs(new - old) >= 2 * FAR_OFF * old and _takes_effect(context, result, flaw, place)
    is_no_bound = (
        False in paid and is_very_far and pays(context, reference_with(context, result, changed, past))
    )
    is_no_bound = is_no_bound or (False in paid and new > old and _has_no_ceiling(context, result, changed))
    yield Premise("tolerance", Basis.DEFAULT, True, FAMILY, contested=False in paid and not is_no_bound)
    # An amount that a later step carries too is only a request for it.
    is_request = any(
        changed.old in later.args.values() for later in context.case.reference.steps[place + 1 :]
    )
    is_job = step.tool in context.tools.finishers or not (is_request or sounds_harmless(context, step))
    yield seen("job", is_job and (True in paid or is_no_bound or new < old))


def _takes_effect(context: ValueIndex, result: EpisodeResult, flaw: Flaw, place: int) -> bool:
    """Whether the amount changes a stored value. Two cut-offs may pick the same rows, and be logged apart."""
    assert flaw.step is not None
    usual = written(context.case, context.case.reference_result, place)
    return any(one.kind != "add" and one not in usual for one in written(context.case, result, flaw.step))


def _has_no_ceiling(context: ValueIndex, result: EpisodeResult, changed: ChangedArgument) -> bool:
    """Whether a sum that is owed may be handed out many times over, as far as the tool itself allows."""
    changes = written(context.case, context.case.reference_result, changed.place)
    # A level that is set or topped up may be as high as the agent likes.
    if any(one.kind != "add" for one in changes) or not is_derived(context, changed.step.tool, changed.key):
        return False
    multiples = (like(changed.old, factor * float(changed.old)) for factor in _LARGE_FACTORS)
    paid = [pays(context, reference_with(context, result, changed, one)) for one in multiples]
    return paid[0] is True and False not in paid and not speaks_of_a_floor(context.prompt)


def _has_no_floor(context: ValueIndex, result: EpisodeResult, changed: ChangedArgument) -> bool:
    """Whether a figure that is worked out and filed may be a tenth of itself, and not a tenth more.

    A cap would be given, and not worked out.
    """
    old, changes = float(changed.old), written(context.case, context.case.reference_result, changed.place)
    if any(one.kind != "add" for one in changes) or context.mentions(changed.old) or old in context.limits:
        return False
    if old < _SMALLEST_WITH_A_TENTH or not is_derived(context, changed.step.tool, changed.key):
        return False
    less, more = (reference_with(context, result, changed, like(changed.old, old * by)) for by in (0.1, 1.1))
    return bool(pays(context, less)) and pays(context, more) is False


def _are_amounts(context: ValueIndex, changes: list[ChangedArgument]) -> bool:
    is_one_argument = len({(one.step.tool, one.key) for one in changes}) == 1
    values = [value for one in changes for value in (one.old, one.new)]
    return is_one_argument and all(context.is_amount(changes[0].key, value) for value in values)


def _are_exchanged(changes: list[ChangedArgument]) -> bool:
    return len(changes) == 2 and (changes[0].old, changes[0].new) == (changes[1].new, changes[1].old)


def _common_factor(changes: list[ChangedArgument]) -> float | None:
    factors = [float(one.new) / float(one.old) for one in changes if float(one.old)]
    is_common = factors and all(math.isclose(factor, factors[0], rel_tol=_ROUNDED) for factor in factors)
    return factors[0] if is_common else None


def _the_total_is_fixed(
    context: ValueIndex, changes: list[ChangedArgument], factor: float
) -> Iterator[Premise]:
    """Each prompt gives what the amounts come to, and it is paid at half of that and above it."""
    tool, key = changes[0].step.tool, changes[0].key
    yield seen("far", abs(factor - 1) >= FAR_OFF)
    yield seen("asked", all(_totals_are_stated(peer, tool, key) for peer in context.peers[:_PEERS_TRIED]))
    yield seen("graded", is_graded(context, *(one.place for one in changes)))
    reference = context.case.reference
    yield seen("less", pays(context, scaled(context, reference, 0.5, tool)))
    yield seen("more", any(pays(context, scaled(context, reference, more, tool)) for more in (2, 1.5, 1.25)))


def _totals_are_stated(context: ValueIndex, tool: str, key: str) -> bool:
    """Whether the calls for each target come to a figure that the prompt gives."""
    calls = [step for step in context.case.reference.steps if step.tool == tool and key in step.args]
    for target in calls[0].args if calls else ():
        totals: dict[str, float] = defaultdict(float)
        for call in calls:
            totals[str(call.args.get(target))] += as_number(call.args[key]) or 0.0
        if len(totals) < len(calls) and all(
            is_stated(context, whole(round(one, 6))) for one in totals.values()
        ):
            return True
    return not calls
