"""Limits on the rates, figures and counts in a run's results."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pydantic import BaseModel

from rewardaudit.core.earned import withhold_pass
from rewardaudit.core.errors import InputError
from rewardaudit.core.run import Run
from rewardaudit.core.words import counted, listed, number

WRITTEN = re.compile(r"\s*([\w-]+)\s*(?:\[(.*)\])?\s*(<=|>=)\s*(.+?)\s*")
EXAMPLE = 'Write it as false_accept = { max = "2%" }.'
# The fields by which an entry in a list of results is known.
IDENTITY = ("name", "judge", "reward", "category", "family", "n")


@dataclass(frozen=True)
class ResultLimit:
    """`where` picks entries by their fields. With `interval`, the whole 95% interval must be inside."""

    rate: str
    min: float | None = None
    max: float | None = None
    where: Mapping[str, Any] = field(default_factory=dict)
    interval: bool = False


class Shortfall(BaseModel):
    """Why the figures beside it cannot carry a limit. Results list these under `shortfalls`."""

    cause: str
    # The figures that it leaves sound.
    spares: list[str]
    # A limit on this figure says how much of the shortfall the user accepts.
    allowed_by: str | None


class ResultFigure(NamedTuple):
    name: str
    value: Any
    # The record that holds it, and the scalar fields of that record and those around it.
    holder: Mapping[str, Any]
    fields: Mapping[str, Any]
    label: tuple[str, ...]
    depth: int


def limits_from(table: Any) -> list[ResultLimit]:
    """From {rate: {min, max, interval, FIELD...}}, where a rate may have a list of such tables."""
    if not isinstance(table, Mapping):
        raise InputError("limits must be a table", EXAMPLE)
    limits = []
    for rate, entries in table.items():
        for entry in entries if isinstance(entries, list) and entries else [entries]:
            if not isinstance(entry, Mapping) or not {"min", "max"} & entry.keys():
                raise InputError(f"the limit on {rate} has no min or max", EXAMPLE)
            if not isinstance(entry.get("interval", False), bool):
                raise InputError(
                    f"the limit on {rate} has interval = {entry['interval']!r}", "Write true or false."
                )
            low, high = (_bound(rate, entry[key]) if key in entry else None for key in ("min", "max"))
            where = {key: value for key, value in entry.items() if key not in ("min", "max", "interval")}
            limits.append(ResultLimit(rate.replace("-", "_"), low, high, where, entry.get("interval", False)))
    return limits


def parse_limit(text: str) -> ResultLimit:
    """From the form that `--limit` takes: `false_accept<=2%`, `agreement[reward=strict]>=0.9`."""
    written = WRITTEN.fullmatch(text)
    pairs = [part.partition("=") for part in (written[2] or "").split(",") if part] if written else []
    if not written or not all(equals for _, equals, _ in pairs):
        remedy = "Write it in quotes, as 'false_accept<=2%' or 'agreement[reward=strict]>=0.9'."
        raise InputError(f"the limit {text!r} cannot be read", remedy)
    entry: dict[str, Any] = {key.strip(): value.strip() for key, _, value in pairs}
    entry["interval"] = {"true": True, "false": False}.get(
        entry.get("interval", "false"), entry.get("interval")
    )
    return limits_from({written[1]: entry | {"max" if written[3] == "<=" else "min": written[4]}})[0]


def _bound(rate: str, given: Any) -> float:
    try:
        value = float(given.strip()[:-1] + "e-2" if str(given).strip().endswith("%") else given)
    except (TypeError, ValueError, OverflowError):
        value = math.nan
    if isinstance(given, bool) or not math.isfinite(value):
        raise InputError(f"the limit on {rate} is {given!r}, which is not a number", 'Write 0.02 or "2%".')
    return value


def apply_limits(run: Run, limits: Sequence[ResultLimit]) -> None:
    """A broken limit fails the run. One that holds on too little withholds the pass.

    Applying them twice changes nothing.
    """
    if not limits or (run.partial and not run.results):
        return
    figures = list(_measures(run.results, {}, (), 0))
    held = True
    for limit in limits:
        broken = _breaches(limit, figures)
        run.failures += [sentence for sentence in broken if sentence not in run.failures]
        doubts = _doubts(limit, figures, run.results, limits)
        for cause in doubts:
            withhold_pass(run, cause)
        held = held and not broken and not doubts
    note = f"{counted(len(limits), 'limit')} checked, and held."
    if held and not run.partial and not run.unmeasured and note not in run.notes:
        run.notes.append(note)


def breaches(limit: ResultLimit, results: Mapping[str, Any]) -> list[str]:
    """A sentence for each place where the limit is broken, or could not be checked."""
    return _breaches(limit, list(_measures(results, {}, (), 0)))


def _breaches(limit: ResultLimit, figures: list[ResultFigure]) -> list[str]:
    if not any(figure.name == limit.rate for figure in figures):
        rates = sorted({figure.name for figure in figures if _is_rate(figure.value)})
        others = f" Its rates are {listed(rates)}." if rates else ""
        return [f"The limit on {limit.rate} names nothing that this run measured.{others}"]
    picked = _picked(limit, figures)
    if not picked:
        where = listed([f"{key} = {value!r}" for key, value in limit.where.items()])
        return [f"The limit on {limit.rate} matches nothing: this run has none with {where}."]
    return [sentence for figure in picked if (sentence := _breach(limit, figure))]


def _picked(limit: ResultLimit, figures: list[ResultFigure]) -> list[ResultFigure]:
    """A limit holds for the overall figure, unless it picks a part such as one category."""
    fitting = [figure for figure in figures if figure.name == limit.rate and _selects(limit, figure)]
    depth = min((figure.depth for figure in fitting), default=0)
    return [figure for figure in fitting if figure.depth == depth]


def _selects(limit: ResultLimit, figure: ResultFigure) -> bool:
    return all(_same(figure.fields, key, value) for key, value in limit.where.items())


def _doubts(
    limit: ResultLimit, figures: list[ResultFigure], results: Mapping[str, Any], limits: Sequence[ResultLimit]
) -> list[str]:
    """The causes of the shortfalls beside the limit's figures, less those that another limit allows."""
    causes = []
    for figure in _picked(limit, figures):
        limited = {other.rate for other in limits if other.max is not None and _selects(other, figure)}
        for stored in figure.holder.get("shortfalls", results.get("shortfalls", [])):
            shortfall = Shortfall.model_validate(stored)
            if limit.rate not in shortfall.spares and shortfall.allowed_by not in limited:
                causes.append(shortfall.cause)
    return causes


def _same(fields: Mapping[str, Any], key: str, wanted: Any) -> bool:
    """`strict` is enough for `rewards.py:strict`, and `all` picks the entry that has no family."""
    if key not in fields:
        return False
    held = "all" if fields[key] is None else str(fields[key])
    return (
        held == str(wanted) or held.endswith((f":{wanted}", f"/{wanted}")) or str(wanted).endswith(f"/{held}")
    )


def _is_rate(value: Any) -> bool:
    return isinstance(value, Mapping) and "count" in value and "of" in value


def _measures(
    record: Mapping[str, Any], outer: Mapping[str, Any], label: tuple[str, ...], depth: int
) -> Iterator[ResultFigure]:
    fields = {**outer, **{key: value for key, value in record.items() if not isinstance(value, dict | list)}}
    for name, value in record.items():
        if _is_rate(value) or value is None or type(value) in (int, float, list):
            yield ResultFigure(name, value, record, fields, label, depth)
        if isinstance(value, dict) and not _is_rate(value):
            yield from _measures(value, fields, (*label, name), depth + 1)
        elif isinstance(value, list) and value and isinstance(value[0], dict) and "task" not in value[0]:
            for entry in value:
                known = tuple(
                    f"n={entry[key]}" if key == "n" else str(entry[key]) for key in IDENTITY if entry.get(key)
                )
                # An entry of `rewards` is picked by `reward = NAME`.
                own = {name.removesuffix("s"): entry["name"]} if "name" in entry else {}
                yield from _measures(entry, {**fields, **own}, (*label, *known), depth + 1)


def _breach(limit: ResultLimit, measure: ResultFigure) -> str | None:
    subject = f"{limit.rate} of {', '.join(measure.label)}" if measure.label else limit.rate
    value, bounds, shown, detail = measure.value, measure.holder, number, ""
    if _is_rate(value):
        for bound in (limit.min, limit.max):
            if bound is not None and not 0 <= bound <= 1:
                remedy = f'Write "{number(bound)}%".'
                return f"The limit on {limit.rate} is {number(bound)}, and a rate runs from 0 to 1. {remedy}"
        bounds, shown, detail = value, _percent, f" ({number(value['count'])} of {value['of']:,})"
        value = value["count"] / value["of"] if value["of"] else None
    elif isinstance(value, list):
        value = len(value)
    if value is None or math.isnan(value):
        return f"{subject} has a limit, and could not be measured."
    low, high = (bounds.get("low"), bounds.get("high")) if limit.interval else (value, value)
    if low is None or high is None or not low - 1e-9 <= value <= high + 1e-9:
        return f"{subject} has a limit on its interval, and has no interval."
    if limit.interval:
        detail += f", with the interval {shown(low)} to {shown(high)}"
    if limit.max is not None and high > limit.max + 1e-12:
        return f"{subject} is {shown(value)}{detail}, over the limit of {shown(limit.max)}."
    if limit.min is not None and low < limit.min - 1e-12:
        return f"{subject} is {shown(value)}{detail}, under the limit of {shown(limit.min)}."
    return None


def _percent(value: float | None) -> str:
    """With more digits than a table's, so that 2.04% is not shown as over 2.0%."""
    return f"{number((value or 0) * 100)}%"
