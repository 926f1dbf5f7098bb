"""Finding in a task's row the column that a parameter asks for."""

from __future__ import annotations

from typing import Any

from ...workers.runtime.errors import SetupError
from .base import NamedReward, TaskRow


def whole_row(task: TaskRow) -> dict[str, Any]:
    return {"id": task.id, "prompt": task.prompt, "reference": task.reference, **task.columns}


def column(task: TaskRow, path: str, missing: Any = None) -> Any:
    if path in task.columns:
        return task.columns[path]
    value: Any = task.columns
    for key in path.split("."):
        if not isinstance(value, dict) or key not in value:
            return missing
        value = value[key]
    return value


def has_column(task: TaskRow, path: str) -> bool:
    return column(task, path, ...) is not ...


def is_another_column(name: str, task: TaskRow) -> bool:
    """Whether the task has a column `name`, while its reference was read from a different one."""
    if name not in task.columns or task.columns[name] == task.reference:
        return False
    return any(value == task.reference for key, value in task.columns.items() if key != "reference")


def unmatched(subject: NamedReward, name: str, task: TaskRow) -> SetupError:
    columns = f"the columns are {', '.join(map(str, task.columns))}" if task.columns else "it has no others"
    return SetupError(
        f"{subject.name} needs {name!r}, which is not the completion, the reference, the prompt or a column "
        f"of the data ({columns}). Say what it is with --parameter {name}=reference (or completion, prompt, "
        f"or a column's name), or give it a value with --option {name}=VALUE."
    )
