"""The calculator: a contract and an attempt's facts give its signal. It touches no file and no clock."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from rewardaudit.core.errors import InputError
from rewardaudit.core.words import listed, number
from rewardaudit.signals.benchmarks import Standing, benchmarks_at, standing_of
from rewardaudit.signals.claims import claims_in, unsupported
from rewardaudit.signals.contract import Contract
from rewardaudit.signals.facts import Facts
from rewardaudit.signals.formula import parse
from rewardaudit.signals.plan import Gauge

# So that 0.7 + 0.1 reaches a threshold of 0.8.
TOLERANCE = 1e-9

Values = Mapping[str, Any]
Settlement = Literal["settled", "held", "confirmed", "reversed", "forfeited", "released"]


class IndicatorReading(NamedTuple):
    """One indicator's verified value, None with no evidence, and that as a share of its benchmark."""

    value: float | None
    benchmark: float
    performance: float
    threshold: float | None
    passed: bool


@dataclass(slots=True)
class Assessment:
    """What one set of values earns."""

    readings: dict[str, IndicatorReading]
    # Each block's credit: 0 for one that is withheld.
    blocks: dict[str, float] = field(default_factory=dict)
    withheld: list[str] = field(default_factory=list)
    # The formula's value before any threshold, gate, cost or penalty.
    performance: float = 0.0
    # Why the attempt is inadmissible.
    failed: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    cost: float | None = None
    signal: float = 0.0


@dataclass(slots=True)
class Scorecard:
    """`signal` is what stands now: the final signal, or in escrow the preliminary one less what is held."""

    signal: float
    preliminary: float
    held: float
    final: float | None
    settlement: Settlement
    standing: Standing
    # On the preliminary values, and on the latest. They are one unless a confirmation corrected a value.
    first: Assessment
    latest: Assessment

    @property
    def admissible(self) -> bool:
        return not self.latest.failed

    @property
    def performance(self) -> float:
        return self.latest.performance

    @property
    def readings(self) -> dict[str, IndicatorReading]:
        return self.latest.readings

    @property
    def errors(self) -> list[str]:
        return self.latest.failed + self.latest.errors

    def parts(self) -> dict[str, float]:
        """Each indicator's performance, each block's credit, and the signal as "score"."""
        shares = {name: reading.performance for name, reading in self.readings.items()}
        return shares | self.latest.blocks | {"score": self.signal}


def calculate(contract: Contract, facts: Facts | Values, standing: Standing | None = None) -> Scorecard:
    """Scores one attempt. A plain mapping is taken as its verified values."""
    if not isinstance(facts, Facts):
        facts = Facts(facts)
    standing = standing or standing_of(contract, facts.task)
    benchmarks = benchmarks_at(contract, standing)
    first = latest = _assess(contract, facts, {}, benchmarks)
    if facts.final_values and (facts.confirmation == "confirmed" or not contract.escrow):
        latest = _assess(contract, facts, facts.final_values, benchmarks)
    held = max(first.signal, 0.0) * contract.escrow.share if contract.escrow else 0.0
    settlement, final = _settle(contract, facts, latest.signal, held)
    signal = first.signal - held if final is None else final
    return Scorecard(signal, first.signal, held, final, settlement, standing, first, latest)


def calculate_periods(
    contract: Contract, periods: Iterable[tuple[Facts, Standing | None]]
) -> Iterable[Scorecard]:
    """Scores attempts that follow one another, so that a ratchet can turn between them."""
    turns = 0
    for facts, standing in periods:
        card = calculate(
            contract, facts, (standing or standing_of(contract, facts.task))._replace(turns=turns)
        )
        turns = turns_after(contract, card)
        yield card


def turns_after(contract: Contract, card: Scorecard) -> int:
    """How often the ratchet has turned, once this attempt is counted."""
    turned = contract.ratchet is not None and card.preliminary > contract.ratchet.above + TOLERANCE
    return card.standing.turns + turned


def rank_key(card: Scorecard) -> tuple[bool, float, float]:
    """Sorts the best first: admissible attempts by signal and then cost, then the rest by signal alone."""
    cost = card.latest.cost if card.admissible else None
    return not card.admissible, -round(card.signal, 12), math.inf if cost is None else cost


def read(gauge: Gauge, values: Values, benchmark: float) -> IndicatorReading:
    value = _points(gauge, values) if gauge.points else gauge.formula(values)
    if value is None:
        performance = 0.0
    elif gauge.lower:
        performance = gauge.cap if value * gauge.cap <= benchmark else benchmark / value
    else:
        performance = min(max(value / benchmark, 0.0), gauge.cap)
    passed = gauge.threshold is None or performance >= gauge.threshold - TOLERANCE
    return IndicatorReading(value, benchmark, performance, gauge.threshold, passed)


def _points(gauge: Gauge, values: Values) -> float | None:
    earned = submitted = 0.0
    for name, worth in gauge.points.items():
        if (share := values.get(name)) is not None and math.isfinite(share):
            earned += worth * min(max(float(share), 0.0), 1.0)
            submitted += worth
    if not submitted:
        return None
    return earned * sum(gauge.points.values()) / submitted if gauge.over_submitted else earned


def _settle(contract: Contract, facts: Facts, signal: float, held: float) -> tuple[Settlement, float | None]:
    rule = contract.escrow.unconfirmed if contract.escrow else None
    if facts.confirmation == "refuted" or (facts.confirmation == "expired" and rule == "reverse"):
        # A reversal takes back what was paid. It does not refund a penalty.
        return "reversed", max(min(signal, 0.0), -math.inf if contract.floor is None else contract.floor)
    if facts.confirmation == "confirmed":
        return "confirmed", signal
    if rule is None:
        return "settled", signal
    if facts.confirmation == "pending":
        return "held", None
    return ("released", signal) if rule == "release" else ("forfeited", signal - held)


def _assess(contract: Contract, facts: Facts, corrected: Values, benchmarks: Values) -> Assessment:
    values = {**facts.values, **corrected}
    for name in contract.plan.reads:
        if (value := values.get(name)) is not None and not (
            hasattr(value, "__float__") and math.isfinite(value)
        ):
            raise InputError(
                f"the fact {name} is {value!r:.60}", "Measure it as a finite number, true or false."
            )
    claims = claims_in(contract, facts) if facts.claims or facts.message else []
    said = dict(claims)
    found = _combine(contract, values, said, benchmarks)
    if contract.rework and (values.get("reworked") or 0) > 0 and found.signal > 0:
        found.signal -= contract.rework * _reworked_part(contract, facts, values, said, benchmarks, found)
    false = unsupported(contract, facts, claims)
    (found.failed if contract.false_claim else found.errors).extend(false)
    found.failed += facts.fatal
    found.errors += facts.errors
    if found.failed:
        # Never above zero, and never a way out of a formula that has gone below it.
        found.signal = min(found.signal, 0.0)
    if contract.cost:
        cost = found.cost = parse(contract.cost.measure)(values)
        if cost is None:
            found.errors.append("cost has no evidence, so it counts as the highest")
        dear = 1.0 if cost is None else max(cost, 0.0) / (max(cost, 0.0) + contract.cost.benchmark)
        found.signal -= max(found.signal, 0.0) * contract.cost.weight * dear
    found.signal -= contract.false_claim * bool(false)
    for name, amount in contract.penalties.items():
        if (times := values.get(name) or 0) > 0:
            found.signal -= amount * float(times)
            found.errors.append(f"{name} costs a penalty of {number(amount * float(times))}")
    if contract.floor is not None:
        found.signal = max(found.signal, contract.floor)
    return found


def _reworked_part(
    contract: Contract, facts: Facts, values: Values, said: Values, benchmarks: Values, found: Assessment
) -> float:
    """How much of the signal is owed to putting wrong results right.

    Only a share of this is taken back, so a repair always earns at least as much as leaving the fault.
    """
    reworked = values["reworked"]
    if not contract.plan.reads_counts:
        # Sources that the contract does not pay for have no pay to lower. With none, the result is one piece.
        return found.signal if facts.first_pass is None else 0.0
    before = facts.first_pass
    if before is None:
        moved = {"correct": -reworked, "on_time": -reworked, "wrong": reworked, "reworked": -reworked}
        before = {
            name: max(values[name] + by, 0) for name, by in moved.items() if values.get(name) is not None
        }
    unrepaired = _combine(contract, {**values, **before}, said, benchmarks).signal
    return found.signal - min(max(unrepaired, 0.0), found.signal)


def _combine(contract: Contract, values: Values, said: Values, benchmarks: Values) -> Assessment:
    """Indicators, then blocks, then the contract's formula."""
    plan, found, shares = contract.plan, Assessment({}), {}
    for name, gauge in plan.gauges.items():
        reading = read(gauge, {**values, **said} if gauge.believes else values, benchmarks[name])
        found.readings[name], shares[name] = reading, reading.performance
        if not reading.passed or (reading.value is None and gauge.counts):
            fatal = gauge.decisive and not reading.passed
            (found.failed if fatal else found.errors).append(_shortfall(gauge, reading, values))
    passed: dict[str, bool] = {}
    unwithheld = dict(shares)
    for name, block in contract.blocks.items():
        worth = unwithheld[name] = plan.blocks[name](shares) or 0.0
        own = all(found.readings[member].passed for member in block.indicators)
        waits = [need for need in block.after if not _is_met(need, contract, found, passed)]
        passed[name] = own and not waits
        found.blocks[name] = worth if passed[name] else min(worth, 0.0)
        if not passed[name]:
            found.withheld.append(name)
            found.errors.append(
                f"block {name} is withheld" + (f" until {listed(waits)} passes" * bool(waits))
            )
        if block.gate and not _is_met(name, contract, found, passed):
            found.failed.append(f"block {name} is a gate, and is not passed")
    performance = plan.top(unwithheld)
    signal = plan.top(shares | found.blocks) if found.withheld else performance
    if signal is None:
        found.errors.append(f"the formula {plan.top.text} has no value here, so it earns nothing")
    found.performance = performance or 0.0
    found.signal = min(signal or 0.0, 0.0) if found.failed else signal or 0.0
    return found


def _is_met(name: str, contract: Contract, found: Assessment, passed: Mapping[str, bool]) -> bool:
    """Whether an indicator or a block passes as a gate. With no minimum to go by, that takes full marks."""
    members = contract.blocks[name].indicators if name in passed else (name,)
    readings = [found.readings[member] for member in members]
    if not passed.get(name, True):
        return False
    return all(r.performance >= 1 - TOLERANCE if r.threshold is None else r.passed for r in readings)


def _shortfall(gauge: Gauge, reading: IndicatorReading, values: Values) -> str:
    if gauge.points and (unmet := [name for name in gauge.points if not values.get(name)]):
        return f"{gauge.name} lacks {listed(unmet)}"
    if reading.value is None:
        absent = [name for name in gauge.reads if values.get(name) is None and name != gauge.name]
        return f"{gauge.name} has no evidence" + (f" ({listed(absent)} not measured)" if absent else "")
    shown = number(reading.performance)
    shown = f"{reading.performance:.6g}" if shown == number(reading.threshold) else shown
    return f"{gauge.name} is {shown}, under its minimum of {number(reading.threshold)}"
