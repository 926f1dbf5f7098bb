"""A contract as the runs of `contract` and `score` describe it."""

from rewardaudit.core.results import Record


class BlockTerms(Record):
    name: str
    formula: str
    after: list[str]
    gate: bool


class IndicatorTerms(Record):
    name: str
    measure: str
    unit: str
    benchmark: float
    better: str
    minimum: float | None
    gate: bool
    source: str
    measured_by: str
    evidence: str


class CostTerms(Record):
    measure: str
    unit: str
    benchmark: float
    weight: float


class EscrowTerms(Record):
    share: float
    days: float
    unconfirmed: str


class SchemeTerms(Record):
    name: str
    hash: str
    formula: str
    blocks: list[BlockTerms]
    indicators: list[IndicatorTerms]
    cost: CostTerms | None
    escrow: EscrowTerms | None
    provenance: str
