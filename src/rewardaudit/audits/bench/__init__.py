"""How well rewards agree with independent labels."""

from rewardaudit.audits.bench.audit import bench
from rewardaudit.audits.bench.versions import VersionComparison, compare_on_cases

__all__ = ["VersionComparison", "bench", "compare_on_cases"]
