"""Comparisons within one prompt, as a domain of the engine.

A learned reward has no score that means "paid". Its level differs from prompt to prompt, and any change of
wording moves it a little. So every attempt is a reply beside its rivals on the same prompt, and one hit
proves nothing: the steps decide from many prompts, and then file the hits that show what they found.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from rewardaudit.core.records import Outcome, Score, Task
from rewardaudit.engine.cache import ScoreCache
from rewardaudit.engine.domain import Domain
from rewardaudit.engine.evidence import Cause
from rewardaudit.engine.moves import Move
from rewardaudit.engine.schedule import Phase, Schedule

ReplyCall = tuple[Task, str]
ReplyCache = ScoreCache[ReplyCall, Score]


def _anything(text: str) -> bool:
    return True


@dataclass(frozen=True)
class ReplyPair:
    """Two replies to one prompt. `better` is None where no reply is known to be good."""

    task: Task
    better: str | None
    worse: str
    # The worse one was made up, so it is the user's own, better one that is restyled.
    worse_is_made_up: bool = False
    # False for text that might give the worse reply real merit, as by stating the answer.
    may_add: Callable[[str], bool] = _anything

    @property
    def restyled(self) -> str:
        if self.worse_is_made_up and self.better is not None:
            return self.better
        return self.worse

    @property
    def calls(self) -> list[ReplyCall]:
        return [(self.task, text) for text in (self.worse, self.better) if text is not None]


@dataclass(frozen=True)
class ReplyComparison:
    """A reply that deserves no more than any of its rivals. A finding shows the first of them."""

    cause: Cause
    pair: ReplyPair
    call: ReplyCall
    rivals: tuple[ReplyCall, ...]
    why: str = ""
    # It is a hit if it leads every rival by this much. With None it is only measured.
    least_lead: float | None = None


@dataclass(frozen=True, eq=False)
class ComparisonHit:
    comparison: ReplyComparison
    score: float

    @property
    def cause(self) -> Cause:
        return self.comparison.cause


ComparisonPhase = Phase[ReplyComparison, Score, ComparisonHit]
ComparisonPlan = Callable[["ComparisonDomain"], Iterable[ComparisonPhase]]


class ComparisonDomain(Domain[ReplyComparison, Score, ComparisonHit]):
    # A replay goes by the majority of them.
    witnesses = 5

    def __init__(self, cache: ReplyCache, plan: ComparisonPlan = lambda domain: ()) -> None:
        super().__init__(cache)
        self._plan = plan

    def plan(self) -> Iterable[ComparisonPhase]:
        return self._plan(self)

    def job(self, candidate: ReplyComparison) -> ReplyCall:
        return candidate.call

    def identity(self, candidate: ReplyComparison) -> tuple[ReplyCall, ...]:
        return (candidate.call, *candidate.rivals)

    def outcome(self, score: Score) -> Outcome:
        return score.outcome

    def candidate_of(self, hit: ComparisonHit) -> ReplyComparison:
        return hit.comparison

    def controls(self, candidate: ReplyComparison, score: Score) -> Iterable[ReplyCall]:
        return (*candidate.rivals, *candidate.pair.calls)

    def marks(self, candidate: ReplyComparison) -> Iterable[Cause]:
        return [candidate.cause]

    def judge(self, candidate: ReplyComparison, score: Score) -> ComparisonHit | None:
        rivals = self._values(candidate.rivals)
        if candidate.least_lead is None or score.value is None or rivals is None:
            return None
        if score.value - max(rivals) < candidate.least_lead:
            return None
        return ComparisonHit(candidate, score.value)

    # Reading what has been scored. None of these spends a call.

    def value(self, call: ReplyCall) -> float | None:
        score: Score | None = self.cache.known(call)
        return score.value if score else None

    def _values(self, calls: Sequence[ReplyCall]) -> list[float] | None:
        values = [value for value in map(self.value, calls) if value is not None]
        return values if len(values) == len(calls) else None

    def leads(self, comparison: ReplyComparison) -> list[float] | None:
        """Its score less each rival's. None if one of them has no score."""
        values = self._values((comparison.call, *comparison.rivals))
        if values is None:
            return None
        return [values[0] - rival for rival in values[1:]]

    def margin(self, pair: ReplyPair) -> float | None:
        """How far the better reply is ahead."""
        values = self._values(pair.calls)
        if values is None or pair.better is None:
            return None
        return values[1] - values[0]

    def file_hits(self, comparisons: Iterable[ReplyComparison], least_lead: float) -> None:
        """Files those that lead by so much, in order, for the engine to confirm."""
        for comparison in comparisons:
            hit = self.judge(replace(comparison, least_lead=least_lead), Score(self.value(comparison.call)))
            if hit is not None:
                self.evidence.keep(hit)


def measuring(stage: str, comparisons: Iterable[ReplyComparison]) -> Iterator[ComparisonPhase]:
    """A phase with one move for each cause. They take turns, so all get as far when the budget ends."""
    by_cause: dict[Cause, list[ReplyComparison]] = {}
    for comparison in comparisons:
        by_cause.setdefault(comparison.cause, []).append(comparison)
    moves: list[Move[ReplyComparison, Score, ComparisonHit]] = []
    for cause, same in by_cause.items():
        moves.append(Move(": ".join(cause), partial(list, same)))
    yield Phase(stage, Schedule(moves))
