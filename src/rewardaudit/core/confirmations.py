"""The user's word on an uncertain finding. To confirm it makes it certain, and to dismiss it is a waiver."""

from collections.abc import Mapping

from rewardaudit.core.run import Run


def apply_confirmations(run: Run, reasons: Mapping[str, str]) -> None:
    """`reasons` are by finding id. One that matches nothing stays silent: it guards against a relapse."""
    for finding in run.findings:
        if finding.id in reasons and not finding.certain:
            finding.certain = True
            finding.details = finding.details | {"confirmed": reasons[finding.id]}
