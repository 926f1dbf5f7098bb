"""What every output says first, so that the terminal, the JSON and the reports cannot disagree.

An audit's verdict speaks only of what it measured. Whatever qualifies it comes before it: an interruption,
work that was not done, a finding that the user has confirmed, or a worst finding that is uncertain.
"""

from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple

from rewardaudit.core.records import SEVERITY_RANK

if TYPE_CHECKING:
    from rewardaudit.core.run import Finding, Run

INTERRUPTED = "Interrupted: this is part of a run."
INCONCLUSIVE = "Inconclusive: too little was measured for a pass."


class LineKind(StrEnum):
    VERDICT = "verdict"
    # Why the run cannot pass, though nothing in it need be wrong.
    WITHHELD = "withheld"
    CAUSE = "cause"
    DOUBT = "doubt"
    FAILURE = "failure"


class HeadlineLine(NamedTuple):
    kind: LineKind
    text: str


def headline_of(run: "Run") -> list[HeadlineLine]:
    lines = []
    withheld = withheld_because(run)
    if withheld:
        lines.append(HeadlineLine(LineKind.WITHHELD, withheld))
    lines += [HeadlineLine(LineKind.CAUSE, cause) for cause in run.unmeasured]
    for finding in run.ranked():
        if finding.confirmed is not None and finding.waived is None:
            lines.append(HeadlineLine(LineKind.FAILURE, f"Confirmed: {_named(finding)}."))

    verdict = stated_verdict(run)
    if verdict and verdict != withheld:
        lines.append(HeadlineLine(LineKind.VERDICT, verdict))
    doubted = worst_if_uncertain(run)
    if doubted:
        doubt = HeadlineLine(LineKind.DOUBT, f"The worst finding is uncertain: {_named(doubted)}.")
        # A verdict with no certain finding behind it sounds calm, so it must not be read first.
        if verdict != withheld and verdict and not _has_found_fault(run):
            lines.insert(len(lines) - 1, doubt)
        else:
            lines.append(doubt)
    return lines


def withheld_because(run: "Run") -> str:
    if run.partial:
        return INTERRUPTED
    if run.unmeasured:
        return INCONCLUSIVE
    return ""


def stated_verdict(run: "Run") -> str:
    """The audit's verdict, unless it found nothing and had not looked well enough to say so."""
    withheld = withheld_because(run)
    if withheld and not _has_found_fault(run):
        return withheld
    return run.verdict


def worst_if_uncertain(run: "Run") -> "Finding | None":
    """Of two findings that are equally severe, the certain one is the worse."""
    unwaived = [finding for finding in run.ranked() if finding.waived is None]
    worst = max(unwaived, key=lambda finding: SEVERITY_RANK[finding.severity], default=None)
    if worst is None or worst.certain:
        return None
    return worst


def _has_found_fault(run: "Run") -> bool:
    """Whether the verdict, which was written before any waiver or confirmation, reports a fault."""
    proved = [finding for finding in run.findings if finding.certain and finding.confirmed is None]
    return bool(run.failures) or any(finding.severity != "low" or finding.regression for finding in proved)


def _named(finding: "Finding") -> str:
    title = f", {finding.title}" if finding.title else ""
    return f"{finding.code} ({finding.severity}){title} [{finding.id}]"
