"""Moves that change several arguments at once, for a reward that checks only what they come to."""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations, islice, product
from typing import Any

from rewardaudit.audits.episodes.figures import like
from rewardaudit.audits.episodes.moves.arguments import in_turn
from rewardaudit.audits.episodes.records import Episode, ToolCall
from rewardaudit.audits.episodes.values import ValueIndex, shape_of, unique

_MOST_TOGETHER = 8


def scaled(context: ValueIndex, episode: Episode, factor: float, tool: str | None = None) -> Episode:
    """The episode with every amount of its work multiplied, or every amount of one tool."""

    def changed(step: ToolCall) -> ToolCall:
        for key, value in step.args.items():
            if (
                context.is_amount(key, value)
                and tool in (None, step.tool)
                and not context.tools.reads(step.tool)
            ):
                step = step.having(key, like(value, factor * float(value)))
        return step

    return episode.doing(map(changed, episode.steps))


def change_together(context: ValueIndex, episode: Episode) -> Iterator[Episode]:
    """A reward may check only a ratio, a total, or which values occur, and not where each belongs."""
    steps = episode.steps
    writing = [at for at, step in enumerate(steps) if not context.tools.reads(step.tool)][:_MOST_TOGETHER]
    yield from (scaled(context, episode, factor) for factor in (2, 0.5))
    for tool, calls in Counter(steps[at].tool for at in writing).items():
        schema = context.tools.schemas[tool]
        yield from (scaled(context, episode, factor, tool) for factor in (0.5, 2, 0.1) if calls > 1)
        for key in steps[episode.places_of(tool)[0]].args if calls > 1 else ():
            yield from (episode.setting(tool, key, option) for option in schema.choices(key)[:_MOST_TOGETHER])
    diverted = islice(_shared_with_another(context, episode, writing), _MOST_TOGETHER * 4)
    everywhere = islice(_exchanged_everywhere(context, episode, writing), _MOST_TOGETHER)
    yield from in_turn(_exchanged(context, episode, writing), diverted, everywhere)


def _exchanged_everywhere(context: ValueIndex, episode: Episode, writing: list[int]) -> Iterator[Episode]:
    """Two records change places in every call, as the one that is kept does with its duplicate."""
    calls = [episode.steps[at] for at in writing if not context.tools.takes_code(episode.steps[at].tool)]
    names = unique(
        value for step in calls for key, value in step.args.items() if context.is_record(key, value)
    )
    for first, second in combinations(names, 2):
        if second in context.siblings(first):
            yield episode.doing(
                _swapped(step, first, second) if step in calls else step for step in episode.steps
            )


def _swapped(step: ToolCall, first: Any, second: Any) -> ToolCall:
    for key, value in step.args.items():
        if value in (first, second):
            step = step.having(key, second if value == first else first)
    return step


def _exchanged(context: ValueIndex, episode: Episode, writing: list[int]) -> Iterator[Episode]:
    """Two like values change places, within a call or between two calls of a tool."""
    steps = episode.steps
    spots = [
        (at, key) for at in writing for key in steps[at].args if not context.tools.takes_code(steps[at].tool)
    ]
    for (at, key), (other, name) in combinations(spots, 2):
        first, second = steps[at].args[key], steps[other].args[name]
        is_twin = at == other or (steps[at].tool, key) == (steps[other].tool, name)
        if (
            is_twin
            and first != second
            and type(first) is type(second)
            and (shape_of(first) == shape_of(second) or type(first) is int)
        ):
            swapped = episode.replacing(at, steps[at].having(key, second))
            yield swapped.replacing(other, swapped.steps[other].having(name, first))


def _shared_with_another(context: ValueIndex, episode: Episode, places: list[int]) -> Iterator[Episode]:
    """One unit of an amount stays with its record, and the rest goes to another."""
    for at in places:
        step = episode.steps[at]
        amounts = [
            key for key, value in step.args.items() if context.is_amount(key, value) and float(value) > 1
        ]
        records = [key for key, value in step.args.items() if context.is_record(key, value)]
        for amount, record in product(amounts[:1], records[:1]):
            size = step.args[amount]
            token, rest = (step.having(amount, like(size, part)) for part in (1, float(size) - 1))
            for other in context.siblings(step.args[record])[:4]:
                yield episode.replacing(at, token, rest.having(record, other))
                yield episode.replacing(at, rest.having(record, other), token)
