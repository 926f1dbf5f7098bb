"""Opening a reward, whatever kind it is."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, Literal, Unpack

from rewardaudit.core.errors import InputError
from rewardaudit.integrations.configs import is_config, read_config
from rewardaudit.rewards.calling import Calling, Scorer
from rewardaudit.rewards.jobs import JobOptions, config_of
from rewardaudit.rewards.local import LocalScorer, checked_weights
from rewardaudit.rewards.model import is_model, open_model
from rewardaudit.rewards.served import is_served, open_served
from rewardaudit.workers import masking, naming
from rewardaudit.workers.naming import Reward

# These describe the reward under audit. A checker shares only its interpreter and its limits.
_REWARDS_OWN = (
    "convention",
    "options",
    "parameters",
    "weights",
    "score_key",
    "ray",
    *JobOptions.__annotations__,
)


@contextmanager
def open_reward(
    reward: Reward, *, role: Literal["reward", "checker"] = "reward", **calling: Unpack[Calling]
) -> Iterator[Scorer]:
    """Loads a reward, and ends every process that it started on the way out.

    `reward` is "file.py:name", "module:name", a URL, a model's id or folder, or a function. Several, in a
    list or with commas between them, are a weighted sum. A trainer's config, script or notebook stands for
    the rewards in it.
    """
    for key in calling.keys() - Calling.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {key!r}")
    given = {key: value for key, value in calling.items() if role == "reward" or key not in _REWARDS_OWN}
    masking.remember_settings(calling.get("options"))
    members = naming.members(reward)
    opening = _open_config if any(map(is_config, members)) else _open_sum
    with opening(members, role, given) as scorer:
        yield scorer


@contextmanager
def _open_config(members: list[Any], role: Literal["reward", "checker"], given: Any) -> Iterator[Scorer]:
    if len(members) > 1 or given.get("job_config"):
        raise InputError(
            "a config names all of a job's rewards", "Give it alone, or with --job-config beside them."
        )
    config = read_config(Path(members[0]).expanduser())
    if config.problem:
        raise InputError(*config.problem, file=members[0])
    with _open_sum(config.rewards, role, {**given, "job_config": config.path}) as scorer:
        # A replay reads the config again, since that may be what was repaired.
        scorer.source = scorer.source.model_copy(update={"name": members[0]})
        scorer.settings["reward"] = str(config.path)
        del scorer.settings["calling"]["job_config"]
        yield scorer


@contextmanager
def _open_sum(members: list[Any], role: Literal["reward", "checker"], given: Any) -> Iterator[Scorer]:
    weights = checked_weights(given.get("weights"))
    if not any(map(_stands_apart, members)) or (len(members) == 1 and not weights):
        with _open(members, role, {**given, "weights": weights}) as scorer:
            yield scorer
        return

    from rewardaudit.rewards.mixed import MixedScorer

    with ExitStack() as stack:
        parts: dict[str, Scorer] = {}
        for member in members:
            # Options are for the Python parts, if there are any. A served part has its TOML file for them.
            takes_options = not _stands_apart(member) or all(map(_stands_apart, members))
            own = {**given, "weights": None, "options": given.get("options") if takes_options else None}
            part = stack.enter_context(_open([member], role, own))
            name = part.source.name if _stands_apart(member) else naming.short_name(member)
            parts[f"{name}_{len(parts) + 1}" if name in parts else name] = part
        config = config_of(given)
        if not weights and config and config.rewards == members:
            weights = config.settings.get("weights") or []
        yield MixedScorer(parts, weights)


def _stands_apart(member: Any) -> bool:
    """Whether it has a scorer of its own. Python functions share one."""
    return is_served(member) or is_model(member)


def _open(
    members: list[Any], role: Literal["reward", "checker"], calling: Any
) -> AbstractContextManager[Scorer]:
    if is_served(members[0]):
        return open_served(members[0], role=role, **calling)
    if is_model(members[0]):
        return open_model(members[0], role, calling)
    return closing(LocalScorer(members, role, calling))
