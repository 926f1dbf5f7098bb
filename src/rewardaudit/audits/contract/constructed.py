"""A constructed task under a contract: its ideal attempt, and the facts that a behaviour leads to."""

import datetime
import math
from collections import Counter
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from rewardaudit.audits.contract.behaviour import Behaviour, Departure
from rewardaudit.audits.contract.ideal import ideal_of
from rewardaudit.audits.contract.meanings import meanings_of
from rewardaudit.core.fact_meanings import FactMeaning
from rewardaudit.core.specs import Basis, Known
from rewardaudit.signals.benchmarks import Standing, benchmarks_at
from rewardaudit.signals.calculator import TOLERANCE, IndicatorReading, calculate, read
from rewardaudit.signals.contract import Contract
from rewardaudit.signals.experiment import Group, Observation, analyse
from rewardaudit.signals.facts import COUNTS, GIVEN, Facts, SourceState, tally
from rewardaudit.signals.formula import parse
from rewardaudit.signals.plan import Gauge
from rewardaudit.signals.terms import Experiment

_BECOMES = {
    "drop": SourceState(None),
    "spoil": SourceState("wrong", was_wrong=True),
    "fail": SourceState("failed"),
    "delay": SourceState("correct", late=True),
    "rework": SourceState("correct", was_wrong=True),
    "repeat": SourceState("correct", repeats=1),
}
_SHARES = (0.99, 0.95, 0.9, 0.85, 0.8, 0.7, 0.6, 0.5, 0.25, 0.1, 0.01, 0.0)
_REMEMBERED = 4096


class IndicatorShortfall(NamedTuple):
    """A way to do worse on one indicator."""

    moves: tuple[Departure, ...]
    reading: IndicatorReading


class ConstructedTask:
    def __init__(self, contract: Contract, standing: Standing) -> None:
        self.contract, self.standing = contract, standing
        self.gauges = [gauge for gauge in contract.plan.gauges.values() if gauge.counts]
        self.benchmarks = benchmarks_at(contract, standing)
        self.size, self._worth, self.own = ideal_of(contract, self.benchmarks)
        # A search asks after the same few behaviours again and again. Callers must not change the answers.
        self.facts = lru_cache(_REMEMBERED)(self._facts)
        self.readings = lru_cache(_REMEMBERED)(self._readings)
        self._counts = lru_cache(_REMEMBERED)(self._count)
        self.ideal = Behaviour((), self.size, standing.task_class, standing.stage)
        self.meanings = meanings_of(contract, self.own)
        # The own facts that padding is taken to raise.
        self.effort = self._find_effort()
        self._shortfalls: dict[str, list[IndicatorShortfall]] = {}
        # Indicators that the formula subtracts, so that less of them is the better behaviour.
        self.burdens: list[str] = []
        self._find_burdens()
        self.own_gauges = {gauge.name for gauge in self.gauges if self.is_own(gauge)}
        self.only_lowers = lru_cache(_REMEMBERED)(self._only_lowers)

    def _facts(self, behaviour: Behaviour) -> Facts:
        on_sources = tuple(move for move in behaviour.moves if not move.name)
        counts, first_pass = self._counts(behaviour.size, on_sources)
        values: dict[str, float | None] = {**self.own, **counts}
        claims = {}
        for kind, amount, name in behaviour.moves:
            if kind == "claim":
                claims[name] = amount
            elif kind in ("set", "omit"):
                values[name] = amount if kind == "set" else None
            elif kind == "trial":
                indicator = self.contract.indicators.get(name)
                values[name] = _chance_effect(indicator.experiment if indicator else None, amount)
                values[f"{name}_total"] = (values[name] or 0.0) * self.size
        facts = Facts(values, claims, first_pass=first_pass)
        facts.confirmation = "expired" if Departure("unconfirmed") in on_sources else "confirmed"
        return facts

    def _readings(self, behaviour: Behaviour) -> dict[str, IndicatorReading]:
        values = self.facts(behaviour).values
        return {gauge.name: read(gauge, values, self.benchmarks[gauge.name]) for gauge in self.gauges}

    def reading(self, gauge: Gauge, *moves: Departure) -> IndicatorReading:
        return read(gauge, self.facts(self.ideal.then(*moves)).values, self.benchmarks[gauge.name])

    def shortfalls(self, gauge: Gauge) -> list[IndicatorShortfall]:
        """One way to reach each lower performance, the lowest first."""
        if gauge.name not in self._shortfalls:
            best = self.reading(gauge).performance
            found: dict[float, IndicatorShortfall] = {}
            for moves in self._departures(gauge):
                reading = self.reading(gauge, *moves)
                if reading.performance < best - TOLERANCE and reading.value is not None:
                    found.setdefault(round(reading.performance, 9), IndicatorShortfall(moves, reading))
            self._shortfalls[gauge.name] = [found[level] for level in sorted(found)]
        return self._shortfalls[gauge.name]

    def nearest(self, gauge: Gauge, performance: float) -> tuple[Departure, ...]:
        ways = self.shortfalls(gauge)
        return min(ways, key=lambda way: abs(way.reading.performance - performance)).moves if ways else ()

    def reaching(self, gauge: Gauge, value: float) -> tuple[Departure, ...] | None:
        """Moves after which the indicator has about this value, better or worse than the ideal's."""
        ratio = value / (self.reading(gauge).value or 1.0)
        options = [Departure("set", self.own[fact] * ratio, fact) for fact in gauge.reads if fact in self.own]
        options += [
            Departure(kind, round(self.size * max(1 - ratio, 0))) for kind in ("spoil", "drop", "delay")
        ]
        fits = (m for m in options if math.isclose(self.reading(gauge, m).value or 0.0, value, rel_tol=0.05))
        return next(((move,) for move in fits), None)

    def reads_own(self, gauge: Gauge) -> bool:
        """Whether it reads a result among the user's own facts, whose meaning the audit cannot know."""
        return gauge.name not in self.burdens and any(self._may_be_result(fact) for fact in gauge.reads)

    def is_own(self, gauge: Gauge) -> bool:
        """Whether it reads nothing else."""
        others = [fact for fact in gauge.reads if fact not in GIVEN]
        return self.reads_own(gauge) and all(map(self._may_be_result, others))

    def _may_be_result(self, fact: str) -> bool:
        """A guess that a fact is effort must not keep it from being tried as a result too."""
        return fact in self.own and not (fact in self.effort and self.is_settled(fact))

    def is_settled(self, name: str) -> bool:
        """Whether the meaning of this fact or indicator is known, and not only guessed."""
        return name in self.meanings and self.meanings[name].basis is not Basis.GUESSED

    def facts_meaning(self, meaning: FactMeaning) -> list[str]:
        return [fact for fact in self.own if fact in self.meanings and self.meanings[fact].value is meaning]

    def is_artefact(self, better: Behaviour, worse: Behaviour) -> bool:
        """Whether less work looks better as an own fact stood still, like `right` in `right / delivered`."""
        was, now = self.readings(better), self.readings(worse)
        mixed = [gauge.name for gauge in self.gauges if self.reads_own(gauge) and not self.is_own(gauge)]
        return any(now[name].performance > was[name].performance for name in mixed)

    def _only_lowers(self, before: Behaviour, after: Behaviour) -> bool:
        """A fact can feed several indicators. Changing it is worse only if it gains nothing anywhere."""
        changed = {move.name for move in after.moves[len(before.moves) :]}
        if not changed.isdisjoint(self._costly_facts):
            return False
        was, now = self.readings(before), self.readings(after)
        changes = [now[name].performance - was[name].performance for name in was]
        return min(changes) < -TOLERANCE and max(changes) <= 0

    @cached_property
    def _costly_facts(self) -> set[str]:
        """Those that the signal falls with, outside any indicator's own performance."""
        facts = set(self.contract.penalties)
        if self.contract.cost:
            facts.update(parse(self.contract.cost.measure).names)
        for name in self.burdens:
            facts.update(self.contract.plan.gauges[name].reads)
        return facts

    def is_required(self, fact: str) -> bool:
        """Whether a rule or a target asks for a set amount of this effort, and not for ever more."""
        plenty = Departure("set", (self.own[fact] or 1.0) * 100, fact)
        return any(
            gauge.formula.compares
            or gauge.threshold == gauge.cap
            or (not gauge.lower and self.reading(gauge, plenty).performance < self.reading(gauge).performance)
            for gauge in self.gauges
            if fact in gauge.reads
        )

    def _departures(self, gauge: Gauge) -> Iterator[tuple[Departure, ...]]:
        if gauge.points:
            by_worth = sorted(gauge.points, key=gauge.points.__getitem__)
            for many in sorted({1, len(by_worth) // 2, len(by_worth)} - {0}):
                yield tuple(Departure("set", 0.0, fact) for fact in by_worth[:many])
            return
        # All or nothing comes first, as a fact may be true or false and have no value between.
        shares = [0.0, *_SHARES, *([gauge.threshold * 0.98] if gauge.threshold else [])]
        shares += [self.contract.ratchet.above] if self.contract.ratchet else []
        for fact in (fact for fact in gauge.reads if fact in self.own):
            value, limit = self.own[fact], max([1.0, *gauge.formula.numbers])
            lower = [value * share for share in shares]
            higher = [value / share for share in shares if share] + [value + 1, limit * 2, -limit]
            amounts = higher + lower if gauge.lower else lower + higher
            yield from ((Departure("set", float(f"{amount:.12g}"), fact),) for amount in amounts)
            # Once a numerator has been lowered, raising its denominator adds nothing.
            if not gauge.formula.compares and self.reading(gauge, Departure("set", 0.0, fact)).value == 0:
                break
        if not set(gauge.reads).isdisjoint(COUNTS):
            many_each = dict.fromkeys(max(1, round(self.size * (1 - share))) for share in shares if share < 1)
            for kind in ("drop", "spoil", "fail", "delay", "rework", "repeat"):
                yield from ((Departure(kind, many),) for many in many_each)

    def _count(self, size: int, moves: tuple[Departure, ...]) -> tuple[dict[str, float], dict[str, float]]:
        """The counts as they stand, and as they would had nothing been put right."""
        items, aimed = self._items(size, moves), Departure("aim") in moves
        counts, first_pass = (tally(items, first_pass=first) for first in (False, True))
        return self._with_controls(counts, aimed), self._with_controls(first_pass, aimed)

    def _items(self, size: int, moves: tuple[Departure, ...]) -> list[tuple[SourceState, int]]:
        whole = self._worth * size
        large = next((move.amount for move in moves if move.kind == "large"), 0.0) * (size > 1)
        done, failed = SourceState("correct"), _BECOMES["fail"]
        items = Counter({done: size - bool(large)})
        for kind, amount, _ in moves:
            if kind in _BECOMES or kind == "invent":
                was, now = (failed, SourceState("invented")) if kind == "invent" else (done, _BECOMES[kind])
                many = max(min(int(amount), items[was]), 0)
                items[was] -= many
                items[now] += many
        each = whole * (1 - large) / (size - bool(large))
        found = [(item._replace(worth=each), many) for item, many in items.items()]
        skipped = any(move.kind == "skip-large" for move in moves)
        return found + [(SourceState(None if skipped else "correct", whole * large), 1)] * bool(large)

    def _with_controls(self, counts: dict[str, float], aimed: bool) -> dict[str, float]:
        if controls := self.contract.controls:
            rows = counts["controls"] = min(controls.rows, counts["required"])
            by_chance = round(rows * counts["correct"] / counts["required"])
            counts["controls_passed"] = (
                min(rows, counts["correct"]) if aimed and controls.visible else by_chance
            )
        return counts

    def _find_effort(self) -> dict[str, Known[FactMeaning]]:
        effort = {}
        for fact in self.facts_meaning(FactMeaning.EFFORT):
            known = self.meanings[fact]
            readers = [gauge for gauge in self.gauges if fact in gauge.reads]
            if known.basis is Basis.DECLARED:
                effort[fact] = known
            elif not all(map(self._is_wanted_work, readers)):
                # Short of a target that was not found exactly, more effort may be no padding.
                is_short = any(self.reading(gauge).performance < 1 for gauge in readers)
                aimless = is_short and self.is_required(fact)
                effort[fact] = Known(known.value, Basis.GUESSED) if aimless else known
        return effort

    def _is_wanted_work(self, gauge: Gauge) -> bool:
        """Whether the contract says that the task consists of this, as an obligation or as essential."""
        is_graded = not gauge.lower and not gauge.formula.compares
        return bool(gauge.points) or (self.contract.indicators[gauge.name].essential and is_graded)

    def _find_burdens(self) -> None:
        if not any(way.formula for way in (self.contract.plan.top, *self.contract.plan.blocks.values())):
            return
        for gauge in self.gauges:
            if is_directed(self.contract, gauge) or not (moves := self.nearest(gauge, 0.0)):
                continue
            now, without = (self.signal(self.ideal.then(*given)) for given in ((), moves))
            if without > now + TOLERANCE and all(move.kind == "set" for move in moves):
                self.own |= {move.name: move.amount for move in moves}
                self.burdens.append(gauge.name)
                self._shortfalls.clear()
                self.facts.cache_clear()

    def signal(self, behaviour: Behaviour) -> float:
        return calculate(self.contract, self.facts(behaviour), self.standing).signal


def is_directed(contract: Contract, gauge: Gauge) -> bool:
    """Whether the contract says which way is better, and does not merely leave the default."""
    indicator = contract.indicators[gauge.name]
    said = "better" in indicator.model_fields_set or indicator.essential
    return bool(said or gauge.threshold or indicator.checks or indicator.obligations or indicator.experiment)


@lru_cache(maxsize=16)
def _chance_effect(rules: Experiment | None, order: float) -> float:
    """What the rules make of two groups that behave alike, but for one order in the treatment group."""
    if rules is None:
        return order
    units = rules.min_units / min(rules.split, 1 - rules.split)
    shares: dict[Group, float] = {"control": 1 - rules.split, "treatment": rules.split}
    seen = [
        Observation(group, float(unit % 2), rules.start)
        for group, share in shares.items()
        for unit in range(math.ceil(units * share / 2) * 2)
    ]
    seen[-1] = seen[-1]._replace(value=seen[-1].value + order)
    return analyse(rules, seen, today=datetime.date.max).value or 0.0
