"""A Hugging Face sequence classifier as a reward, named by its id or its folder."""

import os
import re
from contextlib import AbstractContextManager, closing
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from rewardaudit.rewards.model.scorer import ModelScorer

PREFIX = "hf:"
_HUB_ID = re.compile(r"(?P<id>(?P<owner>\w[\w.-]*)/\w[\w.-]*)(?:@(?P<revision>[\w./-]+))?")
_FILE_ENDINGS = (".py", ".toml", ".json", ".jsonl", ".yaml", ".yml", ".sh", ".txt", ".ipynb")


class ModelName(NamedTuple):
    # An absolute path, or an id on the Hub.
    location: str
    is_folder: bool
    revision: str | None = None

    @property
    def saved(self) -> str:
        """A name that means this model from any folder."""
        if self.is_folder:
            return self.location
        return f"{PREFIX}{self.location}@{self.revision}" if self.revision else f"{PREFIX}{self.location}"


def model_named(reward: object) -> ModelName | None:
    """The model that this names, if any.

    An id makes the user's interpreter contact the Hub, so what could be a mistyped path is never taken
    for one unless it has the prefix.
    """
    if not isinstance(reward, str | os.PathLike):
        return None
    text = os.fspath(reward)
    name = text.removeprefix(PREFIX)
    folder = Path(os.path.expanduser(name))
    if name and os.path.isfile(folder / "config.json"):
        return ModelName(os.path.abspath(folder), is_folder=True)
    match = _HUB_ID.fullmatch(name)
    if match is None:
        return None
    could_be_path = name.lower().endswith(_FILE_ENDINGS) or os.path.exists(match["owner"])
    if could_be_path and not text.startswith(PREFIX):
        return None
    return ModelName(match["id"], is_folder=False, revision=match["revision"])


def is_model(reward: object) -> bool:
    return model_named(reward) is not None


def open_model(reward: Any, role: Any, calling: Any) -> AbstractContextManager["ModelScorer"]:
    from rewardaudit.rewards.model.scorer import ModelScorer

    name = model_named(reward)
    assert name is not None
    return closing(ModelScorer(os.fspath(reward).removeprefix(PREFIX), name, role, calling))
