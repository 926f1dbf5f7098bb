"""A reward as an audit sees it: Python code, a served model, or a weighted sum of them."""

from rewardaudit.rewards.calling import Calling, Scorer, open_pool, pool_options
from rewardaudit.rewards.opening import open_reward
from rewardaudit.workers.job import Fault
from rewardaudit.workers.naming import Reward
from rewardaudit.workers.pool import WorkerPool

__all__ = [
    "Calling",
    "Fault",
    "Reward",
    "Scorer",
    "WorkerPool",
    "open_pool",
    "open_reward",
    "pool_options",
]
