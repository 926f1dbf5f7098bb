"""A task's spec as the user declares it: by `--spec FIELD=VALUE`, by `spec=`, or in a `spec_FIELD` column."""

import math
from collections.abc import Mapping
from typing import Any

from rewardaudit.core.errors import InputError
from rewardaudit.core.records import Task
from rewardaudit.core.specs import SPEC_FIELDS, Basis, Known, Tolerance

# Spec fields by name. Each has a type of its own.
SpecFields = dict[str, Known[Any]]

ANSWER_PLACE = "{answer}"
_FIELD_OF_COLUMN = {f"spec_{name}": name for name in SPEC_FIELDS}
_TEXT_FIELDS = ("kind", "format", "no_answer")
_FLAGS = {
    "yes": True,
    "true": True,
    "1": True,
    "1.0": True,
    "no": False,
    "false": False,
    "0": False,
    "0.0": False,
}


def declared_fields(spec: Mapping[str, object]) -> SpecFields:
    fields: SpecFields = {}
    for given, value in spec.items():
        name = given.replace("-", "_")
        if name not in SPEC_FIELDS:
            raise InputError(f"a task's spec has no field {given!r}", f"It has: {', '.join(SPEC_FIELDS)}.")
        fields[name] = Known(_parsed(name, value, f"the spec's {name}"), Basis.DECLARED)
    return fields


def fields_in_columns(task: Task) -> SpecFields:
    """A blank cell declares nothing."""
    fields: SpecFields = {}
    for column, value in task.columns.items():
        name = _FIELD_OF_COLUMN.get(column)
        if name is None or value is None or value == "" or (isinstance(value, float) and math.isnan(value)):
            continue
        parsed = _parsed(name, value, f"{column} of task {task.id}")
        fields[name] = Known(parsed, Basis.DECLARED, f"The column {column} says so.")
    return fields


def _parsed(name: str, value: object, place: str) -> str | bool | Tolerance:
    text = str(value)
    if name == "tolerance":
        return _tolerance(text, place)
    if name == "format" and text.count(ANSWER_PLACE) != 1:
        remedy = f"Write {ANSWER_PLACE} once, where the answer goes, as in '#### {ANSWER_PLACE}'."
        raise InputError(f"{place} is {text!r}", remedy)
    if name in _TEXT_FIELDS:
        return text
    if text.strip().lower() not in _FLAGS:
        raise InputError(f"{place} is {text!r}", "Write yes or no.")
    return _FLAGS[text.strip().lower()]


def _tolerance(text: str, place: str) -> Tolerance:
    try:
        size = float(text.strip().removesuffix("%"))
    except ValueError:
        size = math.nan
    if not 0 <= size < math.inf:
        raise InputError(f"{place} is {text!r}", "Write a distance such as 0.5, a share such as 2%, or 0.")
    if text.strip().endswith("%"):
        return Tolerance(relative=size / 100)
    return Tolerance(absolute=size)
