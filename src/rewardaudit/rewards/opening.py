"""Opening a reward, whatever kind it is."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from typing import Any, Literal, Unpack

from rewardaudit.rewards.calling import Calling, Scorer
from rewardaudit.rewards.local import LocalScorer, checked_weights
from rewardaudit.rewards.served import is_served, open_served
from rewardaudit.workers import masking, naming
from rewardaudit.workers.naming import Reward

# These describe the reward under audit. A checker shares only its interpreter and its limits.
_REWARDS_OWN = ("convention", "options", "parameters", "weights", "score_key", "ray")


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
    given = {key: value for key, value in calling.items() if role == "reward" or key not in _REWARDS_OWN}
    masking.remember_settings(calling.get("options"))
    members = naming.members(reward)
    weights = checked_weights(given.get("weights"))
    if not any(map(is_served, members)) or (len(members) == 1 and not weights):
        with _open(members, role, {**given, "weights": weights}) as scorer:
            yield scorer
        return

    from rewardaudit.rewards.mixed import MixedScorer

    with ExitStack() as stack:
        parts: dict[str, Scorer] = {}
        for member in members:
            # Options are for the Python parts, if there are any. A served part has its TOML file for them.
            takes_options = not is_served(member) or all(map(is_served, members))
            own = {**given, "weights": None, "options": given.get("options") if takes_options else None}
            part = stack.enter_context(_open([member], role, own))
            name = part.source.name if is_served(member) else naming.short_name(member)
            parts[f"{name}_{len(parts) + 1}" if name in parts else name] = part
        yield MixedScorer(parts, weights)


def _open(
    members: list[Any], role: Literal["reward", "checker"], calling: Any
) -> AbstractContextManager[Scorer]:
    if is_served(members[0]):
        return open_served(members[0], role=role, **calling)
    return closing(LocalScorer(members, role, calling))
