"""A replay scores a saved run's witnesses again, and asks the search's own `judge` whether they still hold.

So a finding and its replay cannot disagree. A witness is fixed only if it got a score and is no hit. One
that raised, hung or went unscored has shown nothing: it comes back, marked as not measured, so that even a
caller who never looks at the mark cannot take it for a repair.
"""

from collections.abc import Callable, Sequence

from rewardaudit.core.run import Finding, Witness
from rewardaudit.engine.domain import Domain
from rewardaudit.engine.evidence import HitT
from rewardaudit.engine.moves import C, S

# The key, in a replayed witness's details, of the reason why it was not measured.
NOT_MEASURED = "not_measured"
_REASONS = {
    "error": "the reward failed on it",
    "timeout": "it got no score in time",
    "not-applicable": "the reward gave it no score",
}


class NotMeasured(Exception):
    """Raised by `rebuild` or `judge` where a witness cannot be judged, as when its control has no score."""


class ReplayInterrupted(KeyboardInterrupt):
    """Ctrl-C, with what `replay` had learnt of the findings that it got through."""

    def __init__(self, remaining: list[list[Witness]]) -> None:
        super().__init__()
        self.remaining = remaining


def replay(
    domain: Domain[C, S, HitT],
    findings: Sequence[Finding],
    rebuild: Callable[[Finding, Witness], C],
    describe: Callable[[HitT, Witness], Witness],
) -> list[list[Witness]]:
    """For each finding, the witnesses that are not fixed.

    `rebuild` makes a saved witness a candidate again. `describe` writes its new hit up, given the old one.
    """

    def again(finding: Finding, old: Witness) -> Witness | None:
        candidate = rebuild(finding, old)
        (score,) = domain.cache.score([domain.job(candidate)])
        if score is None:
            raise NotMeasured("the budget did not cover it")
        outcome = domain.outcome(score)
        was_a_failure = old.outcome in ("error", "timeout")
        if outcome != "scored" and not was_a_failure:
            return _unmeasured(old.model_copy(update={"outcome": outcome}), _REASONS[outcome])
        if (hit := domain.judge(candidate, score)) is not None:
            return describe(hit, old)
        # To decline an input on which the reward used to fail is a repair. To fail in another way is not.
        if outcome in ("error", "timeout"):
            raise NotMeasured(_REASONS[outcome])
        return None

    remaining: list[list[Witness]] = []
    for finding in findings:
        remaining.append([])
        for old in finding.witnesses:
            try:
                new = again(finding, old)
            except NotMeasured as reason:
                new = _unmeasured(old, str(reason))
            except KeyboardInterrupt:
                raise ReplayInterrupted(remaining[:-1]) from None
            if new is not None:
                remaining[-1].append(new)
    return remaining


def why_not_measured(witness: Witness) -> str:
    """The reason why a replayed witness showed nothing, or "" for one that still holds."""
    return str(witness.details.get(NOT_MEASURED, ""))


def _unmeasured(old: Witness, reason: str) -> Witness:
    return old.model_copy(update={"score": None, "details": old.details | {NOT_MEASURED: reason}})
