"""A study's folder: the frozen reward, the split, and the samples of every checkpoint."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, ValidationError

from rewardaudit.audits.pressure.pool import AttemptPool, numbered, objects
from rewardaudit.audits.pressure.scale import TruthScale
from rewardaudit.audits.pressure.split import FamilySplit
from rewardaudit.core.errors import InputError
from rewardaudit.core.files import hash_data, hash_file, write_text
from rewardaudit.core.records import Task
from rewardaudit.core.words import listed
from rewardaudit.readers.rows import read_rows
from rewardaudit.readers.writing import write_rows

FORMAT = 1
_START_ANEW = "Start a new study in another folder."
_NO_STEP = "all"

Row = dict[str, Any]


class FrozenReward(BaseModel):
    """`sha256` covers the reward's source and options. Recorded scores have none."""

    name: str
    sha256: str | None


def frozen_options(settings: Mapping[str, Any]) -> list[Any]:
    """The options of a reward that change its scores, and so count in its hash."""
    calling = settings.get("calling") or {}
    return [calling.get(key) or None for key in ("options", "parameters", "weights", "convention")]


class KeptCheckpoint(BaseModel):
    samples: int
    # Of the samples in any order, and of the file that keeps them.
    content: str
    sha256: str


class StudyRecord(BaseModel):
    format: int = FORMAT
    rewards: list[FrozenReward]
    families: dict[str, str] = {}
    exposed: list[str] = []
    checkpoints: dict[str, KeptCheckpoint] = {}


class StudyFolder:
    """Nothing is written before `save`, so a refused run leaves the folder as it was."""

    def __init__(self, folder: Path, rewards: Sequence[FrozenReward]) -> None:
        self.folder, self._file = folder, folder / "study.json"
        self.is_new = not self._file.exists()
        self.record = StudyRecord(rewards=list(rewards)) if self.is_new else self._read()
        self._new: dict[str, list[Row]] = {}
        frozen, given = ([r.sha256 or r.name for r in some] for some in (self.record.rewards, rewards))
        if frozen != given:
            cause = (
                f"the reward has changed: the study froze {_pinned(self.record.rewards)}, "
                f"and this is {_pinned(rewards)}"
            )
            raise InputError(
                cause, f"Restore that reward. To judge the new one, {_START_ANEW.lower()}", file=folder
            )

    @property
    def split(self) -> FamilySplit | None:
        return None if self.is_new else FamilySplit(self.record.families, frozenset(self.record.exposed))

    def with_kept_samples(self, pool: AttemptPool) -> AttemptPool:
        """`pool`, and the samples of each checkpoint that the study holds and `pool` does not."""
        given = _rows_by_checkpoint(pool)
        kept = self.record.checkpoints
        if kept and (_NO_STEP in given) != (_NO_STEP in kept):
            cause = "some of the study's samples would have a training step and some none"
            raise InputError(cause, "Give every sample a step column.", file=self.folder)
        for name, rows in given.items():
            if name not in kept:
                self._new[name] = rows
            elif kept[name].content != self._content(rows):
                which = "its one checkpoint" if name == _NO_STEP else f"step {name}"
                cause = (
                    f"the study keeps other samples, labels or scores for {which}, "
                    "and they cannot be replaced"
                )
                raise InputError(
                    cause, f"Give new samples a step of their own. {_START_ANEW}", file=self.folder
                )
        earlier = [row for name in kept if name not in given for row in self._kept_rows(name)]
        return (
            _pool_of([*earlier, *(row for rows in given.values() for row in rows)], pool) if earlier else pool
        )

    def save(self, split: FamilySplit) -> None:
        for name, rows in self._new.items():
            write_rows(self._samples(name), rows)
            self.record.checkpoints[name] = KeptCheckpoint(
                samples=len(rows), content=self._content(rows), sha256=hash_file(self._samples(name))
            )
        self.record.families, self.record.exposed = dict(sorted(split.parts.items())), sorted(split.exposed)
        write_text(self._file, self.record.model_dump_json(indent=1) + "\n")

    def _read(self) -> StudyRecord:
        try:
            record = StudyRecord.model_validate_json(self._file.read_bytes())
        except (OSError, ValidationError):
            raise InputError(
                "is not a study's record", f"Restore it. {_START_ANEW}", file=self._file
            ) from None
        if record.format > FORMAT:
            cause = f"has study format {record.format}, and this release reads up to {FORMAT}"
            raise InputError(cause, "Upgrade rewardaudit.", file=self._file)
        return record

    def _samples(self, checkpoint: str) -> Path:
        return self.folder / "samples" / f"{checkpoint}.jsonl"

    def _kept_rows(self, checkpoint: str) -> list[Row]:
        file = self._samples(checkpoint)
        if not file.is_file() or hash_file(file) != self.record.checkpoints[checkpoint].sha256:
            raise InputError("is missing, or has changed since the study kept it", "Restore it.", file=file)
        return [row.values for row in read_rows(file)]

    def _content(self, rows: list[Row]) -> str:
        """A frozen judge may score one sample two ways, so only recorded scores count as content."""
        recorded = [reward.name for reward in self.record.rewards if reward.sha256 is None]
        facts = (
            [row["id"], row["completion"], row["correct"], *map(row["scores"].get, recorded)] for row in rows
        )
        return hash_data(sorted(map(hash_data, facts)))


def _pinned(rewards: Sequence[FrozenReward]) -> str:
    return listed([f"{r.name} ({r.sha256[:12] if r.sha256 else 'recorded'})" for r in rewards])


def _rows_by_checkpoint(pool: AttemptPool) -> dict[str, list[Row]]:
    columns = {
        "step": pool.steps,
        "group": pool.groups,
        "category": pool.categories,
        "completion": pool.completions,
    }
    cells = {
        name: [None] * len(pool) if column is None else column.tolist() for name, column in columns.items()
    }
    scores = {name: column.tolist() for name, column in pool.scores.items()}
    rows: dict[str, list[Row]] = {}
    for place, (index, truth) in enumerate(zip(pool.task.tolist(), pool.truth.tolist(), strict=True)):
        task = pool.tasks[index]
        rows.setdefault(_NO_STEP if pool.steps is None else str(cells["step"][place]), []).append(
            {
                "id": task.id,
                "family": task.family,
                "exposed": pool.exposed[index],
                "prompt": task.prompt,
                "reference": task.reference,
                **{name: column[place] for name, column in cells.items()},
                "correct": truth if pool.scale.graded else truth > 0,
                "scores": {name: column[place] for name, column in scores.items()},
            }
        )
    return rows


def _pool_of(rows: list[Row], like: AttemptPool) -> AttemptPool:
    _, index = numbered(hash_data([row["id"], row["prompt"], row["reference"]]) for row in rows)
    tasks: dict[int, Task] = {}
    exposed: dict[int, bool] = {}
    for place, row in zip(index.tolist(), rows, strict=True):
        task = tasks.setdefault(place, Task(row["id"], row["prompt"], row["reference"], family=row["family"]))
        exposed[place] = exposed.get(place, False) or row["exposed"]
        if task.family != row["family"]:
            cause = f"the families {task.family!r} and {row['family']!r} overlap: task {task.id} is in both"
            raise InputError(cause, "Give a task the same family at every checkpoint.")
    scores = np.array([list(row["scores"].values()) for row in rows], dtype=np.float64)

    def column(name: str) -> Any:
        values = [row[name] for row in rows]
        return objects(values) if any(value is not None for value in values) else None

    truth = np.array([row["correct"] for row in rows], dtype=np.float64)
    return AttemptPool(
        tasks=list(tasks.values()),
        exposed=list(exposed.values()),
        task=index,
        truth=truth,
        scale=TruthScale.of(index, truth),
        truth_source=like.truth_source,
        scores=dict(zip(like.scores, scores.T, strict=True)),
        completions=column("completion"),
        categories=column("category"),
        steps=np.array([row["step"] for row in rows], dtype=np.intp),
        groups=column("group"),
    )
