"""A contract with its defaults filled in and its formulas read, once, so that scoring is quick."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from rewardaudit.core.words import number
from rewardaudit.signals.facts import COUNTS, GIVEN
from rewardaudit.signals.formula import Formula, parse
from rewardaudit.signals.keys import ContractKeys
from rewardaudit.signals.terms import Block, Indicator, Stage

KEYWORDS = ("product", "sum")


@dataclass(frozen=True, slots=True)
class Combination:
    """How performances make one number."""

    kind: Literal["product", "sum", "formula"]
    # The members that count. In a sum the weights add up to 1.
    weights: Mapping[str, float]
    formula: Formula | None = None

    def __call__(self, performance: Mapping[str, float]) -> float | None:
        if self.formula:
            return self.formula(performance)
        if self.kind == "sum":
            # Rounded, so that weights such as 0.7, 0.2 and 0.1 come to exactly 1.
            return round(sum([weight * performance[name] for name, weight in self.weights.items()]), 14)
        return math.prod([performance[name] for name in self.weights], start=1.0)

    @property
    def text(self) -> str:
        if self.formula:
            return self.formula.text
        if self.kind == "sum":
            return " + ".join(f"{number(weight)} × {name}" for name, weight in self.weights.items())
        return " × ".join(self.weights) or "1"


@dataclass(frozen=True, slots=True)
class Gauge:
    """An indicator, ready to read."""

    name: str
    formula: Formula
    points: Mapping[str, float]
    reads: tuple[str, ...]
    benchmark: float
    lower: bool
    cap: float
    threshold: float | None
    over_submitted: bool
    believes: bool
    subjective: bool
    # Whether falling under the threshold loses the whole signal, and not one block.
    decisive: bool
    # Whether it can change the signal at all.
    counts: bool


@dataclass(frozen=True, slots=True)
class ScoringPlan:
    gauges: Mapping[str, Gauge]
    blocks: Mapping[str, Combination]
    top: Combination
    # The facts that can change the signal.
    reads: frozenset[str]
    # Those that are taken on the policy's word alone, so that no claim about them can be checked.
    believed: frozenset[str]
    # Whether any of them is counted from the results on the sources.
    reads_counts: bool


def members_of(contract: ContractKeys, block: Block | None = None) -> dict[str, Indicator | Block]:
    """What a block combines; with no block, what the contract's own formula does."""
    if block:
        return {name: contract.indicators[name] for name in block.indicators}
    placed = {name for each in contract.blocks.values() for name in each.indicators}
    loose = {n: i for n, i in contract.indicators.items() if n not in placed and i.source != "subjective"}
    return {**loose, **contract.blocks}


def rung_of(stage: Stage) -> tuple[str, Any]:
    """The fact of a task that a stage starts by, and the value from which it applies."""
    if stage.version is not None:
        return "version", version_key(stage.version)
    return ("date", stage.date) if stage.date else ("training", stage.training)


def version_key(version: str) -> tuple[int, ...]:
    parts = [int(part) for part in version.removeprefix("v").split(".")]
    while parts and not parts[-1]:
        parts.pop()
    return tuple(parts)


def plan_of(contract: ContractKeys) -> ScoringPlan:
    loose = members_of(contract)
    top = _combination(contract.formula, loose)
    blocks = {n: _combination(b.formula, members_of(contract, b)) for n, b in contract.blocks.items()}
    used = set(top.weights)
    for name, block in contract.blocks.items():
        used.update(blocks[name].weights, block.after, block.indicators if block.gate else ())
    gauges = {
        name: Gauge(
            name=name,
            formula=indicator.formula(name),
            points=indicator.points,
            reads=indicator.reads(name),
            benchmark=(sum(indicator.points.values()) or 1.0)
            if indicator.benchmark is None
            else indicator.benchmark,
            lower=indicator.better == "lower",
            cap=indicator.cap,
            threshold=indicator.threshold,
            over_submitted=indicator.denominator == "submitted",
            believes=indicator.believes,
            subjective=indicator.source == "subjective",
            decisive=indicator.is_gate or loose.get(name) is indicator,
            counts=name in used or indicator.threshold is not None,
        )
        for name, indicator in contract.indicators.items()
    }
    scored = [gauge for gauge in gauges.values() if gauge.counts]
    trusted = {fact for gauge in scored if not gauge.believes for fact in gauge.reads}
    believed = {fact for gauge in scored if gauge.believes for fact in gauge.reads} - trusted
    reads = {*trusted, *believed, *contract.penalties}
    reads.update(parse(contract.cost.measure).names if contract.cost else ())
    reads_counts = not reads.difference(GIVEN).isdisjoint(COUNTS)
    return ScoringPlan(gauges, blocks, top, frozenset(reads), frozenset(believed), reads_counts)


def _combination(text: str | None, members: Mapping[str, Indicator | Block]) -> Combination:
    if text and text not in KEYWORDS:
        return Combination("formula", dict.fromkeys(parse(text).names, 1.0), parse(text))
    if text == "sum" or any(member.weight for member in members.values()):
        weights = {name: _weight(member) for name, member in members.items()}
        if total := sum(weights.values()):
            return Combination("sum", {name: weight / total for name, weight in weights.items() if weight})
    return Combination("product", {name: 1.0 for name, member in members.items() if member.weight != 0})


def _weight(member: Indicator | Block) -> float:
    if member.weight is not None:
        return member.weight
    # A gate that is passed or failed has no degrees to pay for, and idling would pass many such gates.
    return 0.0 if isinstance(member, Indicator) and member.is_gate and member.threshold == member.cap else 1.0
