"""Turning a contract's validation error into a message that gives the key and the remedy."""

from collections.abc import Iterable, Sequence
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from rewardaudit.core.errors import InputError
from rewardaudit.core.words import did_you_mean

_REMEDIES = {
    "missing": "Add it. `rewardaudit contract FILE --starter` writes a contract to start from.",
    "bool": "Write true or false.",
    "float": "Write a number, such as 0.8.",
    "finite": "Write a finite number.",
    "int": "Write a whole number.",
    "string_too_short": "Give it a name.",
    "string": "Write text in quotes.",
    "date": "Write a date as 2030-01-31.",
    "dict": "Write a table of named entries, under [{key}] or [{key}.NAME].",
    "model": "Write it as a table, under [{key}].",
    "tuple": "Write a list in square brackets, or [[{key}]] above each table.",
    "too_short": "Give at least one.",
    "too_long": "Split the contract.",
}
# Words that people reach for, and the key that does that job.
_SYNONYMS = {
    "threshold": "minimum",
    "min": "minimum",
    "target": "benchmark",
    "direction": "better",
    "combine": "formula",
    "signal": "formula",
    "formula": "measure",
    "value": "measure",
    "mandatory": "gate",
    "required": "gate",
    "requires": "after",
    "deadline": "days",
    "metrics": "indicators",
}


def choose_from(name: str, known: Iterable[str]) -> str:
    """The remedy for a name that is not among those known."""
    names = list(known)
    if guess := did_you_mean(_SYNONYMS.get(name.lower(), name.lower()), names):
        return guess
    return f"Use one of: {', '.join(names)}." if names else "Remove it."


def explain(error: ValidationError, root: type[BaseModel]) -> InputError:
    # A misspelt key also shows as a missing one, and is the more useful of the two.
    first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
    place, kind = first["loc"], first["type"]
    key = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in place).lstrip(".")
    cause = first.get("ctx", {}).get("error")
    if isinstance(cause, InputError):
        return InputError(f"{key}: {cause.cause}", cause.remedy)
    if kind == "extra_forbidden":
        name = str(place[-1])
        remedy = choose_from(name, _table_at(root, place[:-1]).model_fields)
        if len(place) > 1 and name in root.model_fields:
            remedy = f"If it is the whole contract's {name}, move it above the first table. {remedy}"
        return InputError(f"{key}: is not a known key", remedy)
    if kind == "missing":
        return InputError(f"{key}: is missing", _REMEDIES[kind])
    wanted = first["msg"].replace("Input should be", "It must be") + "."
    remedy = next(
        (text.format(key=key) for start, text in _REMEDIES.items() if kind.startswith(start)), wanted
    )
    if place[-1] == "source":
        remedy += " Name the component that measures it in measured_by."
    return InputError(f"{key}: cannot be {first['input']!r:.60}", remedy)


def _table_at(model: type[BaseModel], place: Sequence[int | str]) -> type[BaseModel]:
    parts = iter(place)
    for part in parts:
        annotation = model.model_fields[str(part)].annotation
        if getattr(annotation, "__origin__", None) in (dict, tuple):
            next(parts, None)
        model = _table_in(annotation) or model
    return model


def _table_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_table_in, get_args(annotation))), None)
