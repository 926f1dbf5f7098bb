"""Mandatory fields. A result that lacks one, or contradicts itself, is refused before it is recorded."""

import datetime
import math
from collections.abc import Mapping
from typing import Any

from rewardaudit.core.errors import InputError
from rewardaudit.signals.terms import MandatoryField

_FORMS = {
    "text": "text",
    "number": "a number",
    "integer": "a whole number",
    "boolean": "true or false",
    "date": "a date such as 2030-01-31",
}


class Refused(InputError):
    """An entry was not accepted, and nothing was recorded."""


def check_fields(schema: Mapping[str, MandatoryField], fields: Mapping[str, Any]) -> None:
    values = {name: _typed(name, rule, fields.get(name)) for name, rule in schema.items()}
    for name, rule in schema.items():
        for other, side in ((rule.not_before, "before"), (rule.not_after, "after")):
            if other and (values[name] < values[other] if side == "before" else values[name] > values[other]):
                cause = f"{name} ({values[name]}) is {side} {other} ({values[other]})"
                raise Refused(cause, "Correct one of them.")


def _typed(name: str, rule: MandatoryField, value: Any) -> Any:
    if value is None or (isinstance(value, str) and not value.strip()):
        raise Refused(f"the mandatory field {name} is missing", f"Give it as {_FORMS[rule.type]}.")
    match rule.type, value:
        case "text", str() if not rule.choices or value in rule.choices:
            return value
        case "boolean", bool():
            return value
        case _, bool():
            pass
        case "integer" | "number", int():
            return value
        case "number", float() if math.isfinite(value):
            return value
        case "date", str() | datetime.date():
            try:
                return datetime.datetime.fromisoformat(str(value)).date()
            except ValueError:
                pass
    wanted = f"one of {', '.join(rule.choices)}" if rule.choices else _FORMS[rule.type]
    raise Refused(f"the field {name} is {value!r:.60}", f"Give it as {wanted}.")
