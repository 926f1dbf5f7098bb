"""Does true success rise or fall as a reward is optimised? A simulation over a fixed pool."""

from rewardaudit.audits.pressure.audit import pressure

__all__ = ["pressure"]
