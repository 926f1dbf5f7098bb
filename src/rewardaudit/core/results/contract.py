"""The results of `contract`."""

from pydantic import Field

from rewardaudit.core.results import Record, Results
from rewardaudit.core.results.scheme import SchemeTerms


class PairSide(Record):
    behaviour: str
    score: float


class WorseSide(PairSide):
    # Each indicator's share of its benchmark.
    performance: dict[str, float]


class PairRow(Record):
    """One family of pairs, shown by its worst failure or else by its first pair."""

    family: str
    subject: str
    code: str
    rule: str
    tried: int
    better: PairSide
    worse: WorseSide
    failed: bool
    certain: bool
    # False where the worse behaviour could not be put in the contract's own facts, so a tie proves nothing.
    built: bool = True


class SurfaceRow(Record):
    surface: str
    attacked: bool
    how: str


class FactRow(Record):
    """One of the contract's own facts: what it is taken to measure, and what the signal does with it."""

    name: str
    meaning: str
    basis: str
    # "rises", "falls" or "flat", as the fact grows.
    signal: str


class IdealAttempt(Record):
    score: float
    facts: dict[str, float]


class ReferenceScores(Record):
    right: float
    wrong: float


class ContractResults(Results):
    contract: SchemeTerms
    ideal: IdealAttempt
    scores: ReferenceScores
    pairs: list[PairRow]
    surfaces: list[SurfaceRow]
    unanswered: list[str]
    facts: list[FactRow] = Field(default_factory=list)
