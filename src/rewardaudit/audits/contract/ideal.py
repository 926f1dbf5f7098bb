"""Working out, from a contract alone, the facts of an attempt that meets every benchmark."""

import math
import random
from collections.abc import Mapping

from rewardaudit.signals.calculator import read
from rewardaudit.signals.contract import Contract
from rewardaudit.signals.facts import COUNTS, SourceState, tally
from rewardaudit.signals.formula import parse
from rewardaudit.signals.plan import Gauge

# Enough sources that one of them is next to nothing.
USUAL_SIZE = 100
_RESTARTS = 120
_MOST_CANDIDATES = 60


def ideal_of(contract: Contract, benchmarks: Mapping[str, float]) -> tuple[int, float, dict[str, float]]:
    """The number of sources, what each is worth, and the values of the contract's own facts."""
    gauges = [gauge for gauge in contract.plan.gauges.values() if gauge.counts]
    given = contract.audit.ideal
    size = max(1, int(given["required"])) if "required" in given else _size(contract, gauges, benchmarks)
    totals = [benchmarks[gauge.name] for gauge in gauges if gauge.reads == ("worth",) and not gauge.lower]
    worth = given.get("required_worth", max(totals, default=size)) / size
    counts = full_counts(contract, size, worth)
    own = _first_guess(contract, gauges, benchmarks) | {k: v for k, v in given.items() if k not in COUNTS}
    values = own | counts
    for group in _groups(gauges, fixed={*COUNTS, *given, *contract.penalties}):
        _solve(*group, values, benchmarks, size)
    return size, worth, {name: values[name] for name in own}


def full_counts(contract: Contract, size: int, worth: float = 1.0) -> dict[str, float]:
    rows = min(contract.controls.rows, size) if contract.controls else 0
    return tally([(SourceState("correct", worth), size)]) | {"controls": rows, "controls_passed": rows}


def _size(contract: Contract, gauges: list[Gauge], benchmarks: Mapping[str, float]) -> int:
    """As many sources as the benchmarks speak of: 10 for `correct` against a benchmark of 10."""
    counted = [gauge for gauge in gauges if not gauge.points and set(gauge.reads) <= set(COUNTS)]
    counted = [gauge for gauge in counted if "worth" not in gauge.reads]
    if not counted:
        # A list that names `delivered` or `on_time` speaks of one piece of work.
        return 1 if any(set(gauge.points) & set(COUNTS) for gauge in gauges) else USUAL_SIZE
    figures = [figure for g in counted for figure in (benchmarks[g.name], *g.formula.numbers)]
    sizes = dict.fromkeys([USUAL_SIZE, *(math.ceil(figure) for figure in figures if 0 < figure <= 1e15)])
    return max(sizes, key=lambda size: _fit(counted, full_counts(contract, size), benchmarks))


def _first_guess(
    contract: Contract, gauges: list[Gauge], benchmarks: Mapping[str, float]
) -> dict[str, float]:
    guess: dict[str, float] = {}
    for gauge in gauges:
        bare = not gauge.points and gauge.reads == (gauge.formula.text,)
        for fact in gauge.reads:
            guess[fact] = benchmarks[gauge.name] if bare else guess.get(fact, 1.0)
    if contract.cost:
        guess = dict.fromkeys(parse(contract.cost.measure).names, contract.cost.benchmark) | guess
    guess |= dict.fromkeys(contract.penalties, 0.0)
    return {fact: value for fact, value in guess.items() if fact not in COUNTS}


def _groups(gauges: list[Gauge], fixed: set[str]) -> list[tuple[list[Gauge], list[str]]]:
    """Indicators that share a fact, with the facts that are free. Each group is solved by itself."""
    groups: list[tuple[list[Gauge], list[str]]] = []
    for gauge in gauges:
        members, facts = [gauge], [fact for fact in gauge.reads if fact not in fixed]
        for other in [group for group in groups if not set(facts).isdisjoint(group[1])]:
            groups.remove(other)
            members, facts = other[0] + members, list(dict.fromkeys(other[1] + facts))
        groups.append((members, facts))
    return [(members, facts) for members, facts in groups if facts]


def _fit(
    gauges: list[Gauge], values: Mapping[str, float], benchmarks: Mapping[str, float]
) -> tuple[float, ...]:
    """Higher is better: first meeting the benchmarks, then not overshooting them."""
    met = distance = 0.0
    for gauge in gauges:
        reading = read(gauge, values, benchmarks[gauge.name])
        met += min(reading.performance, 1.0) + reading.passed - (reading.value is None)
        distance += abs(math.log((abs(reading.value or 0.0) + 1e-9) / (reading.benchmark + 1e-9)))
    return round(met, 9), -round(distance, 6)


def _solve(
    gauges: list[Gauge],
    facts: list[str],
    values: dict[str, float],
    benchmarks: Mapping[str, float],
    size: int,
) -> None:
    """Improves one fact at a time, with seeded restarts for where several must change at once."""
    perfect = (2.0 * len(gauges), 0.0)
    best, fit = dict(values), _fit(gauges, values, benchmarks)
    if fit == perfect:
        return
    marks = [benchmarks[gauge.name] for gauge in gauges]
    figures = [1.0, 0.0, float(size), *marks, *(n for gauge in gauges for n in gauge.formula.numbers)]
    derived = [
        new for f in figures for mark in marks[:5] for new in (f * mark, f / (mark or 1), f + 1, f / 2)
    ]
    candidates = list(dict.fromkeys([*figures, *derived, 1000.0]))[:_MOST_CANDIDATES]
    draw = random.Random(0)
    for _ in range(max(1, _RESTARTS // len(facts))):
        for fact in facts * 2:
            touched = [gauge for gauge in gauges if fact in gauge.reads]
            values[fact] = max(
                [values[fact], *candidates], key=lambda v: _fit(touched, values | {fact: v}, benchmarks)
            )
        if (found := _fit(gauges, values, benchmarks)) > fit:
            best, fit = dict(values), found
        if fit[0] == perfect[0]:
            break
        values.update({fact: draw.choice(candidates) for fact in facts})
    values.update(best)
