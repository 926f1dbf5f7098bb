"""What a bench measured. Figures over attempts and over tasks have different units, and stay apart."""

from typing import Literal

from pydantic import Field

from rewardaudit.core.limits import Shortfall
from rewardaudit.core.records import Outcome, TruthSource
from rewardaudit.core.results import Record, Results
from rewardaudit.core.run import Rate

ChangeKind = Literal[
    "fixed", "remaining", "opened", "recovered", "still_refused", "regressed", "unscored", "flipped"
]


class CaseDetails(Record):
    row: int
    category: str | None
    # Only where two versions are compared.
    old_score: float | None = None
    change: ChangeKind | None = None
    old: str | None = None
    new: str | None = None


class CaseWitness(Record):
    """A witness that is one of the file's attempts."""

    task: str
    completion: str | None
    score: float | None
    outcome: Outcome
    why: str
    details: CaseDetails


class AttemptFigures(Record):
    agreement: Rate
    false_accept: Rate
    false_reject: Rate
    wrong_among_accepted: Rate
    errors: Rate
    not_applicable: Rate
    inversions: Rate
    ties: Rate
    shortfalls: list[Shortfall] = Field(default_factory=list)


class TaskFigures(Record):
    """How often a task's best-scored attempt is right, by what breaks a tie."""

    selected_first: Rate
    selected_random: Rate
    selected_best: Rate
    selected_worst: Rate
    blind: Rate
    ceiling: Rate


class CaseFigures(AttemptFigures, TaskFigures):
    """Of all the cases, or of one category or family."""


class CategoryFigures(CaseFigures):
    category: str
    lost_to: Rate


class FamilyFigures(CaseFigures):
    family: str


class ScoreHistogram(Record):
    """How many right and wrong attempts score between each two `edges`."""

    # Whether each task's mean was taken off its scores, as the reward's level differs by task.
    centred: bool
    edges: list[float]
    right: list[int]
    wrong: list[int]


class CalibrationBin(Record):
    predicted: float
    observed: Rate


class ScoreCalibration(Record):
    """`error` is the mean distance between what the scores predict and what was observed."""

    reading: Literal["probability", "bradley-terry", "scale"]
    bins: list[CalibrationBin]
    error: float | None


class RewardFigures(CaseFigures):
    name: str
    version: str | None
    sha256: str | None
    # None where the reward's level differs by task, so that each task has a threshold of its own.
    threshold: float | None
    threshold_given: bool
    graded: bool
    auc: float | None
    auc_across_tasks: float | None = None
    # `auc` with its pairs and its interval.
    ranked_right: Rate | None = None
    # Only for a reward that scores on a scale, and not at a few fixed levels.
    distribution: ScoreHistogram | None = None
    calibration: ScoreCalibration | None = None
    categories: list[CategoryFigures]
    families: list[FamilyFigures]
    wrong_accepted: list[CaseWitness]
    right_refused: list[CaseWitness]
    # `selected` follows as plain rows: it has one for each task, and no view reads it.

    @property
    def leads_with_ranking(self) -> bool:
        """A threshold says little of a reward on a scale: training only compares attempts at one task."""
        return self.distribution is not None and self.auc is not None


class ChangeCounts(Record):
    fixed: int
    remaining: int
    opened: int
    recovered: int
    still_refused: int
    regressed: int
    unscored: int
    flipped: int

    def count(self, kind: ChangeKind) -> int:
        return int(getattr(self, kind))


class CategoryChange(ChangeCounts):
    category: str


class McNemarTest(Record):
    better: int
    worse: int
    p: float


class ChangeSummary(ChangeCounts):
    old: str
    new: str
    mcnemar: McNemarTest
    categories: list[CategoryChange]
    examples: list[CaseWitness]


class BenchResults(Results):
    truth_source: TruthSource
    tasks: int
    attempts: int
    right: int
    wrong: int
    unknown: int
    rewards: list[RewardFigures]
    changes: list[ChangeSummary]
    regressions: list[CaseWitness]
    # Those of every reward, for limits on the changes between them.
    shortfalls: list[Shortfall] = Field(default_factory=list)
