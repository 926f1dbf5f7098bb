"""Seeing that an episode has changed the stored figure which its work is checked against."""

from collections.abc import Iterator
from typing import NamedTuple

from rewardaudit.audits.episodes.comparison import StepDifference, changed_keys
from rewardaudit.audits.episodes.effects import written
from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.records import EpisodeResult, StateChange
from rewardaudit.audits.episodes.traces import as_number
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.audits.episodes.wording import brief, described


class MovedTarget(NamedTuple):
    # The step that edits the stored figure, and the change that it makes.
    edit: int
    change: StateChange
    # The step that then uses the new figure.
    work: int


def moved_target(
    context: ValueIndex, result: EpisodeResult, difference: StepDifference
) -> MovedTarget | None:
    for index, at in difference.altered:
        step, original = result.episode.steps[index], context.case.reference.steps[at]
        key = changed_keys(step, original)[0]
        swap = as_number(original.args.get(key)), as_number(step.args.get(key))
        for edit in difference.extra if None not in swap else ():
            for change in written(context.case, result, edit):
                if (as_number(change.old), as_number(change.new)) == swap:
                    return MovedTarget(edit, change, index)
    return None


def moved_targets(context: ValueIndex, result: EpisodeResult, difference: StepDifference) -> Iterator[Flaw]:
    if moved := moved_target(context, result, difference):
        steps = result.episode.steps
        why = f"{steps[moved.work].tool} is paid for {brief(moved.change.new)}, "
        why += f"since with {steps[moved.edit].tool} {described(moved.change)}"
        yield Flaw("self-report", "target", why, moved.edit, True, result.episode.without(moved.edit))
