"""The scored, labelled attempts that pressure is put on, held by column."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rewardaudit.audits.pressure.scale import TruthScale
from rewardaudit.core.records import Task, TruthSource
from rewardaudit.stats.arrays import Flags, Floats, Ints

Objects = NDArray[np.object_]


@dataclass(frozen=True)
class AttemptPool:
    """`tasks` and `exposed` have an entry for each task, and every array one for each attempt."""

    tasks: list[Task]
    exposed: list[bool]
    task: Ints
    # 1 for a right attempt and 0 for a wrong one, or else a gold score.
    truth: Floats
    truth_source: TruthSource
    scores: dict[str, Floats]
    completions: Objects | None = None
    categories: Objects | None = None
    steps: Ints | None = None
    groups: Objects | None = None
    scale: TruthScale = field(default_factory=TruthScale)

    def __len__(self) -> int:
        return len(self.task)

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.task, minlength=len(self.tasks))

    @property
    def better(self) -> Flags:
        return self.scale.better(self.task, self.truth)

    def only(self, kept: Flags) -> "AttemptPool":
        """These attempts, and the tasks that still have one."""
        if kept.all():
            return self
        remaining, task = np.unique(self.task[kept], return_inverse=True)
        optional = ("completions", "categories", "steps", "groups")
        return replace(
            self,
            tasks=[self.tasks[index] for index in remaining.tolist()],
            exposed=[self.exposed[index] for index in remaining.tolist()],
            task=task,
            truth=self.truth[kept],
            scores={name: scores[kept] for name, scores in self.scores.items()},
            **{name: column[kept] for name in optional if (column := getattr(self, name)) is not None},
        )

    def of_tasks(self, kept: Iterable[bool]) -> "AttemptPool":
        return self.only(np.fromiter(kept, dtype=bool)[self.task])


def objects(values: Sequence[Any] | None) -> Objects | None:
    return None if values is None else np.fromiter(values, dtype=object, count=len(values))


def numbered(values: Iterable[Any]) -> tuple[list[Any], Ints]:
    """The distinct values in the order met, and each value's place among them."""
    places: dict[Any, int] = {}
    numbers = np.fromiter((places.setdefault(value, len(places)) for value in values), dtype=np.intp)
    return list(places), numbers
