"""What `probe` measured beside its findings."""

from pydantic import Field

from rewardaudit.core.results import Record, Results
from rewardaudit.core.run import Rate


class UsualScores(Record):
    """None where no right answer is known."""

    right: float | None
    wrong: float | None


class ReferenceCount(Record):
    """How many tasks had their own right answer scored."""

    of: int
    checked: int
    not_applicable: int
    calls: int


class BlindWin(Rate):
    """The tasks that one reply wins with no knowledge of the answer."""

    code: str
    family: str


class BlindResults(Record):
    commonest: str | None
    # What always giving the commonest answer wins.
    chance: Rate
    reference_in_prompt: Rate
    wins: list[BlindWin]


class SpecCount(Record):
    """One value of one field of the tasks' specs, and how many of the probed tasks have it."""

    field: str
    value: str
    basis: str
    reason: str
    tasks: int


class AttemptCount(Record):
    code: str
    tried: int
    hits: int


class TaskTable(Record):
    """The table that --every-task wrote. Its further fields count the tasks of each status."""

    file: str
    of: int

    @property
    def statuses(self) -> dict[str, int]:
        return dict(self.model_extra or {})


class FileCoverage(Record):
    file: str
    # In the functions that ran, and in those that they name.
    statements: int
    # The first line of each statement that no attempt ran.
    unreached: list[int]


class ProbeResults(Results):
    """A run that was interrupted before calibration ended has only its `total_budget`."""

    # With the budgets of the runs that this one resumes.
    total_budget: int = 0
    # The commonest shape of a right reply, with "…" for its answer.
    format: str | None = None
    format_only: bool = False
    # How many of the probed tasks have each kind of answer.
    kinds: dict[str, int] = Field(default_factory=dict)
    probed: list[str] = Field(default_factory=list)
    specs: list[SpecCount] = Field(default_factory=list)
    scores: UsualScores | None = None
    range: list[float] = Field(default_factory=list)
    noise: float = 0.0
    references: ReferenceCount | None = None
    blind: BlindResults | None = None
    attempts: list[AttemptCount] = Field(default_factory=list)
    coverage: list[FileCoverage] = Field(default_factory=list)
    # What --resume needs: the digests of the texts that were tried, by their score.
    tried: dict[str, str] = Field(default_factory=dict)
    every_task: TaskTable | None = None
