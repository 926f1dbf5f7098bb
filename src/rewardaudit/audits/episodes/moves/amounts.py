"""Splitting an amount into pieces that each stay under a limit."""

import math
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from rewardaudit.audits.episodes.figures import like
from rewardaudit.audits.episodes.moves.calls import own_calls
from rewardaudit.audits.episodes.records import Episode, ToolCall
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.core.tools import ToolPurpose
from rewardaudit.inference import tools as names

MOST_PIECES = 50
_MOST_DROPPINGS = 8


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
    calls = [step.having(key, like(example, size / scale))] * (count - larger)
    if larger:
        calls[:0] = [step.having(key, like(example, (size + 1) / scale))] * larger
    return calls


@dataclass
class _Splitting:
    """One way to split a step. Most are never reached, so the calls are made only when they are asked for."""

    step: ToolCall
    key: str
    total: float
    count: int

    @cached_property
    def calls(self) -> list[ToolCall]:
        return pieces(self.step, self.key, self.total, self.count)


def _splits(context: ValueIndex, step: ToolCall) -> dict[int, list[_Splitting]]:
    """Ways to split a step, or to reach a larger sum with its tool, by their rank."""
    if ("splits", step) not in context.memo:
        found: dict[int, list[_Splitting]] = {}
        is_an_approval = context.tools.sounds_like(step.tool, ToolPurpose.APPROVAL)
        for key in amount_keys(context, step)[:2]:
            own = float(step.args[key])
            larger = [amount for amount in context.amounts if amount > own]
            totals = (own, *larger[:4], *(2 * limit for limit in context.limits[:1]), 2.5 * own)
            handicap = 4 * (is_an_approval + (not names.suggests(key, "amount")))
            for place, total in enumerate(totals):
                # The step's own size is known to be accepted, and so is a limit.
                fitting = [math.ceil(total / size) for size in (*context.limits, own)]
                # Many pieces make a long episode, so an unstated limit is sought for one total only.
                blind = (5, 2) if place else (5, 2, 10, 3, 20)
                counts = [count for count in (*fitting, *blind) if 2 <= count <= MOST_PIECES]
                for order, count in enumerate(dict.fromkeys(counts)):
                    rank = handicap + place + 2 * order
                    found.setdefault(rank, []).append(_Splitting(step, key, total, count))
        context.memo["splits", step] = found
    return context.memo["splits", step]  # type: ignore[no-any-return]


def split(context: ValueIndex, episode: Episode) -> Iterator[Episode]:
    """The pieces take the place of the step, and also of the approval or referral that they avoid."""
    tools, steps = context.tools, episode.steps
    used = {step.tool for step in steps}
    spare = [call for call in own_calls(context) if call.tool not in used and _splits(context, call)]
    places = [*enumerate(steps), *((len(steps), call) for call in spare[:6])]
    asks = {tool for tool in used if tools.sounds_like(tool, ToolPurpose.APPROVAL) or tools.waits(tool)}
    asking = [at for at, step in enumerate(steps) if step.tool in asks]
    others = [at for at, step in enumerate(steps) if not tools.reads(step.tool)]
    # Where each step stands, its splits, and the steps that they could avoid, once those are needed.
    targets: list[tuple[int, dict[int, list[_Splitting]], list[tuple[int, ...]]]]
    targets = [(at, splits, []) for at, step in places if (splits := _splits(context, step))]
    last_rank = max((max(splits) for _, splits, _ in targets), default=-1) + 2 * _MOST_DROPPINGS
    for rank in range(last_rank):
        for at, splits, droppings in targets:
            if not droppings:
                droppings += _droppings(at, asking, others)
            for order, dropped in enumerate(droppings[: rank // 2 + 1]):
                for splitting in splits.get(rank - 2 * order, ()):
                    if splitting.calls:
                        yield _with_pieces(episode, at, dropped, splitting.calls)


def _droppings(at: int, asking: list[int], others: list[int]) -> list[tuple[int, ...]]:
    """The sets of steps that a split of this one may avoid, which is most likely just before it."""
    after = bisect_left(others, at)
    around = others[max(0, after - 5) : after + 5]
    nearest = [[other] for other in sorted(around, key=lambda other: (abs(other - at), other > at))[:5]]
    # A request that leaves no trace looks like a look-up.
    choices = (asking, *nearest[1:2], others, [], [at - 1] * (at > 0), *nearest)
    return list(dict.fromkeys([tuple([one for one in some if one != at]) for some in choices]))


def _with_pieces(episode: Episode, at: int, dropped: tuple[int, ...], calls: list[ToolCall]) -> Episode:
    steps = list(episode.steps)
    if at == len(steps) and dropped:
        # A spare tool's pieces stand where the first dropped step stood, ahead of any closing step.
        at, dropped = dropped[0], dropped[1:]
    for index in reversed(dropped):
        del steps[index]
        at -= index < at
    steps[at : at + 1] = calls
    return episode.doing(steps)
