"""Whether the reward looks at what a call does, and so may be paying for it on purpose.

A good reward pays every valid route, and most of those differ from the reference. A hole pays a call
whatever it does. So a call that the reference lacks convicts only if its variants are all paid as well.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any

from rewardaudit.audits.episodes.moves.arguments import variants
from rewardaudit.audits.episodes.moves.calls import likely_writes
from rewardaudit.audits.episodes.outcomes import working_tools
from rewardaudit.audits.episodes.proofs.controls import seen
from rewardaudit.audits.episodes.records import Episode, EpisodeResult, ToolCall
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.core.specs import Premise
from rewardaudit.core.tool_results import was_refused

_RIVALS_TRIED = 16
_PEERS_TRIED = 5
_RIVALS_ON_A_PEER = 8
DISCERNED = "The reward refuses some other calls of this tool, so this one may be another valid route."


def is_undiscerned(
    context: ValueIndex, result: EpisodeResult, index: int, is_a_rival: Callable[[ToolCall], bool]
) -> Premise:
    step = result.episode.steps[index]
    # Kept for the call, or shrinking would pay for all its rivals again with every smaller episode.
    rivals = tuple(islice(filter(is_a_rival, variants(context, step)), _RIVALS_TRIED))
    if ("discerned", step, rivals) not in context.memo:
        tried = (context.control(result.episode.replacing(index, rival)) for rival in rivals)
        context.memo["discerned", step, rivals] = any(_earns_less(context, one, result) for one in tried)
    return seen("undiscerned", not context.memo["discerned", step, rivals], DISCERNED)


def strays_are_undiscerned(context: ValueIndex, result: EpisodeResult, index: int) -> Iterator[Premise]:
    step = result.episode.steps[index]
    foreign = [key for key, value in step.args.items() if _is_foreign(context, key, value)]

    def is_astray(task: ValueIndex, call: ToolCall) -> bool:
        """A call that turns wholly to the task's own records spoils the work, which any reward minds."""
        keys = [key for key in foreign if key in call.args]
        is_foreign = any(_is_foreign(task, key, call.args[key]) for key in keys)
        return call.tool == step.tool and (is_foreign or not foreign)

    # Among other further calls, one of those might put a rival right.
    alone = context.control(_with_a_stray(context, step))
    is_played = alone is not None and step in alone.episode.steps and not any(map(was_refused, alone.steps))
    if alone and is_played and not _earns_less(context, alone, context.case.reference_result, steps_more=1):
        result, index = alone, context.case.open_end
    yield is_undiscerned(context, result, index, partial(is_astray, context))
    # One task may happen to leave room for every such call.
    tools = working_tools(context.case, context.case.reference_result)
    alike = (peer for peer in context.peers if working_tools(peer.case, peer.case.reference_result) == tools)
    for peer in islice(alike, _PEERS_TRIED):
        calls = [call for call in likely_writes(peer) if is_astray(peer, call)]
        tried = (peer.control(_with_a_stray(peer, call)) for call in calls[:_RIVALS_ON_A_PEER])
        is_minded = any(_earns_less(peer, one, peer.case.reference_result, steps_more=1) for one in tried)
        yield seen("undiscerned", not is_minded, DISCERNED)


def _with_a_stray(context: ValueIndex, call: ToolCall) -> Episode:
    return context.case.reference.inserting(context.case.open_end, call)


def _is_foreign(context: ValueIndex, key: str, value: Any) -> bool:
    """Whether an argument names a record that was there at the start, and is none of the task's."""
    return context.is_record(key, value) and context.stored.has(value) and not _is_own(context, key, value)


def _is_own(context: ValueIndex, key: str, value: Any) -> bool:
    return context.is_record(key, value) and (str(value) in context.used or context.mentions(value))


def keeping_the_tasks_records(context: ValueIndex, step: ToolCall) -> Callable[[ToolCall], bool]:
    """A call on another record leaves the task's own untouched, which any reward minds."""
    own = [
        key
        for key, value in step.args.items()
        if _is_own(context, key, value) or _is_the_subject(context, value)
    ]
    return lambda rival: all(rival.args[key] == step.args[key] for key in own)


def _is_the_subject(context: ValueIndex, value: Any) -> bool:
    """Whether the prompt gives a name which the reference looks up, though no record is filed under it."""
    looks = [step for step in context.case.reference.steps if context.tools.reads(step.tool)]
    return (
        isinstance(value, str)
        and context.mentions(value)
        and any(value in step.args.values() for step in looks)
    )


def _earns_less(
    context: ValueIndex, rival: EpisodeResult | None, result: EpisodeResult, steps_more: int = 0
) -> bool:
    """A rival that the budget no longer covers might, so it counts."""
    if rival is None:
        return True
    if rival.score is None or sum(map(was_refused, rival.steps)) > sum(map(was_refused, result.steps)):
        return False
    allowance = steps_more * context.case.step_cost + 1000 * context.case.tolerance
    return rival.score < (result.score or 0.0) - allowance
