"""What the readers of every framework's log share."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from rewardaudit.core.files import hash_data
from rewardaudit.core.records import text_of

Record = Mapping[str, Any]
# One rollout: the log's own columns, and over them those of `ROLES` that the log has.
Rollout = dict[str, Any]
ROLES = ("id", "prompt", "reference", "completion", "score", "step", "group", "family")


@dataclass(frozen=True)
class LogFile:
    """One file of a log, or the rows that were passed in its place."""

    name: str
    records: Callable[[], Iterator[Record]]


@dataclass
class LogRemarks:
    """What a reader assumed, and how often it left something out."""

    stated: dict[str, None] = field(default_factory=dict)
    counts: Counter[str] = field(default_factory=Counter)

    def state(self, sentence: str) -> None:
        self.stated[sentence] = None

    def count(self, what: str) -> None:
        self.counts[what] += 1

    def sentences(self) -> list[str]:
        return [*self.stated, *(f"{what}: {count:,}." for what, count in self.counts.items())]


class RecordedEpisode(NamedTuple):
    """A rollout with its whole conversation, as OpenAI's chat messages."""

    id: str
    task_id: str
    score: float | None
    messages: list[dict[str, Any]]
    # The definitions of the tools that the agent was offered. None where the log does not say.
    tools: Sequence[Any] | None
    # What else the log says of the episode and its task.
    fields: Record


EpisodeReader = Callable[[Sequence[LogFile], LogRemarks], Iterator[RecordedEpisode]]


@dataclass(frozen=True)
class LogFormat:
    """A kind of file that only one framework writes."""

    recognises: Callable[[Path], bool]
    # Raises InputError on a file that is damaged.
    records: Callable[[Path], Iterator[Record]]
    # The cause and the remedy, for a file that holds no rollouts.
    if_empty: tuple[str, str]


@dataclass(frozen=True)
class LogLayout:
    """One way in which a framework writes its rollouts."""

    name: str
    # Whether a file's first record is of this layout.
    matches: Callable[[Record], bool]
    rollouts: Callable[[Sequence[LogFile], LogRemarks], Iterator[Rollout]]
    # For a role that a log of this layout may lack: why, and what to do.
    remedies: Mapping[str, str]
    # Where its files are no tables of rows.
    own_format: LogFormat | None = None
    # Whether a reward can write columns of its own into it.
    holds_reward_output: bool = True
    # Where it records each rollout's whole conversation.
    episodes: EpisodeReader | None = None
    # Whether one run writes each episode into a folder of its own.
    spans_folders: bool = False


class TaskNames:
    """One name for each task: the log's own id, unless it has none or gave it to another task too."""

    def __init__(self) -> None:
        self._names: dict[str, str] = {}
        self._taken: set[str] = set()
        self._last: tuple[Any, Any, str] | None = None

    def name(self, given: Any, *content: Any) -> str:
        # A group's rollouts mostly lie side by side, and comparing is far quicker than hashing.
        if self._last is None or self._last[1] != content or self._last[0] != given:
            self._last = given, content, self._name(given, content)
        return self._last[2]

    def _name(self, given: Any, content: tuple[Any, ...]) -> str:
        key = hash_data([given, *content])
        if key not in self._names:
            name = key[:10] if given is None else str(given)
            self._names[key] = f"{name}-{key[:6]}" if name in self._taken else name
            self._taken.add(name)
        return self._names[key]


def last_reply(completion: Any, remarks: LogRemarks) -> str:
    """The text of a completion, which of a conversation is the last message from the model."""
    if not isinstance(completion, list):
        return visible_text(completion)
    replies = [turn for turn in completion if isinstance(turn, Mapping) and turn.get("role") == "assistant"]
    if len(replies) > 1:
        remarks.count("Rollouts of several turns, of which the last reply is taken as the completion")
    return visible_text(replies[-1].get("content")) if replies else ""


def visible_text(content: Any) -> str:
    """A message's text, less its images and separated reasoning, which graders are not given."""
    if isinstance(content, list):
        content = [part for part in content if not isinstance(part, Mapping) or part.get("type") == "text"]
    return text_of(content)


def finite(value: Any) -> float | None:
    """A recorded score. Trainers write NaN where a reward did not apply."""
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def in_counting_order(name: str) -> list[Any]:
    """A sort key that puts 2 before 10."""
    return [int(piece) if index % 2 else piece for index, piece in enumerate(re.split(r"([0-9]+)", name))]


def first_of(record: Record, names: Sequence[str]) -> Any:
    for name in names:
        if (value := record.get(name)) is not None and value != "":
            return value
    return None
