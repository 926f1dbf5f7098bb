"""`rewardaudit confirm`."""

from rewardaudit.cli.decisions import FindingId, Reason, SettingsFile, record


def command(finding: FindingId, reason: Reason, config: SettingsFile = None) -> None:
    """Hold an uncertain finding to be real, so that it fails builds."""
    record("confirmed", finding, reason, config)
