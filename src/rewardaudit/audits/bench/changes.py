"""What changed between two versions of a reward, on the same labelled attempts."""

from collections.abc import Iterable

import numpy as np

from rewardaudit.audits.bench.decisions import LabelledCases, RewardDecisions, examples, witness
from rewardaudit.audits.bench.measures import best_scores
from rewardaudit.core.results.bench import CaseWitness, CategoryChange, ChangeKind, ChangeSummary, McNemarTest
from rewardaudit.core.run import Attempt
from rewardaudit.stats.arrays import Flags
from rewardaudit.stats.significance import sign_test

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
WITH_EXAMPLES: tuple[ChangeKind, ...] = ("fixed", "remaining", "opened", "flipped")


class VersionChange:
    def __init__(self, labelled: LabelledCases, old: RewardDecisions, new: RewardDecisions) -> None:
        self.labelled, self.old, self.new = labelled, old, new
        right, wrong = labelled.right, labelled.wrong
        # Failing on a right answer leaves it unpaid. Failing on a wrong one is no fix.
        unpaid_before, unpaid_now = old.refused | ~old.has_score, new.refused | ~new.has_score
        self.attempts = {
            "fixed": wrong & old.accepted & new.refused,
            "remaining": wrong & old.accepted & new.accepted,
            "opened": wrong & unpaid_before & new.accepted,
            "recovered": right & unpaid_before & new.accepted,
            "still_refused": right & unpaid_before & new.refused,
            "regressed": right & old.accepted & unpaid_now,
            "unscored": wrong & old.accepted & ~new.has_score,
            "flipped": self._outranking(new) & ~self._outranking(old) & old.has_score,
        }

    def _outranking(self, decisions: RewardDecisions) -> Flags:
        right = self.labelled.right & self.old.has_score & self.new.has_score
        best = best_scores(self.labelled, decisions, right)[self.labelled.task]
        return self.labelled.wrong & np.isfinite(best) & (decisions.scores > best)

    def summary(self) -> ChangeSummary:
        both = self.old.has_score & self.new.has_score
        better = int((both & (self.attempts["fixed"] | self.attempts["recovered"])).sum())
        worse = int((both & (self.attempts["opened"] | self.attempts["regressed"])).sum())
        categories = []
        for name, members in self.labelled.categories.items():
            categories.append(CategoryChange(category=name, **self._counts(members)))
        shown = []
        for kind in WITH_EXAMPLES:
            shown += self._witnesses(kind, examples(self.labelled, self.attempts[kind], 6))
        return ChangeSummary(
            old=self.old.name,
            new=self.new.name,
            mcnemar=McNemarTest(better=better, worse=worse, p=sign_test(better, worse)),
            categories=categories,
            examples=shown,
            **self._counts(np.ones_like(both)),
        )

    def _counts(self, members: Flags) -> dict[str, int]:
        return {kind: int(np.count_nonzero(some & members)) for kind, some in self.attempts.items()}

    def witnesses(self, kind: ChangeKind) -> list[CaseWitness]:
        """Every attempt of one kind, in the file's order."""
        return self._witnesses(kind, np.flatnonzero(self.attempts[kind]).tolist())

    def _witnesses(self, kind: ChangeKind, places: Iterable[int]) -> list[CaseWitness]:
        names = {"change": kind, "old": self.old.name, "new": self.new.name}
        rivals = self._best_right() if kind in ("flipped", "opened", "remaining") else {}
        found = []
        for place in places:
            rival = self._attempt(rivals.get(self.labelled.cases.task_index[place]))
            before = self.old.scored.values[place]
            found.append(
                witness(self.labelled, self.new, place, REASONS[kind], rival, old_score=before, **names)
            )
        return found

    def _best_right(self) -> dict[int, int]:
        places = np.flatnonzero(self.labelled.right & self.new.has_score)
        places = places[np.argsort(self.new.scores[places], kind="stable")]
        return dict(zip(self.labelled.task[places].tolist(), places.tolist(), strict=True))

    def _attempt(self, place: int | None) -> Attempt | None:
        if place is None:
            return None
        texts = self.labelled.cases.completions
        return Attempt(completion=texts[place] if texts else None, score=self.new.scored.values[place])
