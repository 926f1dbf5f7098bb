"""Opening a reward, whatever kind it is."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any, Literal, Unpack

from rewardaudit.rewards import specs
from rewardaudit.rewards.calling import Calling, Scorer
from rewardaudit.rewards.local import LocalScorer
from rewardaudit.rewards.served import is_served, open_served
from rewardaudit.rewards.specs import Reward

# These describe the reward under audit. A checker shares only its interpreter and its limits.
_REWARDS_OWN = ("convention", "options", "parameters", "weights", "ray")


@contextmanager
def open_reward(
    reward: Reward, *, role: Literal["reward", "checker"] = "reward", **calling: Unpack[Calling]
) -> Iterator[Scorer]:
    """Loads a reward, and ends every process that it started on the way out.

    `reward` is "file.py:name", "module:name", a URL or a function. Several, in a list or with commas
    between them, are a weighted sum.
    """
    for key in calling.keys() - Calling.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {key!r}")
    given: Any = {key: value for key, value in calling.items() if role == "reward" or key not in _REWARDS_OWN}
    members = specs.members(reward)
    if len(members) == 1 and is_served(members[0]):
        with open_served(members[0], role=role, **given) as served:
            yield served
    else:
        with closing(LocalScorer(members, role, given)) as scorer:
            yield scorer
