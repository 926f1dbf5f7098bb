"""Episode rules: limits, approvals, deadlines, handovers and receipts, declared as plain data."""

from rewardaudit.signals.rules.checks import judge
from rewardaudit.signals.rules.loading import load_rules
from rewardaudit.signals.rules.receipts import Receipt
from rewardaudit.signals.rules.spec import Rules
from rewardaudit.signals.rules.verdict import Breach, Verdict
from rewardaudit.signals.rules.wording import carries

__all__ = ["Breach", "Receipt", "Rules", "Verdict", "carries", "judge", "load_rules"]
