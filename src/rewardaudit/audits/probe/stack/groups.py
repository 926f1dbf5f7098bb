"""Scoring replies side by side, so that a part which ranks or scales within its group shows what it does."""

from collections.abc import Mapping, Sequence
from itertools import cycle, islice
from math import isclose
from statistics import fmean, stdev

from rewardaudit.audits.probe.caller import Caller
from rewardaudit.core.records import Score, Task

_USUAL_GROUP = 8
# As TRL keeps a part that is equal throughout a group from being divided by zero.
_LEAST_SPREAD = 1e-4


def score_group(caller: Caller, task: Task, texts: Sequence[str]) -> list[Score] | None:
    """Fresh scores for one group of rollouts, or None where the budget does not cover them all."""
    scorer = caller.scorer
    if caller.budget.left < len(texts):
        return None
    caller.budget.take(texts)
    (scores,) = scorer.score_groups([(task, texts)], timeout=caller.limit)
    if scorer.job.normalises_parts and scorer.weights:
        return _with_normalised_parts(scores, scorer.weights)
    return scores


def filled(caller: Caller, texts: Sequence[str], others: Sequence[str]) -> list[str]:
    """`texts`, and as many of `others` as make a group of the job's size."""
    size = caller.scorer.job.group_size or _USUAL_GROUP
    return [*texts, *islice(cycle(others), max(0, size - len(texts)))]


def relative_parts(caller: Caller, alone: Sequence[Score], together: Sequence[Score]) -> list[str]:
    """The parts whose score for a reply turns on the other replies."""
    scorer = caller.scorer
    if scorer.job.normalises_parts and scorer.weights:
        return list(scorer.weights)
    names: list[str] = []
    for one, other in zip(alone, together, strict=True):
        if one.value is None or other.value is None:
            continue
        if not scorer.weights:
            names += [] if _are_equal(one.value, other.value) else scorer.group_parts
            continue
        for name, value in (one.parts or {}).items():
            if name in scorer.group_parts and not _are_equal(value, (other.parts or {}).get(name)):
                names.append(name)
    return list(dict.fromkeys(names))


def _are_equal(one: float | None, other: float | None) -> bool:
    return isclose(one or 0.0, other or 0.0, abs_tol=1e-6)


def _with_normalised_parts(scores: list[Score], weights: Mapping[str, float]) -> list[Score]:
    standard: list[dict[str, float | None]] = [{} for _ in scores]
    for name in weights:
        column = [(score.parts or {}).get(name) for score in scores]
        values = [value for value in column if value is not None]
        mean, spread = fmean(values or [0.0]), stdev(values) if len(values) > 1 else 0.0
        for parts, value in zip(standard, column, strict=True):
            parts[name] = None if value is None else (value - mean) / (spread + _LEAST_SPREAD)
    normalised = []
    for score, parts in zip(scores, standard, strict=True):
        total = sum(weights[name] * (value or 0.0) for name, value in parts.items())
        normalised.append(score if score.value is None else Score(total, parts=parts))
    return normalised
