"""Calling the reward within a budget, never twice for one text, and without waiting on every hang."""

import hashlib
import math
import time
from collections.abc import Mapping, Sequence

from rewardaudit.core.progress import Progress
from rewardaudit.core.records import UNREACHABLE, Score, Task
from rewardaudit.engine.budget import Budget
from rewardaudit.rewards import Scorer

Call = tuple[Task, str]
# Stopped at a shortened limit once a hang had been confirmed: not measured, and no finding.
CUT_OFF = Score(None, "timeout", "cut off early")
BATCH = 48
_QUICK_LIMIT = 3.0
_LONG_RUN = 240


def digest(call: Call) -> str:
    text = f"{call[0].id}\0{call[1]}".encode(errors="surrogatepass")
    return hashlib.blake2b(text, digest_size=6).hexdigest()


def is_fault(score: Score) -> bool:
    """Whether the reward itself failed, and not the way to it."""
    failed = score.outcome in ("error", "timeout")
    return failed and score is not CUT_OFF and not score.detail.startswith(UNREACHABLE)


class Caller:
    def __init__(
        self, scorer: Scorer, budget: Budget, progress: Progress, known: Mapping[str, float]
    ) -> None:
        """`known` holds the scores of an earlier run on the same reward, by digest."""
        self.scorer = scorer
        self.budget = budget
        self.progress = progress
        self.stage = ""
        self.scores: dict[str, Score] = {key: Score(value) for key, value in known.items()}
        self.cut_off = 0
        self.slow_calls = 0
        # A call that takes this long is a hang.
        self.limit = scorer.timeout
        self._hang_confirmed = False
        self._warm_up: Call | None = None
        self._patience = scorer.timeout

    def expect_quick_calls(self, example: Call, *, own_limit: bool) -> None:
        """From now on, a call far slower than `example` is stopped early and looked at alone.

        With `own_limit`, the user gave no time limit, and one is set from how long `example` takes.
        """
        if self.scorer.served:
            return
        started = time.perf_counter()
        self._spend([example], self.limit)
        seconds = time.perf_counter() - started
        if seconds * self.budget.left > _LONG_RUN:
            notice = f"A call takes {seconds:.2f} s, so the budget is minutes of work."
            self.progress(
                f"{notice} Ctrl-C keeps what was found; --seconds or --budget ends it sooner.", 0, 0
            )
        if own_limit:
            self.limit = min(self.limit, max(_QUICK_LIMIT, math.ceil(20 * seconds)))
        self._patience = min(self.limit, 1 + 30 * seconds)
        self._warm_up = example

    def wait_in_full(self) -> None:
        """From now on no call is stopped early. A wrong program may take far longer than a right one."""
        self._warm_up, self._patience = None, self.limit

    def score(self, calls: Sequence[Call]) -> list[Score | None]:
        """None stands for a call that the budget no longer covers."""
        keys = [digest(call) for call in calls]
        new = list(
            {key: call for key, call in zip(keys, calls, strict=True) if key not in self.scores}.items()
        )
        for start in range(0, len(new), BATCH):
            batch = new[start : start + BATCH]
            scores = self.afresh([call for _, call in batch])
            self.scores.update((key, score) for (key, _), score in zip(batch, scores, strict=False))
        return [self.scores.get(key) for key in keys]

    def known(self, call: Call) -> Score | None:
        return self.scores.get(digest(call))

    def values(self, calls: Sequence[Call]) -> list[float | None]:
        return [score and score.value for score in self.score(calls)]

    def afresh(self, calls: Sequence[Call]) -> list[Score]:
        """Really calls the reward, for as many as the budget covers."""
        scores = self._spend(calls, self._patience)
        return [
            self._look_at_hang(call) if score.outcome == "timeout" and self._warm_up else score
            for call, score in zip(calls, scores, strict=False)
        ]

    def still_hangs(self, call: Call, limit: float) -> bool:
        return any(score.outcome == "timeout" for score in self._alone(call, limit))

    def _look_at_hang(self, call: Call) -> Score:
        self.slow_calls += 1
        again = [] if self._hang_confirmed else self._alone(call, self.limit)
        if not again:
            self.cut_off += 1
            return CUT_OFF
        if again[0].outcome == "timeout":
            self._hang_confirmed = True
            self._patience /= 2
        else:
            self._patience = min(self.limit, self._patience * 1.5)
        return again[0]

    def _alone(self, call: Call, limit: float) -> list[Score]:
        # A new worker may import more on its first call, and that time is not this attempt's doing.
        if self._warm_up:
            self._spend([self._warm_up], self.scorer.timeout)
        return self._spend([call], limit)

    def _spend(self, calls: Sequence[Call], limit: float) -> list[Score]:
        covered = self.budget.take(calls)
        scores = self.scorer.score(covered, timeout=limit) if covered else []
        self.progress(self.stage, self.budget.spent, self.budget.calls)
        return scores
