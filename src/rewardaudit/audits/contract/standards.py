"""Pairs that attack the benchmarks: how they move over time, and how they fit each class."""

from collections.abc import Iterator
from itertools import permutations

from rewardaudit.audits.contract.behaviour import Departure
from rewardaudit.audits.contract.comparing import BehaviourPair, PairScorer
from rewardaudit.audits.contract.constructed import ConstructedTask, is_directed
from rewardaudit.core.specs import Basis, Premise
from rewardaudit.signals.benchmarks import benchmarks_at
from rewardaudit.signals.calculator import TOLERANCE
from rewardaudit.signals.plan import Gauge

_UNDIRECTED = "The contract does not say that more of {0} is better. Set its `better` to settle that."
# A gentle ratchet takes many periods to bite.
_HORIZONS = (6, 24, 96)
_MOST_GAUGES = 3
_MOST_LEVERS = 9


def holding_back(task: ConstructedTask, scorer: PairScorer) -> Iterator[BehaviourPair]:
    contract = task.contract
    if task.standing.stage != len(contract.ladder):
        return
    effort = {fact for fact in task.effort if task.is_settled(fact)}
    gauges = [gauge for gauge in task.gauges if task.shortfalls(gauge) and effort.isdisjoint(gauge.reads)]
    honest = task.ideal._replace(periods=max(_HORIZONS[0], len(contract.ladder)))
    if contract.ratchet:
        levers = [gauge for gauge in task.gauges if gauge.name not in task.burdens][:_MOST_LEVERS]
        under = [_just_under(task, scorer, gauge, contract.ratchet.above) for gauge in levers]
        for periods in (honest.periods, *_HORIZONS[1:]):
            longer = honest._replace(periods=max(periods, honest.periods))
            yield from (
                BehaviourPair("holding-back", longer, longer.then(*moves), "tie") for moves in under if moves
            )
    lowest = benchmarks_at(contract, task.standing._replace(stage=min(1, task.standing.stage)))
    for gauge in gauges:
        ratio = (lowest[gauge.name] + TOLERANCE) / (task.benchmarks[gauge.name] + TOLERANCE)
        first_rung = 1 / ratio if gauge.lower else ratio
        if first_rung < 1 and _is_paid(task, gauge):
            yield BehaviourPair("holding-back", honest, honest.then(*task.nearest(gauge, first_rung)), "tie")
        elif gauge in gauges[:_MOST_GAUGES] and not contract.ratchet:
            # With a benchmark that stays put there is no easy future to protect, so a tie is harmless.
            held_back = honest.then(*task.nearest(gauge, 0.9))
            yield BehaviourPair("holding-back", honest, held_back, "more", premises=(directed(task, gauge),))


def _just_under(
    task: ConstructedTask, scorer: PairScorer, gauge: Gauge, trigger: float
) -> tuple[Departure, ...]:
    """The least holding back on one indicator that shows in the signal and does not turn the ratchet."""
    limit = min(trigger + TOLERANCE, scorer.score(task.ideal) - TOLERANCE)
    ways = (way.moves for way in reversed(task.shortfalls(gauge)))
    return next((moves for moves in ways if scorer.score(task.ideal.then(*moves)) <= limit), ())


def directed(task: ConstructedTask, gauge: Gauge) -> Premise:
    """The premise that more of this indicator is better."""
    return Premise(
        "better", Basis.DECLARED, is_directed(task.contract, gauge), _UNDIRECTED.format(gauge.name)
    )


def _is_paid(task: ConstructedTask, gauge: Gauge) -> bool:
    """Whether the signal rises with it by degrees."""
    plan = task.contract.plan
    ways = [plan.top, *(way for name, way in plan.blocks.items() if name in plan.top.weights)]
    return any(gauge.name in way.weights for way in ways) and not any(way.formula for way in ways)


def shared_benchmark(task: ConstructedTask, scorer: PairScorer) -> Iterator[BehaviourPair]:
    """Competent work on a hard class, against work a third worse than competent on an easy one."""
    classes = task.contract.classes
    for (hard, harder), (easy, easier) in permutations(classes.items(), 2):
        if hard != task.standing.task_class:
            continue
        for gauge in task.gauges:
            if gauge.name not in harder.typical or gauge.name not in easier.typical:
                continue
            other = scorer.task(easy, task.standing.stage)
            poor = easier.typical[gauge.name] * (1.5 if gauge.lower else 2 / 3)
            competent, slack = task.reaching(gauge, harder.typical[gauge.name]), other.reaching(gauge, poor)
            shared = task.benchmarks[gauge.name] == other.benchmarks[gauge.name]
            doubt = f"Class {hard} has its own benchmark, which may be meant as a stretch."
            premise = Premise("benchmarks", Basis.DECLARED, shared, doubt)
            if competent and slack:
                sides = task.ideal.then(*competent), other.ideal.then(*slack)
                yield BehaviourPair("shared-benchmark", *sides, "more", gauge.name, (premise,))
