"""Scoring on the user's own Ray cluster. Nothing here ever starts one."""

from rewardaudit.workers.cluster.pool import RayPool

__all__ = ["RayPool"]
