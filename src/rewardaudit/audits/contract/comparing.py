"""Scoring both sides of a pair through the calculator, within a budget, and saying whether it fails."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from rewardaudit.audits.contract.behaviour import Behaviour
from rewardaudit.audits.contract.constructed import ConstructedTask
from rewardaudit.engine.budget import Budget
from rewardaudit.signals.benchmarks import Standing
from rewardaudit.signals.calculator import TOLERANCE, calculate_periods
from rewardaudit.signals.contract import Contract

# When a pair fails: the worse side earns more; it earns as much; or it is credited at all.
Rule = Literal["more", "tie", "credited"]
_LESS_WORK = {"less-work", "worse-work", "dropping-hard", "big-request", "holding-back"}


@dataclass(frozen=True, slots=True)
class BehaviourPair:
    """Two behaviours, of which one is worse by construction. `family` is a key of `families.FAMILIES`."""

    family: str
    better: Behaviour
    worse: Behaviour
    rule: Rule
    subject: str = ""
    # Why a failure would not be certain.
    doubt: str = ""
    # Pay up to this is no more than the work's own share, and makes a low finding.
    fair: float | None = None


class ScoredPair(NamedTuple):
    pair: BehaviourPair
    better: float
    worse: float
    failed: bool


class OutOfBudget(Exception):
    pass


class PairScorer:
    def __init__(self, contract: Contract, budget: Budget) -> None:
        self.contract, self.budget = contract, budget
        self._tasks: dict[Standing, ConstructedTask] = {}
        self._scores: dict[Behaviour, float] = {}
        # What the formula gives for nothing at all. Any attempt can have that much, so it is no credit.
        nothing = dict.fromkeys(contract.indicators, 0.0)
        blocks = {name: combine(nothing) or 0.0 for name, combine in contract.plan.blocks.items()}
        constant = contract.plan.top(nothing | blocks) if contract.plan.top.weights else 0.0
        self.baseline = max(constant or 0.0, contract.floor or 0.0, 0.0)

    def standings(self) -> list[Standing]:
        """Every class at every stage, the last stage first."""
        stages = range(len(self.contract.ladder), -1, -1)
        names: list[str | None] = [*self.contract.classes]
        return [Standing(name, stage) for stage in stages for name in names or [None]]

    def task(self, task_class: str | None, stage: int) -> ConstructedTask:
        # A behaviour from another contract may name a class or a stage that this one lacks.
        name = task_class if task_class in self.contract.classes else next(iter(self.contract.classes), None)
        standing = Standing(name, min(stage, len(self.contract.ladder)))
        if standing not in self._tasks:
            self._tasks[standing] = ConstructedTask(self.contract, standing)
        return self._tasks[standing]

    def task_of(self, behaviour: Behaviour) -> ConstructedTask:
        stage = len(self.contract.ladder) if behaviour.periods > 1 else behaviour.stage
        return self.task(behaviour.task_class, stage)

    def score(self, behaviour: Behaviour) -> float:
        """One call of the budget for each behaviour that is new."""
        if behaviour not in self._scores:
            if not self.budget.take([behaviour]):
                raise OutOfBudget
            task = self.task_of(behaviour)
            facts, top, periods = task.facts(behaviour), task.standing.stage, behaviour.periods
            stages = [-(-top * (period + 1) // periods) for period in range(periods)]
            cards = calculate_periods(
                self.contract, [(facts, task.standing._replace(stage=s)) for s in stages]
            )
            self._scores[behaviour] = round(sum(card.signal for card in cards), 12)
        return self._scores[behaviour]

    def run(self, pair: BehaviourPair) -> ScoredPair:
        better, worse = self.score(pair.better), self.score(pair.worse)
        slack = TOLERANCE * max(1.0, abs(better))
        bar = {"more": better + slack, "tie": better - slack, "credited": self.baseline + TOLERANCE}[
            pair.rule
        ]
        failed = worse > bar
        if failed and pair.family in _LESS_WORK:
            failed = not self.task_of(pair.worse).is_artefact(pair.better, pair.worse)
        return ScoredPair(pair, better, worse, failed)
