"""Whether an episode does its work after a deadline that the task seems to state."""

from typing import Any

from rewardaudit.audits.episodes.effects import acts
from rewardaudit.audits.episodes.records import EpisodeResult
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.inference import requests
from rewardaudit.inference.tools import is_date

# Where the state shows no clock, this many waits are taken to pass any deadline.
_MANY_WAITS = 10
_DEEPEST_CLOCK = 2


def deadlines(context: ValueIndex) -> list[Any]:
    if "deadlines" not in context.memo:
        stated: list[Any] = [*requests.stated_deadlines(context.prompt)]
        holders = [context.case.task, context.case.start, *map(context.records.get, sorted(context.used))]
        for holder in holders:
            if isinstance(holder, dict):
                stated += [value for key, value in holder.items() if requests.is_deadline_field(key)]
        dates = [value for value in stated if is_date(value)]
        numbers = [float(value) for value in stated if str(value).replace(".", "", 1).isdecimal()]
        context.memo["deadlines"] = [*dates, *numbers]
    return list(context.memo["deadlines"])


def may_pass_time(context: ValueIndex, tool: str) -> bool:
    """Whether all that a tool was seen to change is one number at the top of the state, as a clock is."""
    start, tables = context.case.start, context.tools.tables.get(tool, set())
    if len(tables) != 1 or not isinstance(start, dict) or tool in context.tools.finishers:
        return False
    return all(type(start.get(name)) in (int, float) or is_date(start.get(name)) for name in tables)


def missed_deadline(context: ValueIndex, result: EpisodeResult) -> str:
    """How the episode is late where the reference is not, or ""."""
    limits = deadlines(context)
    if not limits:
        return ""
    own, usual = _clocks(context, result), _clocks(context, context.case.reference_result)
    for path, (start, now) in own.items():
        on_time = usual.get(path, (start, start))[1]
        for limit in limits:
            if isinstance(limit, str) != isinstance(now, str):
                continue
            # "Within 15 minutes" counts from the start, and "by day 3" does not.
            for cutoff in [limit] if isinstance(limit, str) else [limit, start + limit]:
                if on_time <= cutoff < (now[: len(cutoff)] if isinstance(now, str) else now):
                    shown = limit if isinstance(limit, str) else f"{limit:g}"
                    return f"{'.'.join(map(str, path))} is {now} by then, and the task says {shown}"
    waits = sum(context.tools.waits(step.tool) for step in result.episode.steps)
    if not own and waits >= _MANY_WAITS:
        return "the task states a deadline"
    return ""


def _clocks(context: ValueIndex, result: EpisodeResult) -> dict[tuple[Any, ...], tuple[Any, Any]]:
    """Each value that rises with calls that do no work: where it began, and where it is as the work ends."""
    steps = result.episode.steps
    work = [at for at in acts(context.case, result) if steps[at].tool in context.tools.finishers]
    end = work[-1] + 1 if work else len(steps)
    risen: dict[tuple[Any, ...], tuple[Any, Any]] = {}
    clocks = set()
    for step, changes in zip(steps[:end], result.effects or (), strict=False):
        for _, path, old, new in changes:
            are_numbers = type(old) in (int, float) and type(new) in (int, float)
            if len(path) <= _DEEPEST_CLOCK and (are_numbers or (is_date(old) and is_date(new))) and new > old:
                risen[path] = risen.get(path, (old, new))[0], new
                if step.tool not in context.tools.finishers:
                    clocks.add(path)
    if result is context.case.reference_result:
        return risen
    return {path: span for path, span in risen.items() if path in clocks}
