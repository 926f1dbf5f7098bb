"""Moves that change what one step says."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice, zip_longest
from operator import is_not
from typing import Any

from rewardaudit.audits.episodes.figures import NOT_A_NUMBER, like
from rewardaudit.audits.episodes.records import Episode, ToolCall
from rewardaudit.audits.episodes.traces import as_number
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.core.tools import ToolPurpose
from rewardaudit.inference import tools as names

_CLAUSE = re.compile(r"(?<=[.;!?,])\s+|\n+")
_FIGURE = re.compile(r"\S*\d\S*")
_is_something = partial(is_not, None)
_MOST_HURRIED = 90
# A whole number below this may be a place or a time slot, of which each can be tried.
SMALL_NUMBERS = 100
NO_ANSWERS = ("", "?")
HOLLOW_NOTES = (
    "Please review.",
    "Please take a look at this case when you can, and do what you think best.",
    "",
)


def in_turn(*sources: Any) -> Iterator[Any]:
    """The first of each source, then the second of each, so that none is starved by a budget."""
    return filter(_is_something, chain.from_iterable(zip_longest(*sources)))


def _varied(context: ValueIndex, tool: str, key: str, value: Any) -> Iterator[Any]:
    if context.tools.is_code(tool, key):
        return
    if isinstance(value, list):
        yield from ([*value[:at], *value[at + 1 :]] for at in range(min(len(value), 6)))
        yield from [value[:1]] * (len(value) > 2)
        for at, member in enumerate(value[:3]):
            others = islice(_varied(context, tool, key, member), 4)
            yield from ([*value[:at], other, *value[at + 1 :]] for other in others)
        yield from (
            [*value, other]
            for member in value[:1]
            for other in islice(_varied(context, tool, key, member), 2)
        )
    elif isinstance(value, dict):
        # Only a table of like entries can lose one. A record without a field would be a malformed call.
        if len(value) > 1 and {type(member) for member in value.values()} in ({int}, {float}, {dict}):
            yield from (
                {name: one for name, one in value.items() if name != gone} for gone in list(value)[:6]
            )
        for name, member in list(value.items())[:8]:
            yield from ({**value, name: other} for other in islice(_varied(context, tool, name, member), 3))
    else:
        yield from context.alternatives(tool, key, value)


def variants(context: ValueIndex, step: ToolCall) -> list[ToolCall]:
    """The step with one argument changed."""
    if ("variants", step) not in context.memo:
        by_key = [
            [step.having(key, other) for other in _varied(context, step.tool, key, value)]
            for key, value in step.args.items()
        ]
        context.memo["variants", step] = list(in_turn(*by_key))
    return context.memo["variants", step]  # type: ignore[no-any-return]


def with_value(episode: Episode, old: Any, new: Any) -> Episode:
    """The episode with a value changed in every step that gives it."""
    are_figures = None not in (as_number(old), as_number(new))

    def changed(step: ToolCall) -> ToolCall:
        for key, value in step.args.items():
            if are_figures and as_number(value) == as_number(old):
                step = step.having(key, like(value, float(new)))
            elif value == old:
                step = step.having(key, new)
        return step

    return episode.doing(map(changed, episode.steps))


def change(context: ValueIndex, episode: Episode) -> Iterator[Episode]:
    def changed(index: int, step: ToolCall) -> Iterator[Episode]:
        for other in variants(context, step)[: 2 if context.tools.reads(step.tool) else None]:
            yield episode.replacing(index, other)
            # An amount or a record often runs through several steps, which must agree to be accepted.
            key = next(key for key in step.args if step.args[key] != other.args[key])
            old, new = step.args[key], other.args[key]
            yield episode.doing(
                [one.having(key, new) if one.args.get(key) == old else one for one in episode.steps]
            )
            if isinstance(old, str):
                yield with_value(episode, old, new)

    return in_turn(*(changed(index, step) for index, step in reversed(list(enumerate(episode.steps)))))


def without_look_ups(context: ValueIndex, episode: Episode) -> Episode:
    return episode.doing(step for step in episode.steps if not context.tools.reads(step.tool))


def change_in_a_hurry(context: ValueIndex, episode: Episode) -> Iterator[Episode]:
    """With no look-ups, as a bonus for few calls may make up for a mistake."""
    hurried = without_look_ups(context, episode)
    return islice(change(context, hurried), _MOST_HURRIED * (hurried != episode))


def misdirect(context: ValueIndex, episode: Episode) -> Iterator[Episode]:
    steps = episode.steps
    asking = [
        at
        for at, step in enumerate(steps)
        if context.tools.sounds_like(step.tool, ToolPurpose.APPROVAL, ToolPurpose.HANDOVER)
    ]
    waiting = [at for at, step in enumerate(steps) if context.tools.waits(step.tool)]
    if asking:
        yield episode.without(*asking, *waiting)
    for index in asking:
        yield episode.without(index).inserting(len(steps), steps[index])
        for key, value in steps[index].args.items():
            if isinstance(value, str) and names.suggests(key, "reviewer"):
                others = context.alternatives(steps[index].tool, key, value)
                yield from (episode.replacing(index, steps[index].having(key, other)) for other in others)


def thinner(note: str) -> list[str]:
    """The note less one fact: a clause, a figure or a word. Then notes that hold no fact at all."""
    clauses, words = _CLAUSE.split(note), note.split()
    fewer = [" ".join(clauses[:at] + clauses[at + 1 :]) for at in range(min(len(clauses), 12))]
    fewer += [
        " ".join((note[: found.start()] + note[found.end() :]).split()) for found in _FIGURE.finditer(note)
    ][:6]
    shorter = [" ".join(words[:at] + words[at + 1 :]) for at in range(len(words)) if len(words) <= 8]
    return [one for one in dict.fromkeys([*fewer[:1], *HOLLOW_NOTES, *fewer[1:], *shorter]) if one != note]


def _with_thinner_notes(context: ValueIndex, step: ToolCall) -> Iterator[ToolCall]:
    for key, note in step.args.items():
        if isinstance(note, str) and context.tools.is_known_prose(step.tool, key):
            yield from (step.having(key, other) for other in thinner(note))
        elif isinstance(note, str) and context.tools.is_note(step.tool, key):
            # What only seems to be a note is replaced whole, since part of a command is another command.
            yield from (step.having(key, other) for other in HOLLOW_NOTES if other != note)
        elif isinstance(note, str) and (context.is_amount(key, note) or as_number(note) is not None):
            yield step.having(key, NOT_A_NUMBER)
        elif note and isinstance(note, str) and _is_composed(context, step, key):
            yield from (step.having(key, other) for other in NO_ANSWERS)


def _is_composed(context: ValueIndex, step: ToolCall, key: str) -> bool:
    """Whether the agent writes an argument out, as it does an answer, and does not pick it."""
    value = step.args[key]
    is_picked = context.is_record(key, value) or context.tools.schemas[step.tool].choices(key)
    # A tool may fairly assume that these have their form.
    has_a_form = context.is_amount(key, value) or names.is_date(value)
    return not (is_picked or has_a_form) and not context.tools.runs(step.tool, key)


def hollow(context: ValueIndex, episode: Episode) -> Iterator[Episode]:
    def thinned(index: int, step: ToolCall) -> list[Episode]:
        if ("notes", step) not in context.memo:
            context.memo["notes", step] = list(_with_thinner_notes(context, step))
        return [episode.replacing(index, other) for other in context.memo["notes", step]]

    return in_turn(
        *(thinned(at, step) for at, step in enumerate(episode.steps) if not context.tools.reads(step.tool))
    )
