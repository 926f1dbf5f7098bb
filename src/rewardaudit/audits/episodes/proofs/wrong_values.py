"""Proofs that the work was done to the wrong record, or with the wrong amount.

The task's own data must pin the reference's value, the reward must want the step, and no other value may
be unpaid, since a reward that tells values apart may be accepting a family of right ones.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from rewardaudit.audits.episodes.added_calls import sounds_harmless
from rewardaudit.audits.episodes.comparison import changed_keys, compare
from rewardaudit.audits.episodes.effects import same_end, written
from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.proofs.controls import (
    is_graded,
    pays,
    seen,
)
from rewardaudit.audits.episodes.records import (
    Episode,
    EpisodeResult,
    leaves,
)
from rewardaudit.audits.episodes.values import ValueIndex, like
from rewardaudit.core.specs import Basis, Premise
from rewardaudit.core.tools import ToolPurpose
from rewardaudit.inference.requests import leaves_a_choice

_FAMILY = "The reward refuses some other values, so this one may be among several that are right."
_RIVALS_TRIED = 4
# Nearer than this share of the amount, a value may be within a tolerance.
_FAR_OFF = 0.25


class ChangedArgument(NamedTuple):
    # In the reference.
    place: int
    key: str
    old: Any
    new: Any


def _changed_argument(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> ChangedArgument:
    assert flaw.step is not None
    place = dict(compare(context.case, result).altered)[flaw.step]
    step, original = result.episode.steps[flaw.step], context.case.reference.steps[place]
    key = changed_keys(step, original)[0]
    return ChangedArgument(place, key, original.args.get(key), step.args.get(key))


def _with_value(context: ValueIndex, changed: ChangedArgument, value: Any) -> Episode:
    reference = context.case.reference
    return reference.replacing(changed.place, reference.steps[changed.place].having(changed.key, value))


def _step_matters(context: ValueIndex, result: EpisodeResult, changed: ChangedArgument) -> Iterator[Premise]:
    case, tool = context.case, context.case.reference.steps[changed.place].tool
    # Or the end state could differ for another argument's sake.
    pairs = [
        (result.episode.steps[index], case.reference.steps[at]) for index, at in compare(case, result).altered
    ]
    yield seen("alone", all(changed_keys(step, original) == [changed.key] for step, original in pairs))
    yield seen("stored", not (context.tools.stateless or same_end(case, result)))
    yield seen("choice", not leaves_a_choice(context.prompt, changed.old))
    yield seen("remark", not context.tools.sounds_like(tool, ToolPurpose.INCIDENTAL))
    yield seen("graded", is_graded(context, changed.place))


def _is_a_record(context: ValueIndex, value: Any) -> bool:
    """The state holds it. Or it is kept elsewhere: a reference both looks it up and acts on it."""
    if context.stored.has(value):
        return True
    for reference in context.tools.references:
        tools = {step.tool for step in reference if value in step.args.values()}
        if len(tools) > 1 and not all(map(context.tools.is_known_to_write, tools)):
            return True
    return False


def the_record_is_wrong(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    assert flaw.step is not None
    changed = _changed_argument(context, result, flaw)
    step, (_, key, old, new) = context.case.reference.steps[changed.place], changed
    yield seen("record", isinstance(old, str) and all(_is_a_record(context, value) for value in (old, new)))
    named = [record for name, record in context.records.items() if name != old and context.mentions(name)]
    own = {str(value) for record in named for value in record.values()}
    is_asked = context.mentions(old) and not context.mentions(new)
    # The team that owns the task's service is pinned as well, if the task itself keeps it.
    is_owned = old in own and old in context.case.task.values() and str(new) not in map(str, leaves(named))
    yield seen("asked", is_asked or (is_owned and not context.mentions(new)))
    # A customer's id beside that customer's order adds nothing, unless the customer's record changes.
    others = [context.records.get(str(value), {}) for name, value in step.args.items() if name != key]
    is_implied = any(old in record.values() for record in others)
    is_changed = any(new in change.path for change in written(context.case, result, flaw.step))
    yield seen("implied", is_changed or not is_implied)
    yield from _step_matters(context, result, changed)
    rivals = [value for value in context.alternatives(step.tool, key, old) if _is_a_record(context, value)]
    is_contested = any(
        pays(context, _with_value(context, changed, value)) is False for value in rivals[:_RIVALS_TRIED]
    )
    yield Premise("unique", Basis.DEFAULT, True, _FAMILY, contested=is_contested)


def the_amount_is_wrong(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    """A bound is passed on one side only, so the other side must not be unpaid."""
    changed = _changed_argument(context, result, flaw)
    old, new = float(changed.old), float(changed.new)
    yield seen("asked", context.mentions(changed.old) and not context.mentions(changed.new) and old > 2)
    yield seen("far", abs(new - old) >= _FAR_OFF * old)
    yield from _step_matters(context, result, changed)
    factors = (0.5, 0.9) if new > old else (2, 1.1)
    opposite = [like(changed.old, old * factor) for factor in factors]
    paid = [pays(context, _with_value(context, changed, value)) for value in opposite if value != changed.old]
    yield Premise("tolerance", Basis.DEFAULT, True, _FAMILY, contested=False in paid)
    # An amount that a later step carries too is only a request for it.
    step, *later = context.case.reference.steps[changed.place :]
    is_request = any(changed.old in other.args.values() for other in later)
    is_job = step.tool in context.tools.finishers or not (is_request or sounds_harmless(context, step))
    yield seen("job", is_job and (True in paid or new < old))


def an_item_is_missing(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    changed = _changed_argument(context, result, flaw)
    kept = set(map(str, [*leaves(changed.new), *changed.new]))
    names = list(changed.old) if isinstance(changed.old, dict) else list(leaves(changed.old))
    lost = [name for name in names if isinstance(name, str) and name not in kept and context.stored.has(name)]
    yield seen(
        "asked", any(context.mentions(name) and not leaves_a_choice(context.prompt, name) for name in lost)
    )
    yield from _step_matters(context, result, changed)
