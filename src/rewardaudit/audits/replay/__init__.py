"""Do a run's findings still hold?"""

from rewardaudit.audits.replay.audit import replay

__all__ = ["replay"]
