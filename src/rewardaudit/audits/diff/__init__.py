"""What did a change to a reward, a contract or an environment close, open and break?"""

from rewardaudit.audits.diff.audit import diff

__all__ = ["diff"]
