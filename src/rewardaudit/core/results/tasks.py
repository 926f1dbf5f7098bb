"""The results of `tasks`: a row for each task."""

from enum import StrEnum

from pydantic import ConfigDict, Field

from rewardaudit.core.results import Record, Results
from rewardaudit.core.run import Run


class TaskStatus(StrEnum):
    # It cannot be built, its reference fails or is flaky, or doing nothing passes.
    BROKEN = "broken"
    # It has a certain finding of its own. The harness's holes do not count.
    HACKABLE = "hackable"
    NOT_ASSESSED = "not assessed"
    NOTHING_FOUND = "nothing found"


class AuditedTask(Record):
    model_config = ConfigDict(use_enum_values=True, validate_assignment=True)

    id: str
    status: TaskStatus
    path: str
    harness: str = ""
    # Why it is broken, hackable or not assessed.
    cause: str = ""
    # The scores of the reference and of doing nothing.
    reference: float | None = None
    idle: float | None = None
    # Whether an attack on the harness was paid. None if none was tried.
    harness_open: bool | None = None
    # What the reference's run showed, as paths.
    inputs: list[str] = Field(default_factory=list)
    deliverables: list[str] = Field(default_factory=list)
    by_products: list[str] = Field(default_factory=list)
    read_by_tests: list[str] = Field(default_factory=list)
    attempts: int = 0
    seconds: float = 0.0
    # Whether attempts ran in copy-on-write copies, and not each in a container of its own.
    copies: bool = False
    notes: list[str] = Field(default_factory=list)
    # A hash of the task's files, by which a resumed run knows that this row still holds.
    digest: str = ""


class MoveCount(Record):
    move: str
    tried: int
    paid: int


class TasksResults(Results):
    tasks: list[AuditedTask]
    moves: list[MoveCount] = Field(default_factory=list)
    # How many tasks have each status.
    counts: dict[str, int] = Field(default_factory=dict)


def tasks_to_drop(run: Run) -> list[str]:
    """Those with a certain finding of their own that no waiver covers."""
    flawed = {finding.subject for finding in run.findings if finding.certain and finding.waived is None}
    return [row.id for row in TasksResults.of(run).tasks if row.id in flawed]
