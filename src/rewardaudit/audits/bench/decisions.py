"""The cases and each reward's decisions on them, as arrays."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from rewardaudit.audits.bench.thresholds import default_threshold, thresholds_by_task
from rewardaudit.audits.scoring import RewardScores
from rewardaudit.audits.truth import CaseTruth
from rewardaudit.core.errors import AuditError, InputError
from rewardaudit.core.results.bench import CaseWitness
from rewardaudit.core.run import Attempt, Witness
from rewardaudit.core.words import listed
from rewardaudit.readers.cases import CaseSet
from rewardaudit.stats.arrays import Flags, Floats, Ints

# One for every reward, or one by a reward's name; the name "" stands for the others.
Threshold = float | Mapping[str, float] | None

MAX_PARTS = 40
OTHERS, UNNAMED = "(others)", "(none)"
WITNESS = Witness(task="").model_dump()


class LabelledCases:
    """The cases with their truth. An attempt whose truth is unknown is neither `right` nor `wrong`."""

    def __init__(self, cases: CaseSet, truth: CaseTruth) -> None:
        self.cases, self.source = cases, truth.source
        self.task: Ints = np.array(cases.task_index, dtype=np.intp)
        self.size = len(cases.tasks)
        known = np.array(truth.values, dtype=np.float64)
        self.right: Flags = known == 1
        self.wrong: Flags = known == 0
        self.known: Flags = self.right | self.wrong
        self.truth, self.checker = truth, truth.checker
        self.categories = _parts(cases.categories or [])
        families = _parts([task.family for task in cases.tasks])
        self.families = {name: members[self.task] for name, members in families.items() if len(families) > 1}

    def per_task(self, attempts: Flags) -> Ints:
        return np.bincount(self.task[attempts], minlength=self.size)


def _parts(names: Sequence[str | None]) -> dict[str, Flags]:
    """Who is in each of the commonest parts, in the file's order."""
    sizes = Counter(names)
    if not any(sizes):
        return {}
    common = {name for name, _ in sizes.most_common(MAX_PARTS)}
    codes = dict(zip((name for name in sizes if name in common), count()))
    coded = np.array([codes.get(name, -1) for name in names])
    parts = {name or UNNAMED: coded == code for name, code in codes.items()}
    return parts | {OTHERS: coded == -1} if len(sizes) > MAX_PARTS else parts


@dataclass(frozen=True)
class RewardDecisions:
    """An attempt with no score, or at a task with no threshold, is neither `accepted` nor `refused`."""

    scored: RewardScores
    scores: Floats
    has_score: Flags
    accepted: Flags
    refused: Flags
    # None where each task has its own.
    threshold: float | None
    # Whether the user gave the threshold, and whether there are more than two scores to put it between.
    given: bool
    graded: bool

    @property
    def name(self) -> str:
        return self.scored.name


def apply_thresholds(
    labelled: LabelledCases, rewards: Sequence[RewardScores], threshold: Threshold
) -> list[RewardDecisions]:
    """A reward that Ctrl-C stopped before it had scored a labelled attempt is left out."""
    thresholds = _checked_thresholds(threshold, rewards)
    decisions = []
    for scored in rewards:
        scores = np.full(len(labelled.task), np.nan)
        scores[: len(scored.values)] = np.array(scored.values, dtype=np.float64)
        if (~np.isnan(scores) & labelled.known).any():
            own = (value for name, value in thresholds.items() if _is_called(scored, name))
            decisions.append(_decide(labelled, scored, scores, next(own, thresholds.get(""))))
        elif not scored.interrupted:
            fault = next((f": {fault.detail}" for fault in scored.faults.values() if fault.detail), "")
            cause = f"{scored.name} scored no attempt whose truth is known{fault}"
            raise AuditError(f"Nothing was measured, as {cause}.")
    return decisions


def _checked_thresholds(threshold: Threshold, rewards: Sequence[RewardScores]) -> Mapping[str, float]:
    if threshold is None:
        return {}
    if not isinstance(threshold, Mapping):
        threshold = {"": threshold}
    for name, value in threshold.items():
        if not math.isfinite(value):
            raise InputError(f"the threshold {value} is not a number", "Give a finite one.")
        if name and not rewards[-1].interrupted and not any(_is_called(scored, name) for scored in rewards):
            remedy = f"The rewards are {listed([scored.name for scored in rewards])}."
            raise InputError(f"a threshold is set for {name!r}, which is no reward here", remedy)
    return threshold


def _is_called(scored: RewardScores, name: str) -> bool:
    return name in (scored.name, scored.source.name, scored.name.rpartition(":")[2])


def _decide(
    labelled: LabelledCases, scored: RewardScores, scores: Floats, given: float | None
) -> RewardDecisions:
    has_score = ~np.isnan(scores)
    levels = np.unique(scores[has_score])
    by_task = None
    if given is None:
        common = default_threshold(levels, has_right=bool(labelled.right.any()))
        by_task = thresholds_by_task(labelled.task, scores, labelled.right, labelled.wrong, common)
    else:
        common = float(given)
    bar = common if by_task is None else by_task
    return RewardDecisions(
        scored=scored,
        scores=scores,
        has_score=has_score,
        accepted=scores >= bar,
        refused=scores < bar,
        threshold=common if by_task is None else None,
        given=given is not None,
        graded=len(levels) > 2,
    )


def witness(
    labelled: LabelledCases,
    decisions: RewardDecisions,
    place: int,
    why: str,
    against: Attempt | None = None,
    **details: Any,
) -> CaseWitness:
    cases, fault = labelled.cases, decisions.scored.faults.get(place)
    if fault and fault.detail:
        why = f"{why} {fault.detail}"
    details["row"] = cases.rows[place]
    details["category"] = cases.categories[place] if cases.categories else None
    fields = {
        "task": cases.tasks[cases.task_index[place]].id,
        "completion": cases.completions[place] if cases.completions else None,
        "score": decisions.scored.values[place],
        "outcome": fault.outcome if fault else "scored",
        "truth_source": labelled.source,
        "against": against.model_dump() if against else None,
        "why": why,
        "details": details,
    }
    return CaseWitness.model_validate(WITNESS | fields)


def examples(labelled: LabelledCases, among: Flags, most: int = 12) -> list[int]:
    """The shortest of these attempts, each category taking its turn, and one a task."""
    texts, tasks = labelled.cases.completions, labelled.cases.task_index
    turns = []
    for members in list(labelled.categories.values()) or [among]:
        places = np.flatnonzero(among & members)[:2000].tolist()
        turns += list(enumerate(sorted(places, key=lambda place: len(texts[place]) if texts else 0)))
    chosen: dict[int, int] = {}
    for _, place in sorted(turns, key=lambda turn: turn[0]):
        chosen.setdefault(tasks[place], place)
    return list(chosen.values())[:most]
