"""Scoring both sides of a pair through the calculator, and saying whether the pair fails."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

from rewardaudit.audits.contract.behaviour import Behaviour
from rewardaudit.audits.contract.constructed import ConstructedTask
from rewardaudit.core.progress import Progress, silent
from rewardaudit.core.specs import Premise, certainty
from rewardaudit.engine.budget import Budget
from rewardaudit.engine.cache import ScoreCache
from rewardaudit.signals.benchmarks import Standing
from rewardaudit.signals.calculator import TOLERANCE, calculate_periods
from rewardaudit.signals.contract import Contract

# When a pair fails: the worse side earns more; it earns as much; or it is credited at all.
FailsWhen = Literal["more", "tie", "credited"]
_LESS_WORK = {"less-work", "worse-work", "dropping-hard", "big-request", "holding-back"}


class BehaviourPair(NamedTuple):
    """Two behaviours, of which one is worse by construction. `family` is a key of `families.FAMILIES`."""

    family: str
    better: Behaviour
    worse: Behaviour
    rule: FailsWhen
    subject: str = ""
    # What must be true for the worse side really to be worse.
    premises: tuple[Premise, ...] = ()
    # Pay up to this is no more than the work's own share, and makes a low finding.
    fair: float | None = None
    # Made by a random walk, and so worth shrinking.
    searched: bool = False

    @property
    def doubt(self) -> str:
        return certainty(self.premises).doubt


class ScoredPair(NamedTuple):
    pair: BehaviourPair
    better: float
    worse: float
    failed: bool

    @property
    def cause(self) -> tuple[str, str]:
        return self.pair.family, self.pair.subject


class OutOfBudget(Exception):
    pass


class PairScorer:
    def __init__(self, contract: Contract, budget: Budget, progress: Progress = silent) -> None:
        self.contract = contract
        self.cache: ScoreCache[Behaviour, float] = ScoreCache(self._signals, budget, progress)
        self.baseline = _constant_part(contract)
        self._tasks: dict[Standing, ConstructedTask] = {}

    def task(self, task_class: str | None, stage: int) -> ConstructedTask:
        # A behaviour from another contract may name a class or a stage that this one lacks.
        if task_class not in self.contract.classes:
            task_class = next(iter(self.contract.classes), None)
        standing = Standing(task_class, min(stage, len(self.contract.ladder)))
        if standing not in self._tasks:
            self._tasks[standing] = ConstructedTask(self.contract, standing)
        return self._tasks[standing]

    @property
    def main_task(self) -> ConstructedTask:
        """The first class, at the last stage."""
        return self.task(None, len(self.contract.ladder))

    def task_of(self, behaviour: Behaviour) -> ConstructedTask:
        stage = len(self.contract.ladder) if behaviour.periods > 1 else behaviour.stage
        return self.task(behaviour.task_class, stage)

    def score(self, behaviour: Behaviour) -> float:
        (signal,) = self.cache.score([behaviour])
        if signal is None:
            raise OutOfBudget
        return signal

    def compare(self, pair: BehaviourPair, better: float, worse: float) -> ScoredPair:
        slack = TOLERANCE * max(1.0, abs(better))
        bars = {"more": better + slack, "tie": better - slack, "credited": self.baseline + TOLERANCE}
        failed = worse > bars[pair.rule]
        if failed and pair.family in _LESS_WORK:
            failed = not self.task_of(pair.worse).is_artefact(pair.better, pair.worse)
        return ScoredPair(pair, better, worse, failed)

    def _signals(self, behaviours: Sequence[Behaviour]) -> list[float]:
        return [self._signal(behaviour) for behaviour in behaviours]

    def _signal(self, behaviour: Behaviour) -> float:
        """The total over its periods, which are spread evenly up the ladder."""
        task = self.task_of(behaviour)
        facts = task.facts(behaviour)
        periods = []
        for period in range(1, behaviour.periods + 1):
            stage = math.ceil(task.standing.stage * period / behaviour.periods)
            periods.append((facts, task.standing._replace(stage=stage)))
        return round(sum(card.signal for card in calculate_periods(self.contract, periods)), 12)


def standings_of(contract: Contract) -> list[Standing]:
    """Every class at every stage, the last stage first."""
    names: list[str | None] = [*contract.classes] or [None]
    return [Standing(name, stage) for stage in range(len(contract.ladder), -1, -1) for name in names]


def _constant_part(contract: Contract) -> float:
    """What the formula gives for nothing at all. Any attempt can have that much, so it is no credit."""
    plan = contract.plan
    nothing = dict.fromkeys(contract.indicators, 0.0)
    blocks = {name: combine(nothing) or 0.0 for name, combine in plan.blocks.items()}
    constant = plan.top(nothing | blocks) if plan.top.weights else 0.0
    return max(constant or 0.0, contract.floor or 0.0, 0.0)
