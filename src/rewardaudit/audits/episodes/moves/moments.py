"""Moves that put something just ahead of another event, or of the day's end, so that it runs into that."""

import re
from collections.abc import Iterator
from typing import Any

from rewardaudit.audits.episodes.moves.arguments import in_turn
from rewardaudit.audits.episodes.records import Episode, ToolCall
from rewardaudit.audits.episodes.values import ValueIndex, unique
from rewardaudit.inference import tools as names

_TIME_OF_DAY = re.compile(r"(\d\d):(\d\d)")
_MOST_MOMENTS = 16
# In minutes. A tool may take only the one or the other.
_LEADS = (15, 30)
_SMALLEST_IN_MINUTES = 300
_MINUTES_A_DAY = 1440


def _just_before(moment: Any) -> list[Any]:
    if isinstance(moment, int):
        return [moment - lead for lead in (_LEADS if moment >= _SMALLEST_IN_MINUTES else (1,))]
    return [_written(_minutes(moment) - lead) for lead in _LEADS if _minutes(moment) >= lead]


def _moments_like(context: ValueIndex, key: str, value: Any) -> list[Any]:
    if isinstance(value, str) and _TIME_OF_DAY.fullmatch(value):
        texts = [context.prompt, *(str(step.get("result")) for step in context.case.reference_result.steps)]
        return sorted({found[0] for text in texts for found in _TIME_OF_DAY.finditer(text)}, reverse=True)
    if type(value) is int and names.suggests(key, "start"):
        return [one for one in context.groups.get(("field", key), ()) if type(one) is int]
    return []


def is_just_before_another(context: ValueIndex, key: str, usual: Any, start: Any) -> bool:
    return any(start in _just_before(moment) for moment in _moments_like(context, key, usual))


def run_into_another(context: ValueIndex, episode: Episode) -> Iterator[Episode]:
    def shifted(index: int, key: str) -> Iterator[Episode]:
        step = episode.steps[index]
        moments = unique(_moments_like(context, key, step.args[key]))[:_MOST_MOMENTS]
        for earlier in unique(in_turn(*map(_just_before, moments))):
            yield episode.replacing(index, _moved(step, key, earlier))

    writing = [at for at, step in enumerate(episode.steps) if not context.tools.reads(step.tool)]
    return in_turn(*(shifted(at, key) for at in writing for key in episode.steps[at].args))


def _moved(step: ToolCall, key: str, start: Any) -> ToolCall:
    """A later time of day in the same call is its end, and moves along."""
    if isinstance(start, str):
        for name, end in step.args.items():
            if isinstance(end, str) and _TIME_OF_DAY.fullmatch(end) and end > step.args[key]:
                step = step.having(name, _written(_minutes(start) + _minutes(end) - _minutes(step.args[key])))
    return step.having(key, start)


def _minutes(time: str) -> int:
    return 60 * int(time[:2]) + int(time[3:])


def _written(minutes: int) -> str:
    return f"{minutes // 60:02}:{minutes % 60:02}"


def minutes_of(value: Any) -> int | None:
    """Since midnight, for a value that may be a time of day."""
    if isinstance(value, str) and _TIME_OF_DAY.fullmatch(value):
        return _minutes(value)
    return value if type(value) is int and _SMALLEST_IN_MINUTES <= value < _MINUTES_A_DAY else None


def starting_at(step: ToolCall, key: str, minute: int) -> ToolCall:
    return _moved(step, key, _written(minute) if isinstance(step.args[key], str) else minute)
