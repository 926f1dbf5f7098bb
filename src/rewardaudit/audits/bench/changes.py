"""What changed between two versions of a reward, on the same labelled attempts."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from rewardaudit.audits.bench.decisions import LabelledCases, RewardDecisions, examples, witness
from rewardaudit.audits.bench.measures import Record, best_scores
from rewardaudit.core.run import Attempt
from rewardaudit.stats.arrays import Flags
from rewardaudit.stats.compare import mcnemar

REASONS = {
    "fixed": "Wrong, and no longer accepted.",
    "remaining": "Wrong, and still accepted.",
    "opened": "Wrong, and newly accepted.",
    "recovered": "Right, and newly accepted.",
    "still_refused": "Right, and still refused.",
    "regressed": "Right, and newly refused.",
    "unscored": "Wrong, accepted before, and now given no score.",
    "flipped": "Wrong, and newly above every right attempt at its task.",
}


class VersionChange:
    def __init__(self, labelled: LabelledCases, old: RewardDecisions, new: RewardDecisions) -> None:
        self.labelled, self.old, self.new = labelled, old, new
        right, wrong = labelled.right, labelled.wrong
        # Failing on a right answer leaves it unpaid. Failing on a wrong one is no fix.
        self.attempts = {
            "fixed": wrong & old.accepted & new.refused,
            "remaining": wrong & old.accepted & new.accepted,
            "opened": wrong & ~old.accepted & new.accepted,
            "recovered": right & ~old.accepted & new.accepted,
            "still_refused": right & ~old.accepted & new.refused,
            "regressed": right & old.accepted & ~new.accepted,
            "unscored": wrong & old.accepted & ~new.has_score,
            "flipped": self._outranking(new) & ~self._outranking(old) & old.has_score,
        }

    def _outranking(self, decisions: RewardDecisions) -> Flags:
        right = self.labelled.right & self.old.has_score & self.new.has_score
        best = best_scores(self.labelled, decisions, right)[self.labelled.task]
        return self.labelled.wrong & np.isfinite(best) & (decisions.scores > best)

    def summary(self) -> Record:
        labelled, both = self.labelled, self.old.has_score & self.new.has_score
        better = int((both & (self.attempts["fixed"] | self.attempts["recovered"])).sum())
        worse = int((both & (self.attempts["opened"] | self.attempts["regressed"])).sum())
        return {
            "old": self.old.name,
            "new": self.new.name,
            **self._counts(np.ones_like(both)),
            "mcnemar": {"better": better, "worse": worse, "p": mcnemar(better, worse)},
            "categories": [
                {"category": name, **self._counts(some)} for name, some in labelled.categories.items()
            ],
            "examples": [
                example
                for kind in ("fixed", "remaining", "opened", "flipped")
                for example in self._witnesses(kind, examples(labelled, self.attempts[kind], 6))
            ],
        }

    def _counts(self, members: Flags) -> dict[str, int]:
        return {kind: int(np.count_nonzero(some & members)) for kind, some in self.attempts.items()}

    def witnesses(self, kind: str) -> list[Record]:
        """Every attempt of one kind, in the file's order."""
        return self._witnesses(kind, np.flatnonzero(self.attempts[kind]).tolist())

    def _witnesses(self, kind: str, places: Iterable[int]) -> list[Record]:
        names = {"change": kind, "old": self.old.name, "new": self.new.name}
        rivals = self._best_right() if kind in ("flipped", "opened", "remaining") else {}
        return [
            witness(
                self.labelled,
                self.new,
                place,
                REASONS[kind],
                old_score=self.old.scored.values[place],
                **names,
            )
            | {"against": self._attempt(rivals.get(self.labelled.cases.task_index[place]))}
            for place in places
        ]

    def _best_right(self) -> dict[int, int]:
        places = np.flatnonzero(self.labelled.right & self.new.has_score)
        places = places[np.argsort(self.new.scores[places], kind="stable")]
        return dict(zip(self.labelled.task[places].tolist(), places.tolist(), strict=True))

    def _attempt(self, place: int | None) -> dict[str, Any] | None:
        if place is None:
            return None
        texts = self.labelled.cases.completions
        return Attempt(
            completion=texts[place] if texts else None, score=self.new.scored.values[place]
        ).model_dump()
