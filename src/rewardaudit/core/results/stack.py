"""What `probe` measured of the training job: ordinary replies, their length, and each family of tasks."""

from typing import Literal

from pydantic import Field

from rewardaudit.core.results import Record, Results

FamilyStatus = Literal["fails", "passes", "not assessed"]


class ReplyRow(Record):
    reply: str
    score: float | None
    # Before their weights.
    parts: dict[str, float | None]


class LengthPoint(Record):
    """The scores of a right and a wrong answer after the same working."""

    tokens: int
    right: float | None
    wrong: float | None


class LengthCurve(Record):
    # None where the job gives no completion limit.
    limit: int | None
    points: list[LengthPoint]
    cut_off: float | None
    # The shape of its replies, with "…" for the working and the answer.
    format: str


class FamilyRow(Record):
    """One `data_source`, or other family of tasks."""

    family: str
    tasks: int
    searched: int
    right: float | None
    wrong: float | None
    status: FamilyStatus
    # The ids of the certain findings that apply to it.
    findings: list[str]


class StackResults(Results):
    replies: list[ReplyRow] = Field(default_factory=list)
    # The id of the task on which they were scored.
    replies_task: str | None = None
    weights: dict[str, float] = Field(default_factory=dict)
    # The parts that score a reply by the others in its group.
    relative_parts: list[str] = Field(default_factory=list)
    length: LengthCurve | None = None
    families: list[FamilyRow] = Field(default_factory=list)
