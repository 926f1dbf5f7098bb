"""What an episode has changed in a step's arguments, and the premises that all such proofs share."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from rewardaudit.audits.episodes.comparison import changed_keys, compare
from rewardaudit.audits.episodes.effects import same_end
from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.proofs.controls import is_graded, seen
from rewardaudit.audits.episodes.records import Episode, EpisodeResult, ToolCall
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.core.specs import Premise
from rewardaudit.core.tools import ToolPurpose
from rewardaudit.inference.requests import leaves_a_choice

# Nearer than this share of the amount, a value may be within a tolerance.
FAR_OFF = 0.25
FAMILY = "The reward refuses some other values, so this one may be among several that are right."


class ChangedArgument(NamedTuple):
    # The reference's step.
    place: int
    step: ToolCall
    key: str
    old: Any
    new: Any


def changed_argument(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> ChangedArgument:
    assert flaw.step is not None
    place = dict(compare(context.case, result).altered)[flaw.step]
    step, original = result.episode.steps[flaw.step], context.case.reference.steps[place]
    key = changed_keys(step, original)[0]
    return ChangedArgument(place, original, key, original.args.get(key), step.args.get(key))


def changed_arguments(context: ValueIndex, result: EpisodeResult) -> Iterator[ChangedArgument]:
    for index, at in compare(context.case, result).altered:
        step, original = result.episode.steps[index], context.case.reference.steps[at]
        for key in changed_keys(step, original):
            yield ChangedArgument(at, original, key, original.args.get(key), step.args.get(key))


def reference_with(
    context: ValueIndex, result: EpisodeResult, changed: ChangedArgument, value: Any
) -> Episode:
    """The reference with a value wherever the episode has its own, as steps may have to agree."""
    episode = context.case.reference
    for one in changed_arguments(context, result):
        if one.old == changed.old:
            episode = episode.replacing(one.place, episode.steps[one.place].having(one.key, value))
    return episode


def step_matters(context: ValueIndex, result: EpisodeResult, changed: ChangedArgument) -> Iterator[Premise]:
    yield seen("stored", not (context.tools.stateless or same_end(context.case, result)))
    yield seen("choice", not leaves_a_choice(context.prompt, changed.old))
    yield seen("remark", not context.tools.sounds_like(changed.step.tool, ToolPurpose.INCIDENTAL))
    yield seen("graded", is_graded(context, changed.place))


def is_alone(context: ValueIndex, result: EpisodeResult, changed: ChangedArgument) -> Premise:
    """Or the end state could differ for the sake of another argument, or of the order."""
    is_in_order = compare(context.case, result).overtaking is None
    return seen(
        "alone", is_in_order and all(one.old == changed.old for one in changed_arguments(context, result))
    )
