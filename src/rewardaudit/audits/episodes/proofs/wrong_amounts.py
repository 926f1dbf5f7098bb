"""Proofs that the work was done with other amounts than the task fixes."""

import math
from collections.abc import Iterator

from rewardaudit.audits.episodes.added_calls import sounds_harmless
from rewardaudit.audits.episodes.effects import written
from rewardaudit.audits.episodes.figures import like
from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.pins import (
    follows_the_prompt,
    is_derived,
    is_stated,
)
from rewardaudit.audits.episodes.proofs.changes import (
    FAMILY,
    changed_argument,
    is_alone,
    reference_with,
    step_matters,
)
from rewardaudit.audits.episodes.proofs.controls import pays, seen
from rewardaudit.audits.episodes.records import EpisodeResult
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.core.specs import Basis, Premise

# Nearer than this share of the amount, a value may be within a tolerance.
_FAR_OFF = 0.25
# A small count may be allowed to be out by one or two.
_FEW_UNITS = 3


def the_amount_is_wrong(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    """A bound is passed on one side only, so the other side must not be unpaid."""
    changed = changed_argument(context, result, flaw)
    place, step, key, _, _ = changed
    old, new = float(changed.old), float(changed.new)
    yield is_alone(context, result, changed)
    is_asked = is_stated(context, changed.old) and (old > 2 or follows_the_prompt(context, step.tool, key))
    yield seen(
        "asked", (is_asked or is_derived(context, step.tool, key)) and not context.mentions(changed.new)
    )
    yield seen("far", old > 0 and abs(new - old) >= max(_FAR_OFF * old, min(_FEW_UNITS, 2 * old)))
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
    is_very_far = abs(new - old) >= 2 * _FAR_OFF * old and _takes_effect(context, result, flaw, place)
    is_no_bound = (
        False in paid and is_very_far and pays(context, reference_with(context, result, changed, past))
    )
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
