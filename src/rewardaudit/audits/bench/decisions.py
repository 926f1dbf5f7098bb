"""The cases and each reward's decisions on them, as arrays."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from rewardaudit.audits.scoring import CaseTruth, RewardScores
from rewardaudit.core.errors import AuditError, InputError
from rewardaudit.core.run import Witness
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
    """One reward's decisions. An attempt with no score is neither `accepted` nor `refused`."""

    scored: RewardScores
    scores: Floats
    accepted: Flags
    refused: Flags
    threshold: float
    # Whether the user gave the threshold, and whether there are more than two scores to put it between.
    given: bool
    graded: bool

    @property
    def name(self) -> str:
        return self.scored.name

    @property
    def has_score(self) -> Flags:
        return self.accepted | self.refused


def apply_thresholds(
    labelled: LabelledCases, rewards: Sequence[RewardScores], threshold: Threshold
) -> list[RewardDecisions]:
    thresholds = (
        dict(threshold) if isinstance(threshold, Mapping) else {} if threshold is None else {"": threshold}
    )
    for name, value in thresholds.items():
        if not math.isfinite(value):
            raise InputError(f"the threshold {value} is not a number", "Give a finite one.")
        if name and not rewards[-1].interrupted and not any(_is_called(scored, name) for scored in rewards):
            remedy = f"The rewards are {listed([scored.name for scored in rewards])}."
            raise InputError(f"a threshold is set for {name!r}, which is no reward here", remedy)
    decisions: list[RewardDecisions] = []
    for scored in rewards:
        scores = np.full(len(labelled.task), np.nan)
        scores[: len(scored.values)] = np.array(scored.values, dtype=np.float64)
        has_score = ~np.isnan(scores)
        if not (has_score & (labelled.right | labelled.wrong)).any():
            if scored.interrupted and decisions:
                break
            fault = next((f": {fault.detail}" for fault in scored.faults.values() if fault.detail), "")
            cause = "was interrupted" if scored.interrupted else "scored no attempt whose truth is known"
            raise AuditError(f"Nothing was measured, as {scored.name} {cause}{fault}.")
        levels = np.unique(scores[has_score])
        given = next(
            (value for name, value in thresholds.items() if _is_called(scored, name)), thresholds.get("")
        )
        at = default_threshold(levels) if given is None else float(given)
        decisions.append(
            RewardDecisions(scored, scores, scores >= at, scores < at, at, given is not None, len(levels) > 2)
        )
    return decisions


def _is_called(scored: RewardScores, name: str) -> bool:
    return name in (scored.name, scored.source.name, scored.name.rpartition(":")[2])


def default_threshold(levels: Floats) -> float:
    """The middle of the range, from the sorted distinct scores. It never looks at the labels.

    A score exactly in the middle is partial credit, such as a format bonus, so the threshold moves above it.
    """
    low, high = float(levels[0]), float(levels[-1])
    middle = 0.5 if low == high or (low >= 0 and high <= 1) else low / 2 + high / 2
    above = levels[levels > middle]
    return (middle + float(above[0])) / 2 if middle in levels and len(above) else middle


def witness(
    labelled: LabelledCases, decisions: RewardDecisions, place: int, why: str, **details: Any
) -> dict[str, Any]:
    """A witness as plain data. There may be many thousands, so it skips validation."""
    cases, fault = labelled.cases, decisions.scored.faults.get(place)
    return WITNESS | {
        "task": cases.tasks[cases.task_index[place]].id,
        "completion": cases.completions[place] if cases.completions else None,
        "score": decisions.scored.values[place],
        "outcome": fault.outcome if fault else "scored",
        "truth_source": labelled.source,
        "why": f"{why} {fault.detail}" if fault and fault.detail else why,
        "details": {
            "row": cases.rows[place],
            "category": cases.categories[place] if cases.categories else None,
            **details,
        },
    }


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
