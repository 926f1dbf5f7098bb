"""Rewards behind a URL: reward servers, reward models and language-model judges."""

import re
from collections.abc import Mapping
from contextlib import AbstractContextManager, closing
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

if TYPE_CHECKING:
    from rewardaudit.rewards.served.scorer import ServedScorer

_URL_KEY = re.compile(r"^[ \t]*url[ \t]*=", re.MULTILINE)


class Serving(TypedDict, total=False):
    """How to call a reward at a URL. A `.toml` file with a `url` takes the same keys."""

    # The key of one of `protocols.PROTOCOLS`. Default: told from the URL's path.
    protocol: str
    # The prompt itself, or a path to it.
    judge_prompt: str | PathLike[str]
    # The judge's system message.
    judge_system: str
    # What the judge may answer: "yes=1,no=0", "1..10", or a mapping from label to score.
    verdict: str | Mapping[str, float]
    # Its one group is the verdict.
    verdict_pattern: str
    # The chat template of a reward model, with {prompt} and {completion}.
    template: str
    model: str
    key_env: str
    concurrency: int
    retries: int
    # Where a stopped run keeps its scores: a folder, or False for nowhere.
    cache: bool | str | PathLike[str]


def is_served(reward: object) -> bool:
    """Whether this names a URL, or a TOML file that holds one."""
    if not isinstance(reward, str | PathLike):
        return False
    name = str(reward)
    if name.lower().startswith(("http://", "https://")):
        return True
    try:
        # Not parsed, so that a file with a slip in it still gets a served reward's error message.
        return name.endswith(".toml") and bool(_URL_KEY.search(Path(name).read_text(encoding="utf-8-sig")))
    except (OSError, ValueError):
        return False


def open_served(
    reward: Any, *, role: Any = "reward", **calling: Any
) -> AbstractContextManager["ServedScorer"]:
    from rewardaudit.rewards.served.scorer import ServedScorer

    return closing(ServedScorer(str(reward), role, calling))
