"""Whether a finding counts, and how the user settles one that is in doubt."""

from enum import StrEnum

from rewardaudit.core.headline import worst_if_uncertain
from rewardaudit.core.run import Finding, Run
from rewardaudit.core.settings import FINDING_ID


class FindingStanding(StrEnum):
    CERTAIN = "certain"
    UNCERTAIN = "uncertain"
    WAIVED = "waived"


def standing_of(finding: Finding) -> FindingStanding:
    if finding.waived is not None:
        return FindingStanding.WAIVED
    if finding.certain:
        return FindingStanding.CERTAIN
    return FindingStanding.UNCERTAIN


def settling_commands(run: Run) -> list[str]:
    """For the uncertain finding that the headline names, if there is one."""
    doubted = worst_if_uncertain(run)
    if doubted is None or not FINDING_ID.fullmatch(doubted.id):
        return []
    return [
        f'rewardaudit confirm {doubted.id} "why it is a flaw"',
        f'rewardaudit dismiss {doubted.id} "why it is none"',
    ]
