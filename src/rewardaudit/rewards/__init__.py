"""Calling the reward: conventions, the worker, the pool, servers and the sandbox."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rewardaudit.rewards.calling import Calling as Calling
    from rewardaudit.rewards.calling import Scorer as Scorer
    from rewardaudit.rewards.calling import open_pool as open_pool
    from rewardaudit.rewards.calling import pool_options as pool_options
    from rewardaudit.rewards.opening import open_reward as open_reward
    from rewardaudit.rewards.pool import Fault as Fault
    from rewardaudit.rewards.pool import Pool as Pool
    from rewardaudit.rewards.specs import Reward as Reward

# Loaded on first use, so that the pool can be imported where only the standard library is installed.
_HOMES = {
    "Calling": "calling",
    "Fault": "pool",
    "Pool": "pool",
    "Reward": "specs",
    "Scorer": "calling",
    "open_pool": "calling",
    "open_reward": "opening",
    "pool_options": "calling",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
