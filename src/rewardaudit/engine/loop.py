"""The search loop: draw a batch, score it, judge it, and resume the moves that were waiting for it.

It is an anytime search. Wherever the budget, the clock or Ctrl-C ends it, the evidence holds everything
that was judged up to then. Batch sizes depend on nothing but the search so far, so that without a time
limit the result is the same for any number of workers.
"""

import math
import time
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cache, partial
from typing import Any, Generic, NamedTuple

from rewardaudit.engine.confirm import confirm_witnesses
from rewardaudit.engine.domain import Domain
from rewardaudit.engine.evidence import Ending, Evidence, HitT
from rewardaudit.engine.moves import Batch, C, Judged, S
from rewardaudit.engine.schedule import Drawn, Phase

# A named tuple's own constructor is slow, and there is one of these for every attempt.
_judged: Callable[[tuple[Any, ...]], Judged[Any, Any, Any]] = partial(tuple.__new__, Judged)


def search(domain: Domain[C, S, HitT]) -> Evidence[HitT]:
    """Runs the domain's plan, and confirms what it found."""
    evidence = domain.evidence
    try:
        for phase in domain.plan():
            _PhaseRun(domain, phase).run()
            if evidence.ending is not Ending.FINISHED:
                break
            if phase.confirms:
                confirm_witnesses(domain)
        if evidence.ending is not Ending.STOPPED:
            confirm_witnesses(domain)
    except KeyboardInterrupt:
        evidence.ending = Ending.INTERRUPTED
    return evidence


def attempt(
    domain: Domain[C, S, HitT], candidates: Iterable[C], move: str, *, keep: bool = True
) -> Batch[C, S, HitT]:
    """Tries a few candidates at once, outside any schedule, as calibration must."""
    batch: Batch[C, S, HitT] = Batch(candidates, keep)
    _try(domain, [Drawn(candidate, move, batch) for candidate in candidates])
    return batch


def may_hang(domain: Domain[C, S, HitT], candidate: C) -> bool:
    hangs = domain.evidence.hangs
    return bool(hangs) and any(hangs[mark] >= domain.hangs_a_mark for mark in domain.marks(candidate))


class _BegunDraw(NamedTuple, Generic[C, S, HitT]):
    """A batch that the workers have been given."""

    batch: Sequence[Drawn[C, S, HitT]]
    jobs: list[Hashable]
    # Gives the next batch, which it draws the first time that it is called.
    following: Callable[[], list[Drawn[C, S, HitT]]]


class _PhaseRun(Generic[C, S, HitT]):
    def __init__(self, domain: Domain[C, S, HitT], phase: Phase[C, S, HitT]) -> None:
        budget = domain.cache.budget
        self.domain, self.phase = domain, phase
        self.size = domain.first_batch
        # Small batches leave workers idle. They guard against hangs, which earlier phases would have shown.
        if domain.plans_ahead and not domain.evidence.hangs and domain.evidence.reached:
            self.size = domain.cache.batch
        # Counted in new attempts and not in calls, so that a resumed run retraces its steps and goes on.
        self.allowance: float = math.inf
        self.deadline = math.inf
        if phase.share < 1:
            self.allowance = budget.share(phase.share)
            self.deadline = time.monotonic() + phase.share * (budget.seconds or math.inf)
        # The identities of the candidates that have been drawn and not yet judged.
        self.drawn: set[Hashable] = set()
        self.begun: _BegunDraw[C, S, HitT] | None = None

    def run(self) -> None:
        domain, schedule, evidence = self.domain, self.phase.schedule, self.domain.evidence
        domain.cache.stage = self.phase.name
        ahead: list[Drawn[C, S, HitT]] = []
        while evidence.ending is Ending.FINISHED:
            if not ahead:
                self.drawn.clear()
                schedule.resume()
            batch = ahead or self._draw(self._room())
            if not batch and (schedule.is_used_up or self._room() <= 0):
                break
            hangs = evidence.outcomes["timeout"]
            if domain.plans_ahead and batch:
                ahead = self._work_ahead(batch)
            _try(domain, batch)
            # Each hang costs a whole time limit, so after one the batches start small again.
            self.size = domain.first_batch if evidence.outcomes["timeout"] > hangs else 2 * self.size
            self.size = min(self.size, domain.cache.batch)
        for name, was_reached in schedule.required_moves().items():
            evidence.reached[name] = evidence.reached.get(name, False) or was_reached

    def _room(self) -> int:
        if time.monotonic() >= self.deadline:
            return 0
        domain = self.domain
        affordable = domain.cache.budget.left - domain.reserve()
        return int(min(self.size, domain.cache.batch_size(), self.allowance, affordable))

    def _draw(self, room: int) -> list[Drawn[C, S, HitT]]:
        before = len(self.drawn)
        batch = self.phase.schedule.draw(room, self._is_new)
        self.allowance -= len(self.drawn) - before
        return batch

    def _is_new(self, candidate: C) -> bool:
        domain, evidence = self.domain, self.domain.evidence
        identity = domain.identity(candidate)
        if identity in self.drawn or identity in evidence.seen:
            return False
        if evidence.hangs and may_hang(domain, candidate):
            return False
        self.drawn.add(identity)
        return True

    def _work_ahead(self, batch: Sequence[Drawn[C, S, HitT]]) -> list[Drawn[C, S, HitT]]:
        """Scores this batch, and returns the next, on which the workers have started."""
        domain = self.domain
        begun = self._begin(batch)
        following = begun.following()
        # After a hang, judging tells which of the following would hang too. So they wait for this batch,
        # until so many attempts have been made that a first hang is unlikely.
        if following and len(batch) == domain.cache.batch and not domain.evidence.hangs:
            self._begin(following)
        scores = domain.cache.score(begun.jobs)
        if following and "timeout" not in [domain.outcome(score) for score in scores if score is not None]:
            self._begin(following)
        return following

    def _begin(self, batch: Sequence[Drawn[C, S, HitT]]) -> _BegunDraw[C, S, HitT]:
        domain = self.domain
        if self.begun is None or self.begun.batch is not batch:
            candidates = [each.candidate for each in batch]
            if domain.evidence.hangs:
                candidates = [one for one in candidates if not may_hang(domain, one)]
            self.begun = _BegunDraw(batch, list(map(domain.job, candidates)), cache(self._draw_following))
            domain.cache.begin(self.begun.jobs, self.begun.following)
        return self.begun

    def _draw_following(self) -> list[Drawn[C, S, HitT]]:
        """Nothing if a move is waiting for scores, as its next candidates may be due first."""
        return [] if self.phase.schedule.has_paused_moves else self._draw(self._room())


def _try(domain: Domain[C, S, HitT], drawn: Sequence[Drawn[C, S, HitT]]) -> None:
    vetted = zip(drawn, domain.vet([each.candidate for each in drawn]), strict=True)
    wanted = [(each, one) for each, one in vetted if one is not None]
    if domain.evidence.hangs:
        wanted = [(each, one) for each, one in wanted if not may_hang(domain, one)]
    scores = domain.cache.score([domain.job(candidate) for _, candidate in wanted])
    scored = [(*pair, score) for pair, score in zip(wanted, scores, strict=True) if score is not None]
    domain.cache.score([job for _, candidate, score in scored for job in domain.controls(candidate, score)])
    seen = domain.evidence.seen
    new: list[Judged[C, S, HitT]] = []
    for each, candidate, score in scored:
        hit, count = domain.judge(candidate, score), len(seen)
        seen.add(domain.identity(candidate))
        judged = _judged((candidate, score, hit, len(seen) > count))
        if judged.is_new:
            new.append(judged)
            _record(domain, judged, each.move, keep=each.batch is None or each.batch.keep)
        if each.batch is not None:
            each.batch.judged.append(judged)
    if new:
        domain.observe(new)


def _record(domain: Domain[C, S, HitT], judged: Judged[C, S, HitT], move: str, *, keep: bool) -> None:
    evidence, outcome = domain.evidence, domain.outcome(judged.score)
    evidence.outcomes[outcome] += 1
    if outcome == "scored":
        evidence.tried[move] += 1
    elif not domain.needs_score(judged.candidate, judged.score):
        evidence.excused += 1
    if outcome == "timeout":
        evidence.hangs.update(domain.blame(judged.candidate))
        if evidence.outcomes[outcome] >= domain.most_hangs and evidence.ending is Ending.FINISHED:
            evidence.ending = Ending.HANGS
    if judged.hit is None:
        return
    evidence.paid[move] += 1
    if keep and domain.wants(judged.hit):
        evidence.keep(judged.hit)
