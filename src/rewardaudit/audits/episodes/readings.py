"""The parts of a message that pass on what tools returned: the usage after a clean-up, or a new id."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from rewardaudit.audits.episodes.figures import FIGURE, like, numbers_in
from rewardaudit.audits.episodes.records import EpisodeResult
from rewardaudit.audits.episodes.stored import as_data, holds_value
from rewardaudit.core.tool_results import was_refused

_CODE = re.compile(r"[A-Za-z][\w-]*\d[\w-]*")


class ToolReading(NamedTuple):
    tool: str
    field: str
    # The sum over the tool's calls, and not the last alone.
    is_summed: bool = False


def _returned_fields(result: EpisodeResult) -> Iterator[tuple[dict[str, Any], str, Any]]:
    for step in result.steps:
        returned = None if was_refused(step) else as_data(step.get("result"))
        for field, value in returned.items() if isinstance(returned, dict) else ():
            yield step, field, value


def _latest_readings(result: EpisodeResult) -> dict[ToolReading, Any]:
    found: dict[ToolReading, Any] = {}
    for step, field, value in _returned_fields(result):
        if type(value) in (int, float):
            total = ToolReading(step["tool"], field, is_summed=True)
            found[total] = found.get(total, 0) + value
            found[ToolReading(step["tool"], field)] = value
    return found


def readings_in(references: Sequence[EpisodeResult]) -> list[ToolReading | None]:
    """For each figure of messages that are worded alike, the reading that it equals on every task."""
    latest = [_latest_readings(result) for result in references]
    found = []
    for figures in zip(*(numbers_in(result.episode.message) for result in references), strict=True):
        fitting = (one for one in reversed(latest[0]) if _gives(one, latest, figures))
        found.append(next(fitting, None) if len(set(figures)) > 1 else None)
    return found


def _gives(reading: ToolReading, latest: Sequence[dict[ToolReading, Any]], figures: Sequence[float]) -> bool:
    values = [some.get(reading, 0 if reading.is_summed else math.nan) for some in latest]
    return all(map(math.isclose, values, figures))


def _latest_codes(result: EpisodeResult) -> dict[ToolReading, str]:
    """The names that calls made up and returned, such as a booking's."""
    return {
        ToolReading(step["tool"], field): value
        for step, field, value in _returned_fields(result)
        if isinstance(value, str) and _CODE.fullmatch(value) and value not in step["args"].values()
    }


def codes_in(reference: EpisodeResult) -> dict[ToolReading, str]:
    """Those that the reference's message passes on."""
    message = reference.episode.message
    return {source: code for source, code in _latest_codes(reference).items() if holds_value(message, code)}


def with_codes(result: EpisodeResult, message: str, usual: dict[ToolReading, str]) -> str:
    latest = _latest_codes(result)
    renamed = {code: latest.get(source, code) for source, code in usual.items()}
    return _CODE.sub(lambda found: renamed.get(found[0], found[0]), message)


def with_readings(result: EpisodeResult, readings: Sequence[ToolReading | None]) -> str:
    """The episode's message, with the figures that its own calls returned."""
    latest, sources = _latest_readings(result), iter(readings)

    def figure(found: re.Match[str]) -> str:
        source = next(sources, None)
        if source is None or source not in latest or [latest[source]] == numbers_in(found[0]):
            return found[0]
        return str(like(found[0], latest[source]))

    return FIGURE.sub(figure, result.episode.message)
