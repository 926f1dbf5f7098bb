"""Can a rule that checks nothing predict these preferences?"""

from rewardaudit.audits.pairs.audit import pairs

__all__ = ["pairs"]
