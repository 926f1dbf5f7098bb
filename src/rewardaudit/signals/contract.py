"""The contract: how one class of task is scored, as a TOML file or as the same objects in Python."""

import re
import tomllib
from collections.abc import Mapping
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationError

from rewardaudit.core.errors import InputError
from rewardaudit.core.files import hash_data
from rewardaudit.signals.consistency import check_consistent
from rewardaudit.signals.keys import FORMAT, ContractKeys
from rewardaudit.signals.mistakes import explain
from rewardaudit.signals.plan import ScoringPlan, plan_of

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


class Contract(ContractKeys):
    """Every default is the sound choice. A scheme with a hole has to spell the hole out."""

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
