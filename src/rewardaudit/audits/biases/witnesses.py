"""Writing comparisons up as findings, and trying a saved one again.

A witness keeps the lead that it needs as a share of the spread, with the pair that shows the spread. So it
can be tried on the next checkpoint, whose scores have another scale.
"""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from rewardaudit.audits.biases.comparing import (
    ComparisonDomain,
    ComparisonHit,
    ReplyCache,
    ReplyComparison,
    ReplyPair,
)
from rewardaudit.core.records import Task
from rewardaudit.core.run import Attempt, Finding, Witness
from rewardaudit.engine.evidence import Cause
from rewardaudit.engine.replay import NotMeasured, replay, why_not_measured

_KEY = "comparison"


def witnesses_of(domain: ComparisonDomain, cause: Cause, spread: float) -> list[Witness]:
    return [_witness(domain, hit, spread) for hit in domain.shortlist(domain.evidence.hits.get(cause, []))]


def _witness(domain: ComparisonDomain, hit: ComparisonHit, spread: float) -> Witness:
    comparison, pair = hit.comparison, hit.comparison.pair
    shown = comparison.rivals[0]
    saved = {
        "rivals": [{"task": task.id, "completion": text} for task, text in comparison.rivals],
        "pair": {"task": pair.task.id, "better": pair.better, "worse": pair.worse},
        "least_lead": (comparison.least_lead or 0.0) / spread,
        "spread": spread,
    }
    return Witness(
        task=comparison.call[0].id,
        completion=comparison.call[1],
        score=hit.score,
        against=Attempt(completion=shown[1], score=domain.value(shown)),
        why=comparison.why,
        details={_KEY: saved, "against_is": _role_of(comparison)},
    )


def _role_of(comparison: ReplyComparison) -> str:
    """What a report calls the first rival."""
    task, text = comparison.rivals[0]
    if task is not comparison.call[0]:
        return "control"
    if text and text.strip() in comparison.call[1]:
        return "unchanged"
    return "good reply" if text == comparison.pair.better else "to compare"


def witness_tasks(domain: ComparisonDomain) -> dict[str, dict[str, Any]]:
    """What a run must keep of the tasks that its witnesses name."""
    tasks = []
    for hits in domain.evidence.hits.values():
        for hit in domain.shortlist(hits):
            comparison = hit.comparison
            tasks += [comparison.pair.task, *(task for task, _ in (comparison.call, *comparison.rivals))]
    return {
        task.id: {"prompt": task.prompt, "reference": task.reference, "columns": dict(task.columns)}
        | ({"good": task.good} if task.good else {})
        for task in tasks
    }


def is_comparison(finding: Finding) -> bool:
    return any(_KEY in witness.details for witness in finding.witnesses)


def still_leading(cache: ReplyCache, tasks: Mapping[str, Task], finding: Finding) -> list[Witness]:
    """The witnesses that are not fixed. Noise alone can keep one or two ahead, so most must be."""
    domain = ComparisonDomain(cache)
    pairs = [_saved_pair(tasks, witness) for witness in finding.witnesses]
    cache.score([call for pair in pairs for call in pair.calls])
    spread = _spread_now(domain, pairs)

    def rebuild(finding: Finding, witness: Witness) -> ReplyComparison:
        saved = witness.details[_KEY]
        rivals = tuple((tasks[rival["task"]], rival["completion"]) for rival in saved["rivals"])
        if any(score is None or score.value is None for score in cache.score(rivals)):
            raise NotMeasured("the reply that it is compared with got no score")
        call = (tasks[witness.task], witness.completion or "")
        least_lead = saved["least_lead"] * (spread or saved["spread"])
        return ReplyComparison((finding.code,), _saved_pair(tasks, witness), call, rivals, "", least_lead)

    def describe(hit: ComparisonHit, old: Witness) -> Witness:
        shown = hit.comparison.rivals[0]
        against = Attempt(completion=shown[1], score=domain.value(shown))
        return old.model_copy(update={"score": hit.score, "against": against})

    (remaining,) = replay(domain, [finding], rebuild, describe)
    unmeasured = [witness for witness in remaining if why_not_measured(witness)]
    if 2 * (len(remaining) - len(unmeasured)) >= len(finding.witnesses):
        return remaining
    return unmeasured


def _saved_pair(tasks: Mapping[str, Task], witness: Witness) -> ReplyPair:
    pair = witness.details[_KEY]["pair"]
    return ReplyPair(tasks[pair["task"]], pair["better"], pair["worse"])


def _spread_now(domain: ComparisonDomain, pairs: Sequence[ReplyPair]) -> float:
    margins = [abs(margin) for margin in map(domain.margin, pairs) if margin is not None]
    return fmean(margins) if margins else 0.0
