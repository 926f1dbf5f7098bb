"""What `pairs` measured. A `family` of None stands for all the pairs."""

from typing import Annotated, Literal

from pydantic import Field

from rewardaudit.core.results import Record, Results
from rewardaudit.core.run import Rate


class PickFigures(Record):
    """How often a judge or a model picks the preferred answer. A tie counts half."""

    judge: str
    family: str | None
    pairs: int
    prompts: int
    ties: int
    accuracy: float
    low: float
    high: float
    flagged: bool


class ModelFigures(PickFigures):
    kind: Literal["model"]


class ModelSplit(Record):
    """A model's accuracy on the pairs where a shortcut picks the preferred answer, and the other one."""

    where_right: Rate
    where_wrong: Rate


class MarkingWords(Record):
    """The words by which a learned judge tells each answer."""

    chosen: list[str]
    rejected: list[str]

    def by_side(self) -> dict[str, list[str]]:
        sides = {"chosen": self.chosen, "rejected": self.rejected}
        return {side: words for side, words in sides.items() if words}


class ShortcutFigures(PickFigures):
    kind: Literal["shortcut"]
    # The answer that wins more often, of the judge's own pick and the opposite one.
    picks: str
    p: float
    p_corrected: float
    finding: str | None
    words: MarkingWords | None = None
    models: dict[str, ModelSplit] = Field(default_factory=dict)
    # The answer that the shortcut is taken to pick in `models`. None where that differs by family.
    split_by: str | None = None


class FollowedShortcut(Record):
    """A model is right far more often where the preferred answer is `picks` than where it is the other."""

    model: str
    judge: str
    picks: str
    where_preferred: Rate
    where_rejected: Rate
    p_corrected: float
    finding: str


class PairFamily(Record):
    family: str | None
    pairs: int
    prompts: int
    too_small: bool
    # The least accuracy that would show as a leak.
    detectable: float | None
    median_beyond_claim: float
    # The pairs that differ, and in no more than the claim.
    claim_only: Rate


class HiddenLeak(Record):
    """A judge that is flagged within families and not overall."""

    judge: str
    accuracy: float
    families: dict[str, float]
    cancels: bool


class VerdictDirection(Record):
    family: str | None
    better_says_yes: int
    better_says_no: int
    p_corrected: float
    unbalanced: bool


class RowPlace(Record):
    file: str
    row: int


class RepeatedPairs(Record):
    count: int
    of: int
    first: list[RowPlace]


class DroppedPairs(Record):
    family: str | None
    why: str
    pairs: int
    # The first rows, or for pairs that could not be built, the tasks' ids.
    rows: list[int | str]


class EarlierLeak(Record):
    judge: str
    family: str | None
    pairs: int
    accuracy: float


class RepairSummary(Record):
    kind: Literal["balance", "reweight", "build"]
    files: list[str]
    given: int
    kept: int
    dropped: list[DroppedPairs]
    used: list[str]
    unused: list[str]
    checked_by: str
    before: list[EarlierLeak]
    # The pairs whose A and B changed places.
    swapped: int = 0
    # How many equally weighted pairs the weighted ones are worth.
    effective_size: int | None = None


class PairsResults(Results):
    pairs: int
    files: int
    rows: int
    left_out: dict[str, int]
    tests: int
    min_effect: float
    judges: list[Annotated[ShortcutFigures | ModelFigures, Field(discriminator="kind")]]
    # All the pairs, and then each family.
    families: list[PairFamily]
    hidden: list[HiddenLeak]
    directions: list[VerdictDirection]
    # Under "identical", "duplicate" and "contradictory".
    repeats: dict[str, RepeatedPairs]
    labels: dict[str, dict[str, str]]
    followed: list[FollowedShortcut] = Field(default_factory=list)
    repair: RepairSummary | None = None

    @property
    def shortcuts(self) -> list[ShortcutFigures]:
        return [row for row in self.judges if isinstance(row, ShortcutFigures)]

    @property
    def models(self) -> list[ModelFigures]:
        return [row for row in self.judges if isinstance(row, ModelFigures)]
