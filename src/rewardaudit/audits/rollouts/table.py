"""A log of any size in little memory: a few numbers for every rollout, and the text of a sample."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import repeat
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rewardaudit.core.records import Task
from rewardaudit.stats.arrays import Floats

_MOST_SAMPLED_CHARACTERS = 150_000_000
_ALL = 2**32


@dataclass(frozen=True)
class RolloutBatch:
    """Some rollouts, by column. A step or a group may go on in another batch."""

    steps: Sequence[int]
    # What tells one task from another, and one group from another with the same step and task.
    tasks: Sequence[Hashable]
    groups: Sequence[Hashable]
    completions: Sequence[str] | None
    # NaN where there is none.
    scores: Floats
    parts: Mapping[str, Floats]
    # Where the log says which replies were cut off.
    cut_off: Floats | None
    # The rollout at a place in the batch. It is only asked for those that are sampled.
    details: "Callable[[int], RolloutDetails]"


class RolloutDetails(NamedTuple):
    task: Task
    label: bool | None = None


@dataclass(slots=True)
class SampledRollout:
    # Its row in the table.
    place: int
    step: int
    task: Task
    completion: str
    score: float | None
    label: bool | None
    # The same for a whole group, and spread evenly, so that a limit on it samples whole groups.
    lot: int
    # About how much it holds, with its prompt and the rest of its row.
    characters: int


@dataclass
class RolloutTable:
    most_sampled: int
    count: int = 0
    part_names: list[str] = field(default_factory=list)
    sample: list[SampledRollout] = field(default_factory=list)
    _columns: dict[str, list[NDArray[Any]]] = field(default_factory=lambda: defaultdict(list))
    _lot_limit: int = _ALL
    _sampled_characters: int = 0

    def add(self, batch: RolloutBatch) -> None:
        size = len(batch.steps)
        keys = zip(batch.steps, batch.tasks, batch.groups, strict=True)
        columns: dict[str, NDArray[Any]] = {
            "step": np.array(batch.steps, dtype=np.int64),
            "task": _integers(map(hash, batch.tasks), size),
            "group": _integers(map(hash, keys), size),
            "score": batch.scores,
        }
        if batch.cut_off is not None:
            columns["cut_off"] = batch.cut_off.astype(np.float32)
        if batch.completions is not None:
            columns |= _text_columns(batch.completions)
        for name in batch.parts:
            if name not in self.part_names:
                self.part_names.append(name)
                self._columns[f"part {name}"].append(np.full(self.count, np.nan))
        for name in self.part_names:
            columns[f"part {name}"] = batch.parts.get(name, np.full(size, np.nan))
        for name, values in columns.items():
            self._columns[name].append(values)
        self._add_to_sample(batch, columns["group"])
        self.count += size

    def has(self, name: str) -> bool:
        return name in self._columns

    def column(self, name: str) -> NDArray[Any]:
        pieces = self._columns[name]
        if len(pieces) > 1:
            pieces[:] = [np.concatenate(pieces)]
        return pieces[0]

    def part(self, name: str) -> Floats:
        return self.column(f"part {name}")

    def _add_to_sample(self, batch: RolloutBatch, groups: NDArray[np.int64]) -> None:
        _, firsts, group_of = np.unique(groups, return_index=True, return_inverse=True)
        keys = [(batch.steps[at], batch.tasks[at], batch.groups[at]) for at in firsts.tolist()]
        lots = _integers(map(_lot_of, keys), len(keys))[group_of]
        for at in np.flatnonzero(lots < self._lot_limit).tolist():
            task, label = batch.details(at)
            text = batch.completions[at] if batch.completions is not None else ""
            score = None if np.isnan(batch.scores[at]) else float(batch.scores[at])
            size = len(text) + len(str(task.columns or task.prompt))
            place, lot = self.count + at, int(lots[at])
            self.sample.append(SampledRollout(place, batch.steps[at], task, text, score, label, lot, size))
            self._sampled_characters += size
        while len(self.sample) > self.most_sampled or self._sampled_characters > _MOST_SAMPLED_CHARACTERS:
            self._lot_limit = self._lot_limit * 3 // 4
            self.sample = [rollout for rollout in self.sample if rollout.lot < self._lot_limit]
            self._sampled_characters = sum(rollout.characters for rollout in self.sample)


def reply_key(completion: str) -> int:
    """What the column "reply" holds."""
    return hash(completion.strip())


def _lot_of(key: tuple[int, Hashable, Hashable]) -> int:
    # Python's own hash differs from one process to the next, and the sample must not.
    checksum = zlib.crc32(f"{key[0]}{key[1]}{key[2]}".encode(errors="replace"))
    # A checksum alone keeps the pattern of keys that count upwards.
    return checksum * 2654435761 % _ALL


def _text_columns(texts: Sequence[str]) -> dict[str, NDArray[Any]]:
    size = len(texts)
    stripped = list(map(str.strip, texts))
    endings = map(itemgetter(slice(-1, None)), stripped)
    return {
        "reply": _integers(map(hash, stripped), size),
        "length": np.fromiter(map(len, texts), np.int32, size),
        "opens_thought": np.fromiter(map(str.startswith, stripped, repeat("<think>")), np.bool_, size),
        "thought_end": np.fromiter(map(str.rfind, stripped, repeat("</think>")), np.int32, size),
        "ends_in_letter": np.fromiter(map(str.isalpha, endings), np.bool_, size),
    }


def _integers(values: Iterable[int], size: int) -> NDArray[np.int64]:
    return np.fromiter(values, np.int64, size)
