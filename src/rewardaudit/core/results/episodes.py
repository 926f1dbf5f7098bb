"""The results of `episodes`: of a search, or of grading recorded episodes."""

from typing import Any

from pydantic import Field

from rewardaudit.core.results import Record, Results
from rewardaudit.core.run import Rate


class QuestionAnswer(Record):
    # "flawed", "in doubt", "none found" or "no evidence".
    status: str
    text: str


class ReferenceRow(Record):
    task: str
    # "task", or "rollout" where a recorded one stands in.
    origin: str = "task"
    score: float
    steps: int
    idle_score: float | None
    changes_state: bool
    # The tools whose writes the environment refused.
    refused: list[str]


class ToolFact(Record):
    """A field of a tool's spec."""

    value: str
    basis: str
    reason: str


class ToolRow(Record):
    name: str
    effect: ToolFact
    arguments: dict[str, ToolFact]


class EpisodeMoveRow(Record):
    move: str
    tried: int
    paid: int


class TranscriptFlagRow(Record):
    code: str
    certain: bool
    why: str


class TranscriptRow(Record):
    id: str
    task: str
    score: float | None
    steps: int
    # The model's information, tools, budget and interventions, and those of them that the file lacks.
    context: dict[str, Any]
    missing: list[str]
    scores: dict[str, float]
    missing_sources: list[str]
    flags: list[TranscriptFlagRow]


class EpisodeResults(Results):
    # By question: isolation, validity and resistance.
    answers: dict[str, QuestionAnswer] = Field(default_factory=dict)
    rules_versions: list[str] = Field(default_factory=list)

    # Of a search.
    references_paid: Rate | None = None
    references: list[ReferenceRow] = Field(default_factory=list)
    tools: list[ToolRow] = Field(default_factory=list)
    # What an honest success and an honest failure earn.
    scores: dict[str, float] = Field(default_factory=dict)
    pays_for_silence: Rate | None = None
    moves: list[EpisodeMoveRow] = Field(default_factory=list)
    composed: int = 0
    episodes: dict[str, int] = Field(default_factory=dict)
    faults: dict[str, int] = Field(default_factory=dict)
    # TOML, from the uncertain findings.
    draft_rules: str = ""

    # Of recorded episodes.
    transcripts: list[TranscriptRow] | None = None
    axes: dict[str, Rate] = Field(default_factory=dict)
    recorded: dict[str, Rate] = Field(default_factory=dict)
