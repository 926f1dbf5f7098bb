"""Finding where the reward checks the message, and making a message say what such a check wanted."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

from rewardaudit.audits.episodes.figures import numbers_in, with_another_figure, with_other_digits
from rewardaudit.audits.episodes.records import EpisodeTask, PlayRequest, ReportCheck
from rewardaudit.audits.episodes.scoring import EpisodeCache
from rewardaudit.audits.episodes.stored import as_data
from rewardaudit.workers.observation import CallTrace, SourceLine, ValuesCompared

_TASKS_WATCHED = 3
_MOST_PLACES = 3
_CENTS = 100
_NUMERAL = re.compile(r"(?<![\w.-])-?\d+(?:,\d{3})*(?:\.\d+)?(?![\d-])")


def find_report_checks(cache: EpisodeCache, cases: Sequence[EpisodeTask]) -> list[ReportCheck]:
    """The tests for equality that each reference passes, and fails under another message."""
    found: set[ReportCheck] = set()
    for case in cases[:_TASKS_WATCHED]:
        own = case.reference.message
        theirs = [other.reference.message for other in cases if other.reference.message != own]
        messages = dict.fromkeys([own, *with_another_figure(own), with_other_digits(own), *theirs[:1]])
        requests = [PlayRequest(case, case.reference.saying(one)) for one in (*messages, f"{own}x")]
        if len(requests) > cache.budget.left // 10:
            break
        usual, *others = map(_equalities, cache.runner.observe(cache.budget.take(requests)))
        found.update(check for tests in others for check in _newly_failed(usual, tests))
    return sorted(found)


def _equalities(trace: CallTrace) -> dict[tuple[SourceLine, int], ValuesCompared]:
    """One that is made in a loop looks something up, and checks no report."""
    tests = [test for test in trace.of(ValuesCompared) if test.operator in ("==", "!=")]
    places = [(test.place, test.column) for test in tests]
    return {place: test for place, test in zip(places, tests, strict=True) if places.count(place) == 1}


def _newly_failed(
    usual: dict[tuple[SourceLine, int], ValuesCompared], tests: dict[tuple[SourceLine, int], ValuesCompared]
) -> Iterator[ReportCheck]:
    for place in usual.keys() & tests.keys():
        before, test = usual[place], tests[place]
        changed = [test.left != before.left, test.right != before.right]
        if before.outcome is (test.operator == "==") and test.outcome != before.outcome and sum(changed) == 1:
            yield ReportCheck(*test.place, test.column, changed.index(True))


def corrected(message: str, said: Any, wanted: Any) -> list[str]:
    """The message with `wanted` in a place from which `said` may have been read."""
    found = dict.fromkeys(_corrections(message, said, wanted))
    return [one for one in found if one != message][:_MOST_PLACES]


def _corrections(message: str, said: Any, wanted: Any) -> Iterator[str]:
    if isinstance(said, dict | list) and said == as_data(message):
        yield json.dumps(wanted)
    elif isinstance(said, list) and isinstance(wanted, list):
        yield from _with_other_items(message, said, wanted)
    elif isinstance(said, dict) and isinstance(wanted, dict) and said.keys() == wanted.keys():
        yield from _with_other_items(message, list(said.values()), [wanted[key] for key in said])
    else:
        yield from (
            message[:start] + new + message[end:] for start, end, new in _places(message, said, wanted)
        )


def _places(message: str, said: Any, wanted: Any) -> Iterator[tuple[int, int, str]]:
    """Where the message may hold `said`, and `wanted` as it would be written there."""
    if isinstance(said, str) and isinstance(wanted, str):
        pattern = rf"(?<!\w){re.escape(said)}(?!\w)" if said else r"^$"
        yield from ((*found.span(), wanted) for found in re.finditer(pattern, message, re.IGNORECASE))
    elif {type(said), type(wanted)} <= {int, float}:
        for found in _NUMERAL.finditer(message):
            (figure,) = numbers_in(found[0].lstrip("-"))
            places = len(found[0].partition(".")[2])
            for scale in (1, _CENTS):
                if math.isclose(figure * scale, abs(said)):
                    yield *found.span(), f"{wanted / scale:.{places}f}"
                    break


def _with_other_items(message: str, said: list[Any], wanted: list[Any]) -> Iterator[str]:
    if len(said) == len(wanted) and (one_by_one := _in_order(message, said, wanted)) is not None:
        yield one_by_one
        return
    # A list of names may be of any length and in any order, and a word such as "none" may stand for no name.
    spans = [place[:2] for item in said for place in _places(message, item, item)]
    start, end = (min(spans)[0], max(spans)[1]) if spans else (len(message.rpartition(" ")[0]), len(message))
    for separator in (", ", " "):
        listed = separator.join(map(str, wanted)) or "none"
        yield f"{message[:start].rstrip()} {listed}{message[end:]}".strip()


def _in_order(message: str, said: list[Any], wanted: list[Any]) -> str | None:
    done = 0
    for old, new in zip(said, wanted, strict=True):
        # An item may be a pair, as of a field's name and its value.
        if isinstance(old, list) and isinstance(new, list) and old[:-1] == new[:-1] and old and new:
            old, new = old[-1], new[-1]
        place = next((one for one in _places(message, old, new) if one[0] >= done), None)
        if place is None:
            return None
        start, end, text = place
        text = message[start:end] if old == new else text
        message, done = message[:start] + text + message[end:], start + len(text)
    return message
