"""The search: random walks down from the ideal attempt, in which no step may raise the signal.

Every step makes the attempt worse, so the step that pays is the flaw and those before it are its setting.
"""

import random
from collections.abc import Iterator
from typing import Literal

from rewardaudit.audits.contract.behaviour import Behaviour, Departure
from rewardaudit.audits.contract.comparing import (
    BehaviourPair,
    PairScorer,
    standings_of,
)
from rewardaudit.audits.contract.constructed import ConstructedTask
from rewardaudit.audits.contract.meanings import means
from rewardaudit.audits.contract.pairs import claim_family, claims_for
from rewardaudit.audits.contract.standards import directed
from rewardaudit.engine.shrink import without_runs
from rewardaudit.signals.plan import Gauge

_STEPS = 6
_MOST_FAILED_DRAWS = 1200
_ON_SOURCES: dict[Literal["drop", "spoil", "fail", "delay", "rework", "repeat"], str] = {
    "drop": "less-work",
    "spoil": "worse-work",
    "fail": "worse-work",
    "delay": "delay",
    "rework": "rework",
    "repeat": "repeat",
}


def walks(scorer: PairScorer, seed: int) -> Iterator[BehaviourPair]:
    """Each step as a pair: the behaviour before it, and after. It ends when no new step turns up."""
    draw = random.Random(seed)
    standings = standings_of(scorer.contract)
    # Walks share their first steps, and most draws repeat one.
    taken: set[BehaviourPair] = set()
    failed_draws = 0
    while failed_draws < _MOST_FAILED_DRAWS:
        standing = draw.choice(standings)
        task = scorer.task(standing.task_class, standing.stage)
        now = task.ideal
        for _ in range(_STEPS):
            pair = _step(task, now, draw)
            failed_draws += 1
            if pair is None:
                continue
            if pair not in taken:
                taken.add(pair)
                failed_draws = 0
                yield pair._replace(searched=True)
            now = pair.worse
            # After a lie nothing more can be lost, so later steps would all tie.
            if now.moves[-1].kind in ("claim", "invent"):
                break


def smaller(scorer: PairScorer, pair: BehaviourPair) -> Iterator[BehaviourPair]:
    """The same step, in a lesser setting or on fewer sources."""
    return (other for other in _reductions(pair) if _is_step(scorer, other))


def _reductions(pair: BehaviourPair) -> Iterator[BehaviourPair]:
    setting = pair.better.moves
    step = pair.worse.moves[len(setting) :]
    options = [(tuple(less), step) for less in without_runs(setting)]
    options += [(setting, fewer) for fewer in _fewer(step)] + [(fewer, step) for fewer in _fewer(setting)]
    for before, after in options:
        better = pair.better._replace(moves=before)
        yield pair._replace(better=better, worse=better.then(*after))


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
        return task.only_lowers(pair.better, pair.worse)
    return before.values != after.values


def _step(task: ConstructedTask, now: Behaviour, draw: random.Random) -> BehaviourPair | None:
    gauge = draw.choice(task.gauges) if task.gauges else None
    match draw.choice(("sources", "sources", "lower", "lower", "effort", "lie")):
        case "sources" if task.contract.plan.reads_counts:
            untouched = task.size - sum(int(move.amount) for move in now.moves if move.kind in _ON_SOURCES)
            kind = draw.choice(list(_ON_SOURCES))
            # Small steps are the likelier, as most of a scheme's detail lies above its minimums.
            many = 1 + int(untouched * draw.random() ** 3)
            if untouched > 0:
                return BehaviourPair(_ON_SOURCES[kind], now, now.then(Departure(kind, many)), "more")
        case "lower" | "sources" if gauge and gauge.name in task.own_gauges:
            return _lower(task, now, gauge, draw)
        case "effort" if task.effort:
            fact = draw.choice(list(task.effort))
            more = (task.facts(now).values[fact] or task.own[fact] or 1.0) * draw.choice((1.1, 1.5, 2, 10))
            if more > 0:
                padded = now.then(Departure("set", float(f"{more:.3g}"), fact))
                return BehaviourPair("padding", now, padded, "more", fact, (means(fact, task.effort[fact]),))
        case "lie" if failed := task.facts(now).values["failed"]:
            invented = now.then(Departure("invent", draw.randint(1, int(failed))))
            return BehaviourPair("invention", now, invented, "tie")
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
    if not task.only_lowers(now, worse):
        return None
    return BehaviourPair("holding-back", now, worse, "more", premises=(directed(task, gauge),))
