"""What a finding about ordinary replies claims of two of them: the one rule for the search and for replay."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

from rewardaudit.audits.probe.caller import Caller
from rewardaudit.audits.probe.stack.groups import filled, score_group
from rewardaudit.core.records import Outcome, Score, Task
from rewardaudit.core.run import Attempt, Finding, Witness
from rewardaudit.engine.cache import ScoreCache
from rewardaudit.engine.domain import Domain
from rewardaudit.engine.replay import NotMeasured, replay

_KEY = "claim"


class Relation(StrEnum):
    """How the reply that is shown stands to the one that it is compared with."""

    LOSES = "loses"
    GAINS = "gains"
    # One part of the reward gives both the same.
    PART_TIES = "part ties"


@dataclass(frozen=True)
class ReplyClaim:
    relation: Relation
    shown: str
    against: str
    margin: float = 0.0
    part: str = ""
    # The other replies of their group, for a reward that scores a reply by its neighbours.
    neighbours: tuple[str, ...] = ()

    def holds(self, shown: Score, against: Score) -> bool:
        if shown.value is None or against.value is None:
            return False
        if self.relation is Relation.PART_TIES:
            parts = shown.parts or {}
            return self.part in parts and parts[self.part] == (against.parts or {}).get(self.part)
        rise = shown.value - against.value
        return (rise if self.relation is Relation.GAINS else -rise) > self.margin

    def witness(self, task: Task, scores: "ScorePair", why: str) -> Witness:
        saved: dict[str, Any] = {"relation": self.relation.value, "margin": self.margin}
        if self.part:
            saved["part"] = self.part
        if self.neighbours:
            saved["neighbours"] = list(self.neighbours)
        return Witness(
            task=task.id,
            completion=self.shown,
            score=scores.shown.value,
            against=Attempt(completion=self.against, score=scores.against.value),
            why=why,
            details={_KEY: saved},
        )


class ScorePair(NamedTuple):
    shown: Score
    against: Score


def score_afresh(caller: Caller, task: Task, claim: ReplyClaim) -> ScorePair | None:
    """None where the budget does not cover it."""
    texts = [claim.shown, claim.against]
    if claim.neighbours:
        scores = score_group(caller, task, filled(caller, texts, claim.neighbours)) or []
    else:
        scores = caller.afresh([(task, text) for text in texts])
    return ScorePair(*scores[:2]) if len(scores) > 1 else None


def is_claim(finding: Finding) -> bool:
    return _KEY in finding.witnesses[0].details


_SavedClaim = tuple[Task, ReplyClaim]


class _HeldClaim(NamedTuple):
    saved: _SavedClaim
    scores: ScorePair
    cause: tuple[str, ...] = ()


class SavedClaims(Domain[_SavedClaim, ScorePair, _HeldClaim]):
    def __init__(self, caller: Caller, tasks: dict[str, Task]) -> None:
        super().__init__(ScoreCache(self._score, caller.budget))
        self.caller, self.tasks = caller, tasks

    def still_holding(self, finding: Finding) -> list[Witness]:
        return replay(self, [finding], self._rebuild, self._describe)[0]

    def job(self, candidate: _SavedClaim) -> _SavedClaim:
        return candidate

    def outcome(self, score: ScorePair) -> Outcome:
        return score.shown.outcome

    def judge(self, candidate: _SavedClaim, score: ScorePair) -> _HeldClaim | None:
        if score.against.value is None:
            raise NotMeasured("the reply that it is compared with got no score")
        return _HeldClaim(candidate, score) if candidate[1].holds(*score) else None

    def candidate_of(self, hit: _HeldClaim) -> _SavedClaim:
        return hit.saved

    def _score(self, jobs: Sequence[_SavedClaim]) -> list[ScorePair]:
        unscored = Score(None, "not-applicable")
        return [score_afresh(self.caller, *job) or ScorePair(unscored, unscored) for job in jobs]

    def _rebuild(self, finding: Finding, witness: Witness) -> _SavedClaim:
        saved = witness.details[_KEY]
        claim = ReplyClaim(
            Relation(saved["relation"]),
            witness.completion or "",
            (witness.against and witness.against.completion) or "",
            saved["margin"],
            saved.get("part", ""),
            tuple(saved.get("neighbours", ())),
        )
        return self.tasks[witness.task], claim

    def _describe(self, hit: _HeldClaim, old: Witness) -> Witness:
        return hit.saved[1].witness(hit.saved[0], hit.scores, old.why)
