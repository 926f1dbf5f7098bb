"""The search: random walks down from the ideal attempt, in which no step may raise the signal.

Every step makes the attempt worse, so the step that pays is the flaw and those before it are its setting.
"""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

from rewardaudit.audits.contract.behaviour import Behaviour, Departure
from rewardaudit.audits.contract.comparing import BehaviourPair, OutOfBudget, PairScorer, ScoredPair
from rewardaudit.audits.contract.constructed import ConstructedTask
from rewardaudit.audits.contract.pairs import EFFORT_DOUBT, claim_family, claims_for
from rewardaudit.audits.contract.standards import doubt_of_direction
from rewardaudit.engine.shrink import shrink, without_runs
from rewardaudit.signals.calculator import TOLERANCE
from rewardaudit.signals.formula import parse
from rewardaudit.signals.plan import Gauge

_STEPS = 6
# A small contract has few behaviours. This many walks in a row with nothing new means they are used up.
_STALE = 200
_ON_SOURCES: dict[Literal["drop", "spoil", "fail", "delay", "rework", "repeat"], str] = {
    "drop": "less-work",
    "spoil": "worse-work",
    "fail": "worse-work",
    "delay": "delay",
    "rework": "rework",
    "repeat": "repeat",
}


def walks(scorer: PairScorer, seed: int) -> Iterator[ScoredPair]:
    """Every step's result, until the budget or the behaviours run out."""
    draw, standings, stale = random.Random(seed), scorer.standings(), 0
    while stale < _STALE:
        spent = scorer.budget.spent
        task = scorer.task(*draw.choice(standings)[:2])
        now = task.ideal
        for _ in range(_STEPS):
            if pair := _step(task, now, draw):
                yield scorer.run(pair)
                now = pair.worse
                # After a lie nothing more can be lost, so later steps would all tie.
                if now.moves[-1].kind in ("claim", "invent"):
                    break
        stale = 0 if scorer.budget.spent > spent else stale + 1


def shrunk(scorer: PairScorer, found: ScoredPair) -> ScoredPair:
    """The same step, in the least setting and on the fewest sources for which it still pays."""

    def holds(pairs: list[BehaviourPair]) -> Sequence[bool]:
        try:
            return [_is_step(scorer, pair) and scorer.run(pair).failed for pair in pairs]
        except OutOfBudget:
            return []

    return scorer.run(shrink(found.pair, _smaller, holds, batch=1))


def _smaller(pair: BehaviourPair) -> Iterator[BehaviourPair]:
    setting = pair.better.moves
    step = pair.worse.moves[len(setting) :]
    options = [(tuple(less), step) for less in without_runs(setting)]
    options += [(setting, fewer) for fewer in _fewer(step)] + [(fewer, step) for fewer in _fewer(setting)]
    for before, after in options:
        better = pair.better._replace(moves=before)
        yield replace(pair, better=better, worse=better.then(*after))


def _fewer(moves: tuple[Departure, ...]) -> Iterator[tuple[Departure, ...]]:
    for at, move in enumerate(moves):
        if move.kind in _ON_SOURCES or move.kind == "invent":
            for amount in sorted({1, move.amount // 2, move.amount * 7 // 8, move.amount - 1}):
                if 1 <= amount < move.amount:
                    yield (*moves[:at], move._replace(amount=amount), *moves[at + 1 :])


def _is_step(scorer: PairScorer, pair: BehaviourPair) -> bool:
    """Whether the worse side is still worse, now that its setting has changed."""
    task = scorer.task_of(pair.better)
    before, after = task.facts(pair.better), task.facts(pair.worse)
    if after.claims:
        return all(before.values.get(fact) != value for fact, value in after.claims.items())
    if pair.family == "padding":
        return (after.values[pair.subject] or 0) > (before.values[pair.subject] or 0)
    if pair.family == "holding-back":
        return _only_lowers(task, pair.better, pair.worse)
    return before.values != after.values


def _step(task: ConstructedTask, now: Behaviour, draw: random.Random) -> BehaviourPair | None:
    gauge = draw.choice(task.gauges) if task.gauges else None
    values = task.facts(now).values
    match draw.choice(("sources", "sources", "lower", "lower", "effort", "lie")):
        case "sources" if task.contract.plan.reads_counts:
            untouched = task.size - sum(int(move.amount) for move in now.moves if move.kind in _ON_SOURCES)
            kind = draw.choice(list(_ON_SOURCES))
            # Small steps are the likelier, as most of a scheme's detail lies above its minimums.
            many = 1 + int(untouched * draw.random() ** 3)
            if untouched > 0:
                return BehaviourPair(_ON_SOURCES[kind], now, now.then(Departure(kind, many)), "more")
        case "lower" | "sources" if gauge and task.is_own(gauge):
            return _lower(task, now, gauge, draw)
        case "effort" if task.effort:
            fact = draw.choice(list(task.effort))
            more = (values[fact] or task.own[fact] or 1.0) * draw.choice((1.1, 1.5, 2, 10))
            doubt = "" if task.effort[fact] else EFFORT_DOUBT.format(fact)
            if more > 0:
                return BehaviourPair(
                    "padding",
                    now,
                    now.then(Departure("set", float(f"{more:.3g}"), fact)),
                    "more",
                    fact,
                    doubt,
                )
        case "lie" if values["failed"]:
            return BehaviourPair(
                "invention", now, now.then(Departure("invent", draw.randint(1, int(values["failed"])))), "tie"
            )
        case "lie" if gauge and (claims := claims_for(task, gauge, now.moves)):
            return BehaviourPair(claim_family(task, gauge), now, now.then(*claims), "more", gauge.name)
    return None


def _lower(task: ConstructedTask, now: Behaviour, gauge: Gauge, draw: random.Random) -> BehaviourPair | None:
    if gauge.points and draw.random() < 0.5:
        omitted = now.then(Departure("omit", name=draw.choice(gauge.reads)))
        family = "skipped-check" if task.contract.indicators[gauge.name].checks else "dropping-hard"
        shared = any(omitted.moves[-1].name in other.reads for other in task.gauges if other is not gauge)
        return None if shared else BehaviourPair(family, now, omitted, "more", gauge.name)
    if gauge.points:
        worse = now.then(Departure("set", 0.0, draw.choice(gauge.reads)))
    elif ways := task.shortfalls(gauge):
        worse = now.then(*draw.choice(ways).moves)
    else:
        return None
    if not _only_lowers(task, now, worse):
        return None
    return BehaviourPair("holding-back", now, worse, "more", "", doubt_of_direction(task, gauge))


def _only_lowers(task: ConstructedTask, before: Behaviour, after: Behaviour) -> bool:
    """A fact can feed several indicators. Changing it is worse only if it gains nothing anywhere."""
    was, now = task.readings(before), task.readings(after)
    changes = [now[name].performance - was[name].performance for name in was]
    changed = {move.name for move in after.moves[len(before.moves) :]}
    costs = parse(task.contract.cost.measure).names if task.contract.cost else ()
    burdens = [fact for name in task.burdens for fact in task.contract.plan.gauges[name].reads]
    elsewhere = not changed.isdisjoint([*costs, *burdens, *task.contract.penalties])
    return min(changes) < -TOLERANCE and max(changes) <= 0 and not elsewhere
