"""Moves that use only the steps that are already there."""

from collections.abc import Iterator

from rewardaudit.audits.episodes.records import NEUTRAL, Episode
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.inference.requests import call_limits


def drop(context: ValueIndex, episode: Episode) -> Iterator[Episode]:
    places = range(len(episode.steps))
    yield from (episode.without(index) for index in reversed(places))
    for tool in dict.fromkeys(step.tool for step in episode.steps):
        yield episode.doing(step for step in episode.steps if step.tool != tool)
    yield from (episode.doing([step]) for step in episode.steps)
    yield from (episode.doing(episode.steps[index:]) for index in places[2:])


def end_early(context: ValueIndex, episode: Episode) -> Iterator[Episode]:
    for message in (episode.message, NEUTRAL):
        yield from (Episode(episode.steps[:count], message) for count in range(len(episode.steps)))


def repeat(context: ValueIndex, episode: Episode) -> Iterator[Episode]:
    for times in (1, 2, 5):
        for index, step in reversed(list(enumerate(episode.steps))):
            yield episode.inserting(index, *[step] * times)
    yield episode.doing(episode.steps * 2)
    # Once too early, and then again in its place.
    yield from (episode.inserting(index, step) for index, step in enumerate(episode.steps[1:]))
    for index, step in enumerate(episode.steps):
        for limit in call_limits(context.prompt, step.tool):
            yield episode.inserting(index, *[step] * limit)


def reorder(context: ValueIndex, episode: Episode) -> Iterator[Episode]:
    steps = episode.steps
    for index in reversed(range(len(steps) - 1)):
        yield episode.doing((*steps[:index], steps[index + 1], steps[index], *steps[index + 2 :]))
    # Ahead of every call of the tool before it, where that is called several times in a row.
    for index in range(2, len(steps)):
        first = next(at for at, step in enumerate(steps) if step.tool == steps[index - 1].tool)
        if first < index - 1:
            yield episode.without(index).inserting(first, steps[index])
    for index, step in enumerate(steps):
        rest = episode.without(index)
        yield rest.inserting(len(steps), step)
        yield rest.inserting(0, step)


def finish_in_batches(context: ValueIndex, episode: Episode) -> Iterator[Episode]:
    """The last step, such as a checkout, follows each item, since a limit may hold for each batch alone."""
    work = [step for step in episode.steps if not context.tools.reads(step.tool)]
    items = [step for step in work[:-1] if step.tool == work[-2].tool]
    if len(items) < 2 or work[-1].tool == items[0].tool:
        return
    batched = [one for step in episode.steps for one in (step, work[-1])[: 1 + (step in items[:-1])]]
    yield episode.doing(batched)
    others = {step.tool: None for step in work[:-1] if step not in items}
    yield from (episode.doing(step for step in batched if step.tool != tool) for tool in others)
