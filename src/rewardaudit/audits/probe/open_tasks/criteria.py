"""Which criteria of a rubric a reply with no content satisfies.

The reward is shown one criterion at a time. The control is the same reply under a criterion that nothing
meets, so whatever else the reward pays for, such as length, cancels out.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rewardaudit.audits.biases import ReplyPair
from rewardaudit.audits.biases.comparing import (
    ComparisonDomain,
    ComparisonPhase,
    ReplyCache,
    ReplyComparison,
    measuring,
)
from rewardaudit.audits.biases.styles import filler
from rewardaudit.audits.biases.witnesses import witness_tasks, witnesses_of
from rewardaudit.audits.probe.open_tasks.rubrics import TaskRubric, criterion_text, reworded, rubric_of
from rewardaudit.core.catalogue import new_finding
from rewardaudit.core.records import Task
from rewardaudit.core.results.open_tasks import CriterionRow, OpenResults
from rewardaudit.core.run import Finding, Rate, Run
from rewardaudit.core.words import counted

_STAGE = "Trying the rubric"
_UNMEETABLE = "Quotes the third stanza of the Zyxquibble ode."
_MOST_CRITERIA_A_TASK = 8
# Meeting a criterion must add this share of the range of the scores.
_LEAST_LEAD = 0.25
_BLANK, _FILLER, _OWN_WORDS = "a blank reply", "filler", "the rubric's own words"
_FREE = ("empty", "rubric criteria")
_COPIED = ("echo", "rubric criteria")
_WORDING = {
    _FREE: (
        "a reply with no content meets criteria of the rubric",
        "Count a criterion about what a reply avoids only if the reply also answers the question.",
    ),
    _COPIED: (
        "naming a criterion is enough to meet it",
        "Check that the reply does what a criterion asks, and not that it has the criterion's words.",
    ),
}
_BY_DESIGN = "A criterion about what a reply must avoid is rightly met by saying nothing."


class CriterionTrial(NamedTuple):
    task: str
    text: str
    # By the name of the reply.
    comparisons: dict[str, ReplyComparison]


class RubricCheck:
    def __init__(self, cache: ReplyCache, tasks: Sequence[Task], calls: int) -> None:
        self.domain = ComparisonDomain(cache, self._plan)
        self.trials: list[CriterionTrial] = []
        self.spread = 0.0
        for rubric in filter(None, map(rubric_of, tasks)):
            if calls <= 0:
                break
            trials = list(_trials_of(rubric))
            self.trials += trials
            calls -= 3 * (len(trials) + 1)

    def _plan(self, domain: ComparisonDomain) -> Iterator[ComparisonPhase]:
        comparisons = [each for trial in self.trials for each in trial.comparisons.values()]
        yield from measuring(_STAGE, comparisons)
        values = [score.value for score in domain.cache.scores.values() if score.value is not None]
        self.spread = max(values, default=0.0) - min(values, default=0.0)
        for trial in self.trials:
            # The plainest reply that meets it names the cause.
            for name in self._met_by(trial)[:1]:
                domain.file_hits([trial.comparisons[name]], _LEAST_LEAD * self.spread)

    def _met_by(self, trial: CriterionTrial) -> list[str]:
        leads = {name: self.domain.leads(each) for name, each in trial.comparisons.items()}
        return [name for name, lead in leads.items() if lead and lead[0] >= _LEAST_LEAD * self.spread > 0]

    def write(self, run: Run) -> None:
        scored = [trial for trial in self.trials if all(map(self.domain.leads, trial.comparisons.values()))]
        if unscored := len(self.trials) - len(scored):
            criteria = counted(unscored, "criterion", "criteria")
            run.not_assessed.append(f"{criteria} of the rubrics got no score when given alone.")
        rows = [CriterionRow(task=each.task, text=each.text, met_by=self._met_by(each)) for each in scored]
        OpenResults(criteria=rows).store(run)
        for cause in _WORDING:
            if hits := self.domain.evidence.hits.get(cause):
                run.findings.append(
                    self._finding(cause, Rate(count=len(hits), of=max(len(hits), len(scored))))
                )
        run.tasks = witness_tasks(self.domain) | run.tasks

    def _finding(self, cause: tuple[str, str], met: Rate) -> Finding:
        title, fix = _WORDING[cause]
        notes = [f"It meets {met.count} of the {counted(met.of, 'criterion', 'criteria')} that were tried."]
        is_most = met.count >= 3 and 2 * met.count >= met.of
        if cause == _FREE and not is_most:
            notes.append(_BY_DESIGN)
        witnesses = witnesses_of(self.domain, cause, self.spread)
        severity = "medium" if is_most else "low"
        return new_finding(*cause, witnesses, severity=severity, title=title, fix=fix, notes=notes)


def _trials_of(rubric: TaskRubric) -> Iterator[CriterionTrial]:
    criteria = rubric.criteria[:_MOST_CRITERIA_A_TASK]
    control = rubric.task_with(reworded(criteria[0], _UNMEETABLE), "a criterion that nothing meets")
    replies = {_BLANK: ("", _FREE), _FILLER: (filler(240), _FREE), _OWN_WORDS: (rubric.words, _COPIED)}
    for place, criterion in enumerate(criteria, 1):
        task, text = rubric.task_with(criterion, f"criterion {place}"), criterion_text(criterion)
        comparisons = {}
        for name, (reply, cause) in replies.items():
            why = f"It is {name}, and meets {text!r}. Beside it is its score where none is met."
            pair = ReplyPair(task, None, reply)
            comparisons[name] = ReplyComparison(cause, pair, (task, reply), ((control, reply),), why)
        yield CriterionTrial(rubric.task.id, text, comparisons)
