"""Moves that give a record another ending: another tool in place of its own, perhaps after an edit."""

from collections.abc import Iterator
from itertools import islice

from rewardaudit.audits.episodes.moves.arguments import in_turn, variants
from rewardaudit.audits.episodes.moves.calls import likely_writes, own_writes, with_amounts_worked_out
from rewardaudit.audits.episodes.moves.shortcuts import likeliest_pairs, work_places
from rewardaudit.audits.episodes.records import Episode, ToolCall
from rewardaudit.audits.episodes.values import ValueIndex

_MOST_PLACES = 6
_VARIANTS_TRIED = 4
_MOST_EDITS = 24
_MOST_ENDINGS = 12
_MOST_PAIRS = 120


def _other_endings(context: ValueIndex, step: ToolCall) -> list[ToolCall]:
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


def _with_one_other_ending(context: ValueIndex, episode: Episode) -> Iterator[tuple[Episode, ToolCall]]:
    def swapped(at: int) -> Iterator[tuple[Episode, ToolCall]]:
        return ((episode.replacing(at, call), call) for call in _other_endings(context, episode.steps[at]))

    return in_turn(*map(swapped, reversed(work_places(context, episode)[-_MOST_PLACES:])))


def end_otherwise(context: ValueIndex, episode: Episode) -> Iterator[Episode]:
    singles = (changed for changed, _ in _with_one_other_ending(context, episode))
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
                for ending in reversed(_other_endings(context, step))
                if ending.tool == call.tool
            }
            yield episode.doing(swaps.get(step, step) for step in episode.steps)


def edit_then_end_otherwise(context: ValueIndex, episode: Episode) -> Iterator[Episode]:
    """A reward may work out the right ending from facts that a tool can change."""
    if episode != context.case.reference:
        return iter(())
    tools = context.tools
    edits = [call for call in (*own_writes(context), *likely_writes(context)) if tools.is_unneeded(call.tool)]
    swaps = _with_one_other_ending(context, episode)
    endings = [changed for changed, call in swaps if not tools.is_unneeded(call.tool)][:_MOST_ENDINGS]
    pairs = likeliest_pairs(endings, list(dict.fromkeys(edits))[:_MOST_EDITS])
    return (ending.inserting(0, edit) for ending, edit in islice(pairs, _MOST_PAIRS))
