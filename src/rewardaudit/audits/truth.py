"""The truth of a set of cases, from their labels or a checker, and whether a reward had a part in it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Unpack

from rewardaudit.audits.scoring import RewardScores, score_cases, unscored
from rewardaudit.core.errors import AuditError, InputError
from rewardaudit.core.progress import Progress, silent
from rewardaudit.core.records import TruthSource
from rewardaudit.core.words import counted, listed, number
from rewardaudit.readers.cases import CaseSet
from rewardaudit.rewards import Calling, Reward

# Labels may be left open on purpose, so more of them may be missing than of the scores.
LEAST_KNOWN = 0.5
INDEPENDENT_TRUTH = "Give labels or a checker that the reward had no part in."


@dataclass
class CaseTruth:
    """Whether each attempt is right, or for a graded truth how good it is. None where that is unknown."""

    values: Sequence[float | None]
    source: TruthSource
    checker: RewardScores | None = None
    notes: list[str] = field(default_factory=list)
    not_assessed: list[str] = field(default_factory=list)


def truth_of(
    cases: CaseSet,
    checker: Reward | None = None,
    *,
    graded: bool = False,
    progress: Progress = silent,
    **calling: Unpack[Calling],
) -> CaseTruth:
    """The checker's verdicts if there is one, else the file's labels. Raises if nothing is known.

    With `graded`, the checker may give any number.
    """
    truth = _labelled(cases) if checker is None else _checked(cases, checker, graded, progress, calling)
    if all(value is None for value in truth.values):
        cause = truth.not_assessed[0] if truth.not_assessed else "No attempt was checked."
        raise AuditError(f"Nothing was measured, as no attempt is known to be right or wrong. {cause}")
    return truth


def _labelled(cases: CaseSet) -> CaseTruth:
    values = cases.grades or cases.labels
    if values is None:
        raise InputError(
            "does not say which attempts are right", cases.remedies["correct"], file=cases.source.name
        )
    truth = CaseTruth(values, "label")
    if unknown := values.count(None):
        first = cases.rows[values.index(None)]
        truth.not_assessed.append(f"{counted(unknown, 'attempt')} with no label, the first in row {first}.")
    return truth


def _checked(
    cases: CaseSet, checker: Reward, graded: bool, progress: Progress, calling: Calling
) -> CaseTruth:
    scored = score_cases(cases, checker, role="checker", progress=progress, **calling)
    if scored.interrupted:
        raise KeyboardInterrupt
    given = sorted({value for value in scored.values if value is not None})
    is_binary = set(given) <= {0, 1} or set(given) <= {-1, 1}
    if not is_binary and not graded:
        shown = listed([number(value) for value in given if value not in (0, 1)][:3])
        remedy = "It must return True, False, or None where it cannot tell."
        raise InputError(
            f"the checker {scored.name} returned {shown}, which is neither right nor wrong", remedy
        )
    truth = CaseTruth(scored.values, "checker", scored)
    if is_binary:
        truth.values = [None if value is None else value == 1 for value in scored.values]
    truth.notes += [f"Checker: {note}" for note in scored.notes]
    truth.not_assessed += unscored(scored, cases, f"The checker {scored.name}")
    if cases.labels is not None and is_binary:
        both = zip(cases.rows, cases.labels, truth.values, strict=True)
        differ = [row for row, label, value in both if None not in (label, value) and label != value]
        if differ:
            truth.notes.append(
                f"The checker is taken as the truth. It disagrees with the file's labels on "
                f"{counted(len(differ), 'attempt')}, the first in row {differ[0]}."
            )
    return truth


def dependence(truth: CaseTruth, rewards: Sequence[RewardScores], cases: CaseSet) -> list[str]:
    """A warning for each reward that is also the source of the truth."""
    if truth.checker is None:
        same = [s for s in rewards if s.settings.get("column") == cases.paths.get("correct", "")]
    else:
        same = [scored for scored in rewards if _identity(scored) == _identity(truth.checker)]
    return [f"The truth comes from {scored.name} itself, so its agreement proves nothing." for scored in same]


def copied_labels(truth: CaseTruth, rewards: Sequence[RewardScores], cases: CaseSet) -> list[str]:
    """A perfect reward looks the same as one that wrote its own labels, so this is only said."""
    label = cases.paths.get("correct")
    notes = []
    for scored in rewards if truth.checker is None else ():
        column = scored.settings.get("column")
        if column not in (None, label) and scored.values == truth.values:
            notes.append(
                f"The label {label} is the same as the score {column} in every row. If the reward wrote it, "
                "the agreement proves nothing: give a checker with --truth."
            )
    return notes


def _identity(scored: RewardScores) -> tuple[str | None, str]:
    """A hash may cover a whole file, so the function's name counts too."""
    return scored.source.sha256, scored.source.name.rpartition(":")[2]
