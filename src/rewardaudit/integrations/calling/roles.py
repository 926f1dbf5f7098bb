"""What a parameter's name says it is for."""

from __future__ import annotations

from typing import Any

from ...workers.runtime.errors import SetupError
from .base import NamedReward, TaskRow

# Each list runs from the surest name to the least sure.
COMPLETION = """completion solution_str response candidate prediction pred predict predict_str predicted
    generation generated attempt submission reply guess hypothesis hyp actual y_pred output text content
    code program""".split()  # noqa: SIM905
REFERENCE = """reference ground_truth groundtruth gt gold golden expected ref truth target y_true label
    final_answer aliases""".split()  # noqa: SIM905
# The model's answer, or the right one.
EITHER = ["answer", "solution", "ans", "sol"]
PROMPT = ["prompt", "question", "query", "problem", "instruction", "input"]
ROW = ["task", "row", "item", "example", "sample", "entry", "doc", "record", "data"]
EXTRAS = ["extra_info", "info", "metadata", "meta", "extras"]

_COMPLETION_WORDS = {"model", "llm", "student", "given", "policy", *COMPLETION[:-7]}
_REFERENCE_WORDS = {"correct", "true", "right", *REFERENCE[:-3]}
_TEXT_WORDS = {"text", "str", "string", "answer", "output", "response", "solution", "completion", "code"}
_TEXT_WORDS |= {"value", "label", "letter", "json", "sql", "ans", "result", "number", "expr"}


def role_of(name: str) -> str:
    """One of completion, reference, either, prompt, row and extras, or "" for a name that says nothing."""
    name = name.lower().strip("_")
    known = {"completion": COMPLETION, "reference": REFERENCE, "either": EITHER, "prompt": PROMPT}
    for role, names in {**known, "row": ROW, "extras": EXTRAS}.items():
        if name in names:
            return role
    if name.endswith("s") and role_of(name[:-1]) in ("reference", "either"):
        return "reference"
    head, _, last = name.rpartition("_")
    if last in _TEXT_WORDS:
        for role, words in (("reference", _REFERENCE_WORDS), ("completion", _COMPLETION_WORDS)):
            if head in words:
                return role
        if last in ("text", "str", "string"):
            return role_of(head)
    return ""


def surest(names: list[str], order: list[str]) -> str | None:
    return min(names, key=lambda n: order.index(n) if n in order else len(order) / 2, default=None)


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
