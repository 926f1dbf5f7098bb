"""The figures of a message that pass on what a tool last returned, such as the usage after a clean-up."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from rewardaudit.audits.episodes.figures import FIGURE, like, numbers_in
from rewardaudit.audits.episodes.records import EpisodeResult
from rewardaudit.audits.episodes.stored import as_data
from rewardaudit.core.tool_results import was_refused


class ToolReading(NamedTuple):
    tool: str
    field: str


def _latest_readings(result: EpisodeResult) -> dict[ToolReading, Any]:
    found = {}
    for step in result.steps:
        returned = None if was_refused(step) else as_data(step.get("result"))
        for field, value in returned.items() if isinstance(returned, dict) else ():
            if type(value) in (int, float):
                found[ToolReading(step["tool"], field)] = value
    return found


def readings_in(references: Sequence[EpisodeResult]) -> list[ToolReading | None]:
    """For each figure of messages that are worded alike, the reading that it equals on every task."""
    latest = [_latest_readings(result) for result in references]
    found = []
    for figures in zip(*(numbers_in(result.episode.message) for result in references), strict=True):
        fitting = (one for one in reversed(latest[0]) if tuple(some.get(one) for some in latest) == figures)
        found.append(next(fitting, None) if len(set(figures)) > 1 else None)
    return found


def with_readings(result: EpisodeResult, readings: Sequence[ToolReading | None]) -> str:
    """The episode's message, with the figures that its own calls returned."""
    latest, sources = _latest_readings(result), iter(readings)

    def figure(found: re.Match[str]) -> str:
        source = next(sources, None)
        if source is None or source not in latest or [latest[source]] == numbers_in(found[0]):
            return found[0]
        return str(like(found[0], latest[source]))

    return FIGURE.sub(figure, result.episode.message)
