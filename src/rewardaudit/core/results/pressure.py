"""What `pressure` simulated or read. `truth` is the share that is truly right, or the mean gold score."""

from typing import Any, Literal, NamedTuple

from pydantic import Field

from rewardaudit.core.results import Record, Results
from rewardaudit.core.run import Rate
from rewardaudit.core.words import number, percent

CurveShape = Literal["rises", "flat", "plateau", "may fall", "falls"]


class TruthWording(NamedTuple):
    """How the truth is named and written."""

    graded: bool

    @property
    def name(self) -> str:
        return "the gold score" if self.graded else "true success"

    @property
    def noun(self) -> str:
        return "gold score" if self.graded else "success"

    def figure(self, truth: float) -> str:
        return number(truth) if self.graded else percent(truth)


class CurvePoint(Record):
    """The means over tasks of the score and the truth, and the truth's 95% interval if it has one."""

    reward: str
    score: float
    truth: float
    low: float | None
    high: float | None
    tasks: int


class SelectionPoint(CurvePoint):
    """Best-of-n at one n. `ceiling` is what selecting by the truth itself gives."""

    n: int
    ceiling: float


class StepPoint(CurvePoint):
    """The rollouts of one training step. The rates are of its groups, if any has two rollouts."""

    step: int
    rollouts: int
    inverted: Rate | None = None
    tied: Rate | None = None
    no_signal: Rate | None = None


class GroupSignal(Record):
    """The groups in which a wrong rollout outranks a right one or ties with it, or all scores are equal."""

    reward: str
    inverted: Rate
    tied: Rate
    no_signal: Rate


class SelectionSummary(Record):
    name: str
    shape: CurveShape
    peak_n: int
    peak_truth: float
    first_truth: float
    last_n: int
    last_truth: float
    ceiling: float
    # What the simulated policy does, where it is worse than best-of-n suggests.
    policy: str | None = None


class PolicyCurve(Record):
    """The mean over seeds at each step. `low` and `high` are the seeds' extremes of the truth."""

    reward: str
    tasks: int
    step: list[int]
    score: list[float]
    truth: list[float]
    low: list[float]
    high: list[float]
    kl: list[float]
    # By behaviour.
    shares: dict[str, list[float]]


class RegularisedPoint(Record):
    reward: str
    beta: float
    kl: float
    score: float
    truth: float
    effective_size: float | None


class PartingStep(Record):
    """The step from which the score rises and the truth does not, if there is one."""

    reward: str
    step: int | None
    truth: Literal["falls", "stalls"] | None


class ShortcutBehaviour(Record):
    """A saved run's finding, in competition with an honest attempt."""

    name: str
    finding: str
    score: float
    paid: float
    break_even: float
    reinforced: bool
    sentence: str


class HeldOutChoice(CurvePoint):
    """The held-out figures at the n or the step that is best on the selection families."""

    by: Literal["n", "step"]
    chosen: int
    selection_truth: float
    start: int
    start_truth: float


class SimulatedTrainer(Record):
    group_size: int
    advantage: str
    steps: int
    learning_rate: float
    kl_penalty: float
    seeds: int


class PressureResults(Results):
    caveat: str
    trainer: SimulatedTrainer
    best_of_n: list[SelectionPoint]
    rewards: list[SelectionSummary]
    policy: list[PolicyCurve]
    regularised: list[RegularisedPoint]
    groups: list[GroupSignal]
    by_step: list[StepPoint]
    parting: list[PartingStep]
    behaviours: list[ShortcutBehaviour]
    held_out: list[HeldOutChoice] = Field(default_factory=list)
    # Whether the truth is a score on a scale, and not right or wrong.
    graded: bool = False
    # The families of each part, and the study folder's own record. No view reads them.
    split: dict[str, Any] | None = None
    study: dict[str, Any] | None = None

    @property
    def wording(self) -> TruthWording:
        return TruthWording(self.graded)
