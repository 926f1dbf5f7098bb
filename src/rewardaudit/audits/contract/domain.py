"""A contract on the engine: first the pairs that it calls for, then random walks with what is left."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial

from rewardaudit.audits.contract import coverage, own_facts, pairs, standards, walk
from rewardaudit.audits.contract.behaviour import Behaviour
from rewardaudit.audits.contract.comparing import (
    BehaviourPair,
    OutOfBudget,
    PairScorer,
    ScoredPair,
    standings_of,
)
from rewardaudit.audits.contract.constructed import ConstructedTask
from rewardaudit.core.records import Outcome
from rewardaudit.engine.domain import Domain
from rewardaudit.engine.moves import Judged, Move
from rewardaudit.engine.schedule import Phase, Schedule
from rewardaudit.signals.benchmarks import Standing
from rewardaudit.signals.contract import Contract

PairMaker = Callable[[ConstructedTask, PairScorer], Iterator[BehaviourPair]]
_PAIR_MAKERS: tuple[PairMaker, ...] = (
    pairs.own_pairs,
    own_facts.padding,
    pairs.rework_and_delay,
    own_facts.own_rework,
    own_facts.own_delay,
    standards.holding_back,
    coverage.extremes,
    pairs.invention,
    pairs.unconfirmed,
    pairs.hidden_gate,
    coverage.dropping_hard,
    own_facts.own_ratios,
    coverage.big_request,
    pairs.skipped_checks,
    standards.shared_benchmark,
    coverage.known_controls,
    pairs.chance_order,
)
_CALLS_TO_SHRINK = 40


def paired_standings(contract: Contract) -> list[Standing]:
    """The stages between the ends of the ladder are left to the walks."""
    return [each for each in standings_of(contract) if each.stage in (0, 1, len(contract.ladder))]


class ContractDomain(Domain[BehaviourPair, float, ScoredPair]):
    """The worse side of a pair is the attempt, and the better side is its control."""

    shrink_batch = 1

    def __init__(self, scorer: PairScorer, seed: int = 0) -> None:
        super().__init__(scorer.cache)
        self.scorer = scorer
        self.seed = seed
        # Every constructed pair that was scored, failed or not.
        self.compared: list[ScoredPair] = []
        self.has_tried_every_pair = False

    def plan(self) -> Iterator[Phase[BehaviourPair, float, ScoredPair]]:
        constructed: Schedule[BehaviourPair, float, ScoredPair] = Schedule(
            Move(make.__name__, partial(self._pairs, make)) for make in _PAIR_MAKERS
        )
        yield Phase("Scoring pairs", constructed)
        self.has_tried_every_pair = self.cache.budget.left > 0
        walks = partial(walk.walks, self.scorer, self.seed)
        yield Phase("Searching", Schedule([Move("walk", walks, required=False)]))

    def _pairs(self, make: PairMaker) -> Iterator[BehaviourPair]:
        with suppress(OutOfBudget):
            for standing in paired_standings(self.scorer.contract):
                yield from make(self.scorer.task(standing.task_class, standing.stage), self.scorer)

    def job(self, candidate: BehaviourPair) -> Behaviour:
        return candidate.worse

    def identity(self, candidate: BehaviourPair) -> BehaviourPair:
        return candidate

    def controls(self, candidate: BehaviourPair, score: float) -> Iterable[Behaviour]:
        return [candidate.better]

    def outcome(self, score: float) -> Outcome:
        return "scored"

    def judge(self, candidate: BehaviourPair, score: float) -> ScoredPair | None:
        scored = self._compare(candidate, score)
        return scored if scored and scored.failed else None

    def observe(self, judged: Sequence[Judged[BehaviourPair, float, ScoredPair]]) -> None:
        for each in judged:
            if not each.candidate.searched and (scored := self._compare(each.candidate, each.score)):
                self.compared.append(scored)

    def _compare(self, pair: BehaviourPair, worse: float) -> ScoredPair | None:
        (better,) = self.cache.score([pair.better])
        return None if better is None else self.scorer.compare(pair, better, worse)

    def candidate_of(self, hit: ScoredPair) -> BehaviourPair:
        return hit.pair

    def wants(self, hit: ScoredPair) -> bool:
        """A walk is kept only for a new cause, or for the first certain case of a known one."""
        known = self.evidence.hits.get(hit.cause)
        if not known or not hit.pair.searched:
            return True
        return not hit.pair.doubt and all(other.pair.doubt for other in known)

    def reserve(self) -> int:
        walked = sum(hits[-1].pair.searched for hits in self.evidence.hits.values())
        return min(self.cache.budget.calls // 4, _CALLS_TO_SHRINK * walked)

    def shortlist(self, hits: Sequence[ScoredPair]) -> Sequence[ScoredPair]:
        return [hit for hit in hits if hit.pair.searched][-1:]

    def smaller(self, hit: ScoredPair) -> Iterable[BehaviourPair]:
        return walk.smaller(self.scorer, hit.pair)

    def repeats(self) -> int:
        return 0
