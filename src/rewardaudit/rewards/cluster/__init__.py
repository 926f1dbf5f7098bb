"""Scoring on the user's own Ray cluster. Nothing here ever starts one."""

from rewardaudit.rewards.cluster.pool import RayPool

__all__ = ["RayPool"]
