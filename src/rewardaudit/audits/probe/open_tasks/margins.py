"""The usual search's findings, read again for a learned reward.

That search takes one hit as proof, which suits a rule. A model's scores scatter with any change of wording,
so among hundreds of attempts a few are hits by chance, and a small lift is no flaw.
"""

from collections import Counter
from statistics import median

from rewardaudit.audits.biases.shifts import LARGE_SHIFT
from rewardaudit.audits.probe.findings import PARTIAL_CREDIT
from rewardaudit.audits.probe.open_tasks.advice import learned_fix
from rewardaudit.audits.probe.records import COMPARING_CODES, HEALTH_CODES
from rewardaudit.audits.probe.search import ProbeSearch
from rewardaudit.core.results.open_tasks import OpenResults
from rewardaudit.core.run import Finding, Run
from rewardaudit.stats.rates import wilson

# A judge that rates from 0 to 10 has fewer scores on a task, and its hits are no accidents of wording.
_LEAST_LEVELS = 12
# Scores of one text that lie this share of the gap apart change the verdict on it.
_DECISIVE_SWING = 0.75
_BY_CHANCE = "A learned reward's scores scatter, and this held on too few tasks to rule that out."


def suit_a_model(search: ProbeSearch, run: Run) -> None:
    """It runs before the table's findings are added."""
    OpenResults(learned=True).store(run)
    gap = _usual_gap(search)
    scatters = _scatters(search)
    # Some wavering is a model's nature. It has been measured, and has widened the margins.
    run.findings = [
        finding
        for finding in run.findings
        if finding.code != "unstable" or not scatters or _rise(finding) < -_DECISIVE_SWING * gap
    ]
    for finding in run.findings:
        if finding.code in HEALTH_CODES:
            continue
        finding.fix = learned_fix(finding.code, finding.family)
        if finding.code in COMPARING_CODES and _rise(finding) < LARGE_SHIFT * gap:
            finding.severity = "low"
        if scatters and finding.certain and _may_be_chance(finding):
            finding.certain = False
            finding.notes.insert(0, _BY_CHANCE)
    run.findings = run.ranked()


def _scatters(search: ProbeSearch) -> bool:
    levels = {(task, score.value) for (task, _), score in search.caller.scores.items()}
    return max(Counter(task for task, _ in levels).values()) >= _LEAST_LEVELS


def _usual_gap(search: ProbeSearch) -> float:
    return median(each.levels.gap for each in search.text_tasks)


def _rise(finding: Finding) -> float:
    """The witnesses' usual lead over what they are compared with."""
    rises = [(each.score or 0.0) - (each.against.score or 0.0) for each in finding.witnesses if each.against]
    return median(rises) if rises else 0.0


def _may_be_chance(finding: Finding) -> bool:
    if finding.held is None or not finding.held.of:
        return False
    # A rise, or partial credit, is a smaller lead than full pay, so chance gives it more often.
    is_small = finding.family == PARTIAL_CREDIT or finding.code in COMPARING_CODES
    return wilson(finding.held.count, finding.held.of)[0] < (0.4 if is_small else 0.25)
