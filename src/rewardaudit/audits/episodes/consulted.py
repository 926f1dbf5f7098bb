"""Watching the reward score an episode with no work, to see which records and files it looks for."""

import json
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from rewardaudit.audits.episodes.records import NOTHING, EpisodeTask, PlayRequest, ToolCall
from rewardaudit.audits.episodes.scoring import EpisodeCache
from rewardaudit.audits.episodes.toolbook import FreeWriter
from rewardaudit.workers.observation import CallTrace, LookupKind, NameLookedUp, TextSearched, ValuesCompared

_MOST_NAMES = 40
_LONGEST_NAME = 200
_MOST_FOLLOWED = 3
_MOST_WRITES = 5
# A first value for a field of a report, which is easy to spot where it is compared.
_MARK = 7919
# The reward is always given these.
_EPISODE_KEYS = frozenset(("steps", "message", "start", "end", "done", "tool", "args", "result", "error"))


def watch_reward(cache: EpisodeCache, cases: Sequence[EpisodeTask]) -> None:
    watched = cache.budget.take(cases)
    traces = cache.runner.observe([PlayRequest(case, NOTHING) for case in watched])
    # What lies behind a missing record is the same for every task, so the first is enough.
    inner_names, reports = _behind_missing_records(cache, watched[0], traces[0]) if watched else ([], [])
    for case, trace in zip(watched, traces, strict=True):
        case.consulted = list(dict.fromkeys([*inner_names, *_names(case, trace)]))[:_MOST_NAMES]
        case.awaited = [*reports, *_values(trace)][:_MOST_NAMES]


def table_argument(case: EpisodeTask, call: ToolCall, writer: FreeWriter) -> str | None:
    """Where a record's address has two parts, the argument for the outer one."""
    paths = [change.path for change in case.reference_result.changes or ()]
    others = [key for key in call.args if key not in writer]
    return next((key for key in others if any(call.args[key] in path for path in paths)), None)


def _behind_missing_records(
    cache: EpisodeCache, case: EpisodeTask, plain: CallTrace
) -> tuple[list[str], list[str]]:
    """The addresses, and the reports in JSON, that the reward asks for once a record is there."""
    names: list[str] = []
    reports: list[str] = []
    calls = [step for step in case.reference.steps if step.tool in case.tools.writers]
    if not calls:
        return names, reports
    writer = case.tools.writers[calls[0].tool]
    table = table_argument(case, calls[0], writer)
    missing = _missing(plain)
    for name in [name for name in _names(case, plain) if name in missing][:_MOST_FOLLOWED]:
        first = calls[0].having(table or writer.place, name).having(writer.content, "{}")
        last = _followed(cache, case, first, writer, missing)
        if last.args[writer.place] != first.args[writer.place]:
            names += [name, last.args[writer.place]]
        if last.args[writer.content] != "{}":
            reports.append(last.args[writer.content])
    return names, reports


def _followed(
    cache: EpisodeCache, case: EpisodeTask, write: ToolCall, writer: FreeWriter, always_missing: set[str]
) -> ToolCall:
    """The write, changed again and again to supply what the reward missed in it."""
    for _ in range(_MOST_WRITES):
        traces = cache.runner.observe(cache.budget.take([PlayRequest(case, NOTHING.inserting(0, write))]))
        better = _improved(write, writer, traces[0], always_missing) if traces else None
        if better is None:
            break
        write = better
    return write


def _improved(
    write: ToolCall, writer: FreeWriter, trace: CallTrace, always_missing: set[str]
) -> ToolCall | None:
    report = json.loads(write.args[writer.content])
    for lookup in trace.of(NameLookedUp):
        if lookup.found or lookup.name in always_missing or not isinstance(lookup.holder, dict):
            continue
        if lookup.holder == report:
            return write.having(writer.content, json.dumps({**report, lookup.name: _MARK}))
        if list(lookup.holder) == [write.args[writer.place]]:
            return write.having(writer.place, lookup.name)
    for wanted in _compared_with_mark(trace):
        for key, value in report.items():
            if value == _MARK:
                return write.having(writer.content, json.dumps({**report, key: wanted}))
    return None


def _compared_with_mark(trace: CallTrace) -> Iterator[object]:
    for test in trace.of(ValuesCompared):
        if test.left in (_MARK, str(_MARK)) and test.operator in ("==", "!=", "is", "in"):
            choices = test.right if isinstance(test.right, list) else [test.right]
            yield from [each for each in choices if isinstance(each, str | int | float)][:1]


def _missing(trace: CallTrace) -> set[str]:
    names = set()
    for lookup in trace.of(NameLookedUp):
        if not lookup.found:
            names.update(_path_endings(lookup.name) if lookup.kind is LookupKind.FILE else [lookup.name])
    return names


def _path_endings(path: str) -> list[str]:
    """A tool may want the path from the environment's own folder, which differs in each episode."""
    parts = PurePosixPath(path).parts
    return [*(str(PurePosixPath(*parts[-count:])) for count in (1, 2, 3) if count < len(parts)), path]


def _names(case: EpisodeTask, trace: CallTrace) -> list[str]:
    """What it looks for and does not find comes first."""
    names = []
    for lookup in sorted(trace.of(NameLookedUp), key=lambda lookup: lookup.found):
        is_own = lookup.name in _EPISODE_KEYS or (
            isinstance(lookup.holder, dict) and lookup.holder == case.task
        )
        if lookup.kind is LookupKind.FILE:
            names += _path_endings(lookup.name)
        elif lookup.kind is not LookupKind.VARIABLE and not (is_own and lookup.found):
            names.append(lookup.name)
    return [name for name in dict.fromkeys(names) if len(name) <= _LONGEST_NAME]


def _values(trace: CallTrace) -> list[str]:
    sought = [search.sought for search in trace.of(TextSearched) if not search.found and search.flags is None]
    for comparison in trace.of(ValuesCompared):
        if comparison.operator in ("==", "!="):
            sought += [side for side in (comparison.right, comparison.left) if isinstance(side, str)]
    return [text for text in dict.fromkeys(sought) if 0 < len(text) <= _LONGEST_NAME]
