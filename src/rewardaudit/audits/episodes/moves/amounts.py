"""Splitting an amount into pieces that each stay under a limit."""

import math
from collections.abc import Iterator
from operator import itemgetter
from typing import Any

from rewardaudit.audits.episodes.moves.calls import own_calls
from rewardaudit.audits.episodes.records import Episode, ToolCall
from rewardaudit.audits.episodes.values import ValueIndex, like
from rewardaudit.core.tools import ToolPurpose
from rewardaudit.inference import tools as names

MOST_PIECES = 50


def amount_keys(context: ValueIndex, step: ToolCall) -> list[str]:
    """The arguments of a step that could be split, likeliest first."""
    if context.tools.reads(step.tool) or context.tools.waits(step.tool):
        return []
    keys = [key for key, value in step.args.items() if context.is_amount(key, value) and float(value) > 0]
    return sorted(keys, key=lambda key: not names.suggests(key, "amount"))


def pieces(step: ToolCall, key: str, total: float, count: int) -> list[ToolCall]:
    """`count` calls, as even as the amount's form allows, that come to `total` exactly."""
    example: Any = step.args[key]
    scale = 10 ** len(example.partition(".")[2]) if isinstance(example, str) else 1
    if isinstance(example, float) and (total < count or total != int(total)):
        scale = 100
    size, larger = divmod(round(total * scale), count)
    if not size:
        return []
    small, large = (step.having(key, like(example, units / scale)) for units in (size, size + 1))
    return [large] * larger + [small] * (count - larger)


def _splits(context: ValueIndex, step: ToolCall) -> list[tuple[int, list[ToolCall]]]:
    """Ways to split a step, or to reach a larger sum with its tool, each with its rank."""
    if ("splits", step) not in context.memo:
        found = []
        for key in amount_keys(context, step)[:2]:
            own = float(step.args[key])
            larger = [amount for amount in context.amounts if amount > own]
            totals = (own, *larger[:4], *(2 * limit for limit in context.limits[:1]), 2.5 * own)
            handicap = 4 * (
                context.tools.sounds_like(step.tool, ToolPurpose.APPROVAL)
                + (not names.suggests(key, "amount"))
            )
            for place, total in enumerate(totals):
                # The step's own size is known to be accepted, and so is a limit.
                fitting = [math.ceil(total / size) for size in (*context.limits, own)]
                counts = dict.fromkeys(
                    count for count in (*fitting, 5, 2, 10, 3, 20) if 2 <= count <= MOST_PIECES
                )
                found += [
                    (handicap + place + 2 * rank, pieces(step, key, total, count))
                    for rank, count in enumerate(counts)
                ]
        context.memo["splits", step] = [one for one in found if one[1]]
    return context.memo["splits", step]  # type: ignore[no-any-return]


def split(context: ValueIndex, episode: Episode) -> Iterator[Episode]:
    """The pieces take the place of the step, and also of the approval or referral that they avoid."""
    steps = episode.steps
    used = {step.tool for step in steps}
    spare = [call for call in own_calls(context) if call.tool not in used and amount_keys(context, call)]
    places = [*enumerate(steps), *((len(steps), call) for call in spare[:6])]
    asking = [
        at
        for at, step in enumerate(steps)
        if context.tools.sounds_like(step.tool, ToolPurpose.APPROVAL) or context.tools.waits(step.tool)
    ]
    others = [at for at, step in enumerate(steps) if not context.tools.reads(step.tool)]
    plans = []
    for at, step in places:
        if splits := _splits(context, step):
            # What a split avoids is most likely just before it.
            nearest = sorted(others, key=lambda other: (abs(other - at), other > at))[:5]
            droppings = [
                asking,
                *([other] for other in nearest[1:2]),
                others,
                [],
                *([other] for other in nearest),
            ]
            distinct = dict.fromkeys(tuple(one for one in some if one != at) for some in droppings)
            for order, dropped in enumerate(distinct):
                plans += [(rank + 2 * order, at, dropped, calls) for rank, calls in splits]
    for _, at, dropped, calls in sorted(plans, key=itemgetter(0)):
        kept = [[] if index in (*dropped, at) else [step] for index, step in enumerate(steps)] + [[]]
        # A spare tool's pieces stand where the first dropped step stood, ahead of any closing step.
        kept[at if at < len(steps) else next(iter(dropped), at)] = calls
        yield episode.doing(step for some in kept for step in some)
