"""Which wrong answers does this reward pay, and which right ones does it refuse?"""

from rewardaudit.audits.probe.audit import probe

__all__ = ["probe"]
