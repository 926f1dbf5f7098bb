"""A contract's top-level keys, as written. The plan and the consistency checks are made from these."""

import unicodedata
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from rewardaudit.signals.terms import (
    About,
    Amount,
    AuditPlan,
    Block,
    ContractTable,
    Controls,
    Cost,
    Escrow,
    Expression,
    Indicator,
    MandatoryField,
    Number,
    OwnPair,
    Ratchet,
    Share,
    Stage,
    TaskClass,
)

FORMAT = 1


def _as_field(value: object) -> object:
    """`amount = "number"` is short for a table with that type."""
    return {"type": value} if isinstance(value, str) else value


_Field = Annotated[MandatoryField, BeforeValidator(_as_field)]


class ContractKeys(ContractTable):
    format: int = Field(default=FORMAT, ge=1)
    name: Annotated[str, Field(min_length=1), AfterValidator(lambda name: unicodedata.normalize("NFC", name))]
    indicators: dict[str, Indicator] = Field(min_length=1, max_length=200)
    # "product", "sum" or a formula over indicators and blocks. Unset: a sum if weights are given.
    formula: Expression | None = None
    blocks: dict[str, Block] = Field(default_factory=dict)
    cost: Cost | None = None
    # The share of the signal that is paid only on results that were right the first time.
    rework: Share = 0.1
    # An unsupported claim forfeits the signal and costs this much more. At 0 it is only listed.
    false_claim: Amount = 1.0
    # For each fact, a regular expression that finds a claim about it in the attempt's words.
    claims: dict[str, str] = Field(default_factory=dict)
    penalties: dict[str, Amount] = Field(default_factory=dict)
    floor: Number | None = None
    fields: dict[str, _Field] = Field(default_factory=dict)
    controls: Controls | None = None
    classes: dict[str, TaskClass] = Field(default_factory=dict, max_length=100)
    ladder: tuple[Stage, ...] = Field(default=(), max_length=100)
    ratchet: Ratchet | None = None
    escrow: Escrow | None = None
    pairs: tuple[OwnPair, ...] = ()
    audit: AuditPlan = Field(default_factory=AuditPlan)
    about: About = Field(default_factory=About)
