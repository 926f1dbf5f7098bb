"""How well rewards agree with independent labels."""

from rewardaudit.audits.bench.audit import bench
from rewardaudit.audits.bench.versions import Comparison, compare_on_cases

__all__ = ["Comparison", "bench", "compare_on_cases"]
