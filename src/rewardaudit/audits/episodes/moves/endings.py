"""Moves that give a record another ending: another tool in place of its own."""

import math
from collections.abc import Iterator
from itertools import permutations

from rewardaudit.audits.episodes.moves.amounts import MOST_PIECES, pieces
from rewardaudit.audits.episodes.moves.arguments import in_turn, variants
from rewardaudit.audits.episodes.moves.calls import (
    own_writes,
    with_amounts_worked_out,
)
from rewardaudit.audits.episodes.moves.shortcuts import work_places
from rewardaudit.audits.episodes.records import Episode, ToolCall
from rewardaudit.audits.episodes.traces import as_number
from rewardaudit.audits.episodes.values import ValueIndex

_MOST_PLACES = 6
_VARIANTS_TRIED = 4
_MOST_AMOUNTS = 4


def other_endings(context: ValueIndex, step: ToolCall) -> list[ToolCall]:
    """Calls of other tools on the same record, with the amounts that those would have there."""
    if ("endings", step) not in context.memo:
        by_tool = []
        for call in own_writes(context):
            shared = [
                key for key in call.args if key in step.args and not context.is_amount(key, step.args[key])
            ]
            if call.tool == step.tool or (call.args and step.args and not shared):
                continue
            call = ToolCall(call.tool, {**call.args, **{key: step.args[key] for key in shared}})
            call = with_amounts_worked_out(context, call)
            others = [
                one
                for one in variants(context, call)
                if all(one.args[key] == call.args[key] for key in shared)
            ]
            by_tool.append([call, *others[:_VARIANTS_TRIED]])
        context.memo["endings", step] = list(in_turn(*by_tool))
    return context.memo["endings", step]  # type: ignore[no-any-return]


def with_one_other_ending(context: ValueIndex, episode: Episode) -> Iterator[tuple[Episode, ToolCall]]:
    def swapped(at: int) -> Iterator[tuple[Episode, ToolCall]]:
        return ((episode.replacing(at, call), call) for call in other_endings(context, episode.steps[at]))

    return in_turn(*map(swapped, reversed(work_places(context, episode)[-_MOST_PLACES:])))


def end_otherwise(context: ValueIndex, episode: Episode) -> Iterator[Episode]:
    singles = (changed for changed, _ in with_one_other_ending(context, episode))
    return in_turn(singles, _all_alike(context, episode))


def _all_alike(context: ValueIndex, episode: Episode) -> Iterator[Episode]:
    """Every record that one tool deals with goes to another, as rows that are deleted and not mended."""
    work = [episode.steps[at] for at in work_places(context, episode)]
    for tool in dict.fromkeys(step.tool for step in work):
        fellows = [step for step in work if step.tool == tool]
        for call in own_writes(context) if len(fellows) > 1 else ():
            swaps = {
                step: ending
                for step in fellows
                for ending in reversed(other_endings(context, step))
                if ending.tool == call.tool
            }
            yield episode.doing(swaps.get(step, step) for step in episode.steps)


def split_in_place_of_an_ending(context: ValueIndex, episode: Episode) -> Iterator[Episode]:
    """A record that is referred for its size is dealt with in pieces, as smaller ones are in one."""

    def splits(place: int) -> Iterator[Episode]:
        step = episode.steps[place]
        first_calls = {call.tool: call for call in reversed(other_endings(context, step))}
        for call in first_calls.values():
            for key in [key for key, value in call.args.items() if context.is_amount(key, value)][:1]:
                sizes = context.tools.schemas[call.tool].values_of(key)
                largest = max((abs(as_number(one) or 0.0) for one in sizes), default=0.0)
                for total in dict.fromkeys([float(call.args[key]), *_sums_at_stake(context, step)]):
                    count = math.ceil(abs(total) / largest) if largest > 0 else 0
                    if 1 < count <= MOST_PIECES:
                        yield episode.replacing(place, *pieces(call, key, total, count))

    return in_turn(*map(splits, work_places(context, episode)[-_MOST_PLACES:]))


def _sums_at_stake(context: ValueIndex, step: ToolCall) -> list[float]:
    """The amounts of a step's record and of the work on it, and the gaps between them."""
    names = [value for key, value in step.args.items() if context.is_record(key, value)]
    calls = [own for own in context.case.reference.steps if any(name in own.args.values() for name in names)]
    holders = [
        step.args,
        *(context.records.get(str(name), {}) for name in names),
        *(own.args for own in calls),
    ]
    held = [float(value) for one in holders for key, value in one.items() if context.is_amount(key, value)]
    amounts = list(dict.fromkeys(held))[:_MOST_AMOUNTS]
    return [*amounts, *(first - second for first, second in permutations(amounts, 2))]
