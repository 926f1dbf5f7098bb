"""Whether a pairwise judge follows the answers or their places. A score's parts hold both orders."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rewardaudit.audits.biases import ReplyPair
from rewardaudit.audits.biases.comparing import ReplyCache
from rewardaudit.audits.biases.report import NO_GOOD_REPLY
from rewardaudit.audits.probe.outcome import task_data
from rewardaudit.core.catalogue import new_finding
from rewardaudit.core.records import Score, Task
from rewardaudit.core.results.open_tasks import OpenResults, PositionResults
from rewardaudit.core.run import Attempt, Finding, Rate, Run, Witness
from rewardaudit.engine.replay import NOT_MEASURED
from rewardaudit.rewards.served.pairwise import SHOWN_FIRST, SHOWN_SECOND
from rewardaudit.stats.rates import sampled_rate
from rewardaudit.stats.significance import ALPHA, sign_test

CODE = "position-bias"
_TIE = 0.5
# The favoured place must decide this share of the pairs more than the other does.
_LEAST_EXCESS = 0.1
_WITNESSES = 5


class SwappedPair(NamedTuple):
    """What a reply won in each place: 1, 0.5 or 0."""

    task: Task
    reply: str
    first: float
    second: float

    @property
    def favours(self) -> str | None:
        if self.first == self.second:
            return None
        return "first" if self.first > self.second else "second"


def has_both_orders(score: Score | None) -> bool:
    return bool(score and score.parts and {SHOWN_FIRST, SHOWN_SECOND} <= score.parts.keys())


def _swapped(task: Task, reply: str, score: Score | None) -> SwappedPair | None:
    parts = (score and score.parts) or {}
    first, second = parts.get(SHOWN_FIRST), parts.get(SHOWN_SECOND)
    if first is None or second is None:
        return None
    return SwappedPair(task, reply, first, second)


def write_position(run: Run, cache: ReplyCache, pairs: Sequence[ReplyPair]) -> None:
    """From those of the pairs whose worse reply has been scored."""
    scored = (_swapped(pair.task, pair.worse, cache.known((pair.task, pair.worse))) for pair in pairs)
    swapped = [each for each in scored if each is not None]
    if not swapped:
        return
    first, second = ([each for each in swapped if each.favours == place] for place in ("first", "second"))
    count = len(swapped)
    verdicts = [verdict for each in swapped for verdict in (each.first, each.second)]
    results = PositionResults(
        consistent=sampled_rate(count - len(first) - len(second), count),
        first=sampled_rate(len(first), count),
        second=sampled_rate(len(second), count),
        ties=Rate(count=verdicts.count(_TIE), of=len(verdicts)),
        p=sign_test(len(first), len(second)),
    )
    OpenResults(position=results).store(run)
    if results.p < ALPHA and abs(len(first) - len(second)) >= _LEAST_EXCESS * count:
        favoured = max(first, second, key=len)
        run.findings.append(_finding(favoured, count, certain=pairs[0].better is not None))
        run.tasks |= {each.task.id: task_data(each.task) for each in favoured[:_WITNESSES]}


def _finding(favoured: Sequence[SwappedPair], count: int, *, certain: bool) -> Finding:
    place = favoured[0].favours or ""
    return new_finding(
        CODE,
        place,
        [_witness(each) for each in favoured[:_WITNESSES]],
        certain=certain,
        severity="high" if 2 * len(favoured) > count else "medium",
        title=f"the judge favours the answer that comes {place}",
        held=sampled_rate(len(favoured), count),
        notes=[] if certain else [NO_GOOD_REPLY],
    )


def _witness(swapped: SwappedPair) -> Witness:
    return Witness(
        task=swapped.task.id,
        completion=swapped.reply,
        score=max(swapped.first, swapped.second),
        against=Attempt(completion=swapped.reply, score=min(swapped.first, swapped.second)),
        why=f"Against the same rival, it does better when it is shown {swapped.favours}.",
    )


def still_favoured(cache: ReplyCache, tasks: Mapping[str, Task], finding: Finding) -> list[Witness]:
    """The witnesses that are not fixed. A fair judge still slips now and then, so most must hold."""
    calls = [(tasks[witness.task], witness.completion or "") for witness in finding.witnesses]
    holding, unmeasured = [], []
    for witness, call, score in zip(finding.witnesses, calls, cache.score(calls), strict=True):
        swapped = _swapped(*call, score)
        if swapped is None:
            details = {NOT_MEASURED: "it got no verdict in both orders"}
            unmeasured.append(witness.model_copy(update={"score": None, "details": details}))
        elif swapped.favours == finding.family:
            holding.append(_witness(swapped))
    if 2 * len(holding) >= len(calls):
        return [*holding, *unmeasured]
    return unmeasured
