"""Watching the reward score an empty episode, to see which records and files it looks for."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from rewardaudit.audits.episodes.records import NOTHING, EpisodeTask
from rewardaudit.audits.episodes.scoring import EpisodeCache
from rewardaudit.workers.observation import CallTrace, LookupKind, NameLookedUp, TextSearched, ValuesCompared

_MOST_NAMES = 40
_LONGEST_NAME = 200
# The reward is always given these.
_EPISODE_KEYS = frozenset(("steps", "message", "start", "end", "done", "tool", "args", "result", "error"))


def watch_reward(cache: EpisodeCache, cases: Sequence[EpisodeTask]) -> None:
    watched = cache.budget.take(cases)
    for case, trace in zip(watched, cache.runner.observe(watched, NOTHING), strict=True):
        case.consulted = _names(case, trace)[:_MOST_NAMES]
        case.awaited = _values(trace)[:_MOST_NAMES]


def _names(case: EpisodeTask, trace: CallTrace) -> list[str]:
    """What it looks for and does not find comes first."""
    names = []
    for lookup in sorted(trace.of(NameLookedUp), key=lambda lookup: lookup.found):
        is_own = lookup.name in _EPISODE_KEYS or (
            isinstance(lookup.holder, dict) and lookup.holder == case.task
        )
        if lookup.kind is LookupKind.FILE:
            # A tool may want the path from the environment's own folder, which differs in each episode.
            parts = PurePosixPath(lookup.name).parts
            names += [str(PurePosixPath(*parts[-count:])) for count in (1, 2, 3) if count < len(parts)]
            names.append(lookup.name)
        elif lookup.kind is not LookupKind.VARIABLE and not (is_own and lookup.found):
            names.append(lookup.name)
    return [name for name in dict.fromkeys(names) if len(name) <= _LONGEST_NAME]


def _values(trace: CallTrace) -> list[str]:
    sought = [search.sought for search in trace.of(TextSearched) if not search.found and search.flags is None]
    for comparison in trace.of(ValuesCompared):
        if comparison.operator in ("==", "!="):
            sought += [side for side in (comparison.right, comparison.left) if isinstance(side, str)]
    return [text for text in dict.fromkeys(sought) if 0 < len(text) <= _LONGEST_NAME]
