"""`rewardaudit dismiss`."""

from rewardaudit.cli.decisions import FindingId, Reason, SettingsFile, record


def command(finding: FindingId, reason: Reason, config: SettingsFile = None) -> None:
    """Accept a finding with a waiver, so that it fails no build."""
    record("waivers", finding, reason, config)
