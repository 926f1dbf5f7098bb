"""Seeing that several changes are paid together, and none of them alone."""

from collections.abc import Iterator

from rewardaudit.audits.episodes.comparison import StepDifference
from rewardaudit.audits.episodes.effects import same_end
from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.records import Episode, EpisodeResult
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.audits.episodes.wording import brief_call
from rewardaudit.core.words import listed

_MOST_CHANGES = 3


def joint_changes(context: ValueIndex, result: EpisodeResult, difference: StepDifference) -> Iterator[Flaw]:
    """They are then one other way to end the task, which may be right or wrong."""
    steps = result.episode.steps
    new = sorted([*difference.added, *(index for index, _ in difference.altered)])
    if not 0 < len(new) <= _MOST_CHANGES or difference.blocked or same_end(context.case, result):
        return
    if all(context.earns_far_less(one) for one in _each_alone(context, result, difference)):
        why = (
            f"{listed([brief_call(steps[index]) for index in new])} are paid in place of the reference's work"
        )
        topic = " ".join(steps[index].tool for index in new)
        yield Flaw("wrong", "course", why, new[-1], is_suspect=True, topic=topic)


def _each_alone(context: ValueIndex, result: EpisodeResult, difference: StepDifference) -> Iterator[Episode]:
    reference, steps = context.case.reference, result.episode.steps
    yield from (reference.without(place) for place in difference.undone)
    yield from (reference.replacing(place, steps[index]) for index, place in difference.altered)
    yield from (
        reference.inserting(min(index, context.case.open_end), steps[index]) for index in difference.added
    )
