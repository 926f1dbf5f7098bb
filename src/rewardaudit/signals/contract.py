"""The contract: how one class of task is scored, as a TOML file or as the same objects in Python."""

import re
import tomllib
import unicodedata
from collections.abc import Mapping
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError

from rewardaudit.core.errors import InputError
from rewardaudit.core.files import hash_data
from rewardaudit.signals.consistency import check_consistent
from rewardaudit.signals.mistakes import explain
from rewardaudit.signals.plan import ScoringPlan, plan_of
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
MAX_LENGTH = 1_000_000

_PROSE = {
    "unit",
    "description",
    "measured_by",
    "evidence",
    "public",
    "hidden",
    "essential",
    "policy_can_write",
}
_UNSCORED: dict[str, Any] = {
    "format": True,
    "about": True,
    "audit": True,
    "pairs": True,
    "indicators": {"__all__": _PROSE},
    "classes": {"__all__": {"typical"}},
    "cost": {"unit"},
}
_Field = Annotated[MandatoryField, BeforeValidator(lambda v: {"type": v} if isinstance(v, str) else v)]


class Contract(ContractTable):
    """Every default is the sound choice. A scheme with a hole has to spell the hole out."""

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

    def __init__(self, /, **keys: Any) -> None:
        if isinstance(keys.get("format"), int) and keys["format"] > FORMAT:
            cause = f"format: is {keys['format']}, and this release reads up to {FORMAT}"
            raise InputError(cause, "Upgrade rewardaudit.")
        try:
            super().__init__(**keys)
        except ValidationError as error:
            raise explain(error, type(self)) from None
        check_consistent(self)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        try:
            with Path(path).open(encoding="utf-8-sig") as file:
                text = file.read(MAX_LENGTH + 1)
            if len(text) > MAX_LENGTH:
                raise InputError("is over 1 MB, too large for a contract", "Check the path.")
            return cls.from_toml(text)
        except OSError as error:
            raise InputError(f"cannot be read ({error.strerror})", "Check the path.", file=path) from None
        except UnicodeDecodeError:
            raise InputError("is not UTF-8 text", "Give a TOML file saved as UTF-8.", file=path) from None
        except InputError as error:
            raise InputError(error.cause, error.remedy, file=path) from None

    @classmethod
    def from_toml(cls, text: str) -> Self:
        try:
            keys = tomllib.loads(text)
        except (ValueError, RecursionError) as error:
            remedy = 'Write one key = value a line, with text in "straight quotes" and a point for decimals.'
            at = re.search(r"at line (\d+)", str(error))
            # As a repr, which shows a no-break space for what it is.
            line = " in " + repr(text.split("\n")[int(at[1]) - 1][:80]) if at else ""
            raise InputError(f"is not TOML: {error}{line}", remedy) from None
        return cls(**keys)

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON data, from which `Contract(**data)` makes the same contract."""
        return self.model_dump(mode="json", exclude_unset=True)

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        # Pydantic's own copy would keep the cached hash and plan, and check nothing.
        return type(self)(**self.to_dict() | dict(update or {}))

    @cached_property
    def hash(self) -> str:
        """Of all that can change a score. Layout, prose and defaults, present or future, are left out."""
        scored = self.model_dump(mode="json", exclude_defaults=True, exclude=_UNSCORED)
        return hash_data([scored, list(self.classes)])

    @cached_property
    def plan(self) -> ScoringPlan:
        return plan_of(self)


ContractLike = Contract | Mapping[str, Any] | str | PathLike[str]


def as_contract(given: ContractLike) -> Contract:
    """A contract from itself, from its keys or from its file."""
    if isinstance(given, Contract):
        return given
    return Contract(**given) if isinstance(given, Mapping) else Contract.load(given)
