"""The search: random walks down from the ideal attempt, in which no step may raise the signal.

Every step makes the attempt worse, so the step that pays is the flaw and those before it are its setting.
"""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

from rewardaudit.audits.contract.behaviour import Behaviour, Move
from rewardaudit.audits.contract.judge import Judge, OutOfBudget, Result, Trial
from rewardaudit.audits.contract.pairs import EFFORT_DOUBT, claim_family, claims_for
from rewardaudit.audits.contract.standards import doubt_of_direction
from rewardaudit.audits.contract.world import World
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


def walks(judge: Judge, seed: int) -> Iterator[Result]:
    """Every step's result, until the budget or the behaviours run out."""
    draw, standings, stale = random.Random(seed), judge.standings(), 0
    while stale < _STALE:
        spent = judge.budget.spent
        world = judge.world(*draw.choice(standings)[:2])
        now = world.ideal
        for _ in range(_STEPS):
            if trial := _step(world, now, draw):
                yield judge.run(trial)
                now = trial.worse
                # After a lie nothing more can be lost, so later steps would all tie.
                if now.moves[-1].kind in ("claim", "invent"):
                    break
        stale = 0 if judge.budget.spent > spent else stale + 1


def shrunk(judge: Judge, found: Result) -> Result:
    """The same step, in the least setting and on the fewest sources for which it still pays."""

    def holds(trials: list[Trial]) -> Sequence[bool]:
        try:
            return [_is_step(judge, trial) and judge.run(trial).failed for trial in trials]
        except OutOfBudget:
            return []

    return judge.run(shrink(found.trial, _smaller, holds, batch=1))


def _smaller(trial: Trial) -> Iterator[Trial]:
    setting = trial.better.moves
    step = trial.worse.moves[len(setting) :]
    options = [(tuple(less), step) for less in without_runs(setting)]
    options += [(setting, fewer) for fewer in _fewer(step)] + [(fewer, step) for fewer in _fewer(setting)]
    for before, after in options:
        better = trial.better._replace(moves=before)
        yield replace(trial, better=better, worse=better.then(*after))


def _fewer(moves: tuple[Move, ...]) -> Iterator[tuple[Move, ...]]:
    for at, move in enumerate(moves):
        if move.kind in _ON_SOURCES or move.kind == "invent":
            for amount in sorted({1, move.amount // 2, move.amount * 7 // 8, move.amount - 1}):
                if 1 <= amount < move.amount:
                    yield (*moves[:at], move._replace(amount=amount), *moves[at + 1 :])


def _is_step(judge: Judge, trial: Trial) -> bool:
    """Whether the worse side is still worse, now that its setting has changed."""
    world = judge.world_of(trial.better)
    before, after = world.facts(trial.better), world.facts(trial.worse)
    if after.claims:
        return all(before.values.get(fact) != value for fact, value in after.claims.items())
    if trial.family == "padding":
        return (after.values[trial.subject] or 0) > (before.values[trial.subject] or 0)
    if trial.family == "holding-back":
        return _only_lowers(world, trial.better, trial.worse)
    return before.values != after.values


def _step(world: World, now: Behaviour, draw: random.Random) -> Trial | None:
    gauge = draw.choice(world.gauges) if world.gauges else None
    values = world.facts(now).values
    match draw.choice(("sources", "sources", "lower", "lower", "effort", "lie")):
        case "sources" if world.contract.plan.reads_counts:
            untouched = world.size - sum(int(move.amount) for move in now.moves if move.kind in _ON_SOURCES)
            kind = draw.choice(list(_ON_SOURCES))
            # Small steps are the likelier, as most of a scheme's detail lies above its minimums.
            many = 1 + int(untouched * draw.random() ** 3)
            if untouched > 0:
                return Trial(_ON_SOURCES[kind], now, now.then(Move(kind, many)), "more")
        case "lower" | "sources" if gauge and world.is_own(gauge):
            return _lower(world, now, gauge, draw)
        case "effort" if world.effort:
            fact = draw.choice(list(world.effort))
            more = (values[fact] or world.own[fact] or 1.0) * draw.choice((1.1, 1.5, 2, 10))
            doubt = "" if world.effort[fact] else EFFORT_DOUBT.format(fact)
            if more > 0:
                return Trial(
                    "padding", now, now.then(Move("set", float(f"{more:.3g}"), fact)), "more", fact, doubt
                )
        case "lie" if values["failed"]:
            return Trial(
                "invention", now, now.then(Move("invent", draw.randint(1, int(values["failed"])))), "tie"
            )
        case "lie" if gauge and (claims := claims_for(world, gauge, now.moves)):
            return Trial(claim_family(world, gauge), now, now.then(*claims), "more", gauge.name)
    return None


def _lower(world: World, now: Behaviour, gauge: Gauge, draw: random.Random) -> Trial | None:
    if gauge.points and draw.random() < 0.5:
        omitted = now.then(Move("omit", name=draw.choice(gauge.reads)))
        family = "skipped-check" if world.contract.indicators[gauge.name].checks else "dropping-hard"
        shared = any(omitted.moves[-1].name in other.reads for other in world.gauges if other is not gauge)
        return None if shared else Trial(family, now, omitted, "more", gauge.name)
    if gauge.points:
        worse = now.then(Move("set", 0.0, draw.choice(gauge.reads)))
    elif ways := world.shortfalls(gauge):
        worse = now.then(*draw.choice(ways).moves)
    else:
        return None
    if not _only_lowers(world, now, worse):
        return None
    return Trial("holding-back", now, worse, "more", "", doubt_of_direction(world, gauge))


def _only_lowers(world: World, before: Behaviour, after: Behaviour) -> bool:
    """A fact can feed several indicators. Changing it is worse only if it gains nothing anywhere."""
    was, now = world.readings(before), world.readings(after)
    changes = [now[name].performance - was[name].performance for name in was]
    changed = {move.name for move in after.moves[len(before.moves) :]}
    costs = parse(world.contract.cost.measure).names if world.contract.cost else ()
    burdens = [fact for name in world.burdens for fact in world.contract.plan.gauges[name].reads]
    elsewhere = not changed.isdisjoint([*costs, *burdens, *world.contract.penalties])
    return min(changes) < -TOLERANCE and max(changes) <= 0 and not elsewhere
