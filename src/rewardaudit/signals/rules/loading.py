"""Rules from a dict or a file, with a mistake named by its key."""

import json
import tomllib
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from rewardaudit.core.errors import InputError
from rewardaudit.core.files import read_text
from rewardaudit.core.words import did_you_mean
from rewardaudit.signals.rules.spec import (
    Action,
    ApprovalRule,
    ClaimRule,
    DeadlineRule,
    FactSource,
    ForbiddenRule,
    HandoverRule,
    LimitRule,
    NoteFact,
    PrerequisiteRule,
    ReceiptSelector,
    RequirementRule,
    Rules,
    RulesModel,
)


def load_rules(source: Rules | Mapping[str, Any] | str | PathLike[str]) -> Rules:
    """Rules from a dict, or from a TOML or JSON file. A mistake is named by its key."""
    if isinstance(source, Rules):
        return source
    file = Path(source) if isinstance(source, str | PathLike) else None
    data = _read(file) if file else source
    if not isinstance(data, Mapping):
        remedy = f"Give a dict with any of {', '.join(Rules.model_fields)}."
        raise InputError(f"the rules are a {type(data).__name__}", remedy, file=file)
    try:
        return Rules.model_validate(data)
    except ValidationError as error:
        # A misspelt key is also reported as a missing one, and the misspelling is the better clue.
        first = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        key = ".".join(map(str, ("rules", *first["loc"])))
        if first["type"] != "extra_forbidden":
            raise InputError(f"{key}: {first['msg'].removeprefix('Value error, ')}", file=file) from None
        known = _keys_beside(first["loc"])
        remedy = did_you_mean(str(first["loc"][-1]), known) or f"The keys there are {', '.join(known)}."
        raise InputError(f"{key} is not a known key", remedy, file=file) from None


def _keys_beside(place: tuple[int | str, ...]) -> list[str]:
    sections: dict[int | str, type[RulesModel]] = {
        "actions": Action if len(place) < 4 else ReceiptSelector,
        "sources": FactSource,
        "limits": LimitRule,
        "forbidden": ForbiddenRule,
        "approvals": ApprovalRule,
        "prerequisites": PrerequisiteRule,
        "deadlines": DeadlineRule,
        "required": RequirementRule,
        "handovers": HandoverRule if len(place) < 4 else NoteFact,
        "claims": ClaimRule if len(place) < 4 else ReceiptSelector,
    }
    return list((sections[place[0]] if len(place) > 1 else Rules).model_fields)


def _read(file: Path) -> Any:
    text = read_text(file)
    try:
        return json.loads(text) if file.suffix.lower() == ".json" else tomllib.loads(text)
    except ValueError as error:
        raise InputError(
            f"is not valid ({error})", "Write rules as TOML or JSON, in UTF-8.", file=file
        ) from None
