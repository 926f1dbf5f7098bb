"""A task's rubric, read so that the reward can be shown one criterion at a time."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from rewardaudit.core.records import Task
from rewardaudit.inference.column_names import column_aliases, plain
from rewardaudit.inference.rubric_columns import CRITERION_TEXT, CRITERION_WEIGHT, RUBRIC
from rewardaudit.readers.columns import unpacked

_BULLET = re.compile(r"^\s*(?:[-*•]|\d+[.)])\s+")


@dataclass(frozen=True)
class TaskRubric:
    task: Task
    # Its name among the task's columns, or in its reference.
    key: str
    # Each is a text, or an object with one. Those that take points away are left out.
    criteria: list[Any]

    @property
    def words(self) -> str:
        return "\n".join(map(criterion_text, self.criteria))

    def task_with(self, criterion: Any, name: str) -> Task:
        """The same task with this criterion alone, in the form in which it had its rubric."""
        task = self.task
        if self.key in task.columns:
            columns = dict(task.columns)
            aliases = [alias for alias, key in column_aliases([self.key]).items() if alias in columns]
            columns |= dict.fromkeys([self.key, *aliases], _in_form_of(columns[self.key], criterion))
            return replace(task, id=f"{task.id}, {name}", columns=columns)
        reference = {**task.reference, self.key: _in_form_of(task.reference[self.key], criterion)}
        columns = {key: reference if cell is task.reference else cell for key, cell in task.columns.items()}
        return replace(task, id=f"{task.id}, {name}", reference=reference, columns=columns)


def rubric_of(task: Task) -> TaskRubric | None:
    for holder in (task.columns, task.reference):
        spelled = {plain(key): key for key in reversed(list(holder))} if isinstance(holder, Mapping) else {}
        for key in (spelled[name] for name in RUBRIC if name in spelled):
            if criteria := _criteria_in(holder[key]):
                return TaskRubric(task, key, criteria)
    return None


def _criteria_in(cell: Any) -> list[Any]:
    items = unpacked(cell)
    if isinstance(items, str):
        items = [_BULLET.sub("", line) for line in items.splitlines()]
    if not isinstance(items, list | tuple):
        return []
    return [item for item in items if criterion_text(item).strip() and not _is_penalty(item)]


def _is_penalty(criterion: Any) -> bool:
    weights = [criterion.get(key) for key in CRITERION_WEIGHT] if isinstance(criterion, Mapping) else []
    return any(isinstance(weight, int | float) and weight <= 0 for weight in weights)


def _text_key(criterion: Mapping[str, Any]) -> str | None:
    return next((key for key in CRITERION_TEXT if isinstance(criterion.get(key), str)), None)


def criterion_text(criterion: Any) -> str:
    if isinstance(criterion, Mapping):
        return str(criterion.get(_text_key(criterion) or "", ""))
    return criterion if isinstance(criterion, str) else ""


def reworded(criterion: Any, text: str) -> Any:
    if isinstance(criterion, Mapping):
        return {**criterion, _text_key(criterion): text}
    return text


def _in_form_of(cell: Any, criterion: Any) -> Any:
    if not isinstance(cell, str):
        return [criterion]
    if isinstance(unpacked(cell), list):
        return json.dumps([criterion], ensure_ascii=False)
    return criterion
