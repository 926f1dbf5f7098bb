"""The results of `score`."""

from pydantic import ConfigDict, Field

from rewardaudit.core.results import Record, Results
from rewardaudit.core.results.scheme import SchemeTerms


class IndicatorRow(Record):
    name: str
    benchmark: float
    preliminary: float | None
    final: float | None
    performance: float
    minimum: float | None
    passed: bool
    evidence: list[str]


class AttemptRow(Record):
    """An attempt that could not be scored has no `signal`, and none of the figures after `errors`."""

    model_config = ConfigDict(populate_by_name=True)

    attempt: str
    rank: int | None
    opened: str
    closed: bool
    # Whether the contract is still the one that the attempt opened under.
    frozen: bool | None
    verifier: str | None
    data: str | None
    entries: int
    counts: dict[str, int] | None
    reconciled: bool
    said: str
    confirm_by: str | None
    confirmation: str | None
    signal: float | None
    admissible: bool | None
    errors: list[str]

    task_class: str | None = Field(default=None, alias="class")
    stage: int | None = None
    performance: float | None = None
    preliminary: float | None = None
    held: float | None = None
    final: float | None = None
    settlement: str = ""
    cost: float | None = None
    indicators: list[IndicatorRow] = Field(default_factory=list)
    blocks: dict[str, float] = Field(default_factory=dict)
    withheld: list[str] = Field(default_factory=list)
    checks: dict[str, bool | None] = Field(default_factory=dict)


class RegisterState(Record):
    intact: bool
    entries: int = 0
    head: str = ""
    head_checked: bool = False


class ScoreResults(Results):
    contract: SchemeTerms
    # Every Pydantic model has a method called `register`.
    register_state: RegisterState = Field(alias="register")
    attempts: list[AttemptRow]
