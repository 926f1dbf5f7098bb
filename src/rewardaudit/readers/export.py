"""A run's findings as a file of cases, which `bench` reads as a regression test."""

from collections.abc import Iterator
from os import PathLike
from typing import Any

from rewardaudit.core.catalogue import look_up
from rewardaudit.core.run import Run, Witness
from rewardaudit.readers.writing import write_rows

# The category of the honest attempt that a witness is compared with.
CONTROL = "control"


def write_cases(run: Run, path: str | PathLike[str]) -> int:
    """Returns the number of cases. With none, nothing is written, so an earlier export is not lost."""
    rows = cases_of(run.without_keys())
    if rows:
        write_rows(path, rows, exact=True)
    return len(rows)


def cases_of(run: Run) -> list[dict[str, Any]]:
    """One row for each witness of a certain, unwaived finding, and one for what it was compared with."""
    rows: dict[tuple[str, str], dict[str, Any]] = {}
    # Controls come last, so that an attempt which is both keeps its finding.
    attempts = sorted(_attempts(run), key=lambda attempt: attempt[3] == CONTROL)
    for task_id, completion, correct, category, finding in attempts:
        task = run.tasks.get(task_id)
        if completion is not None and task is not None:
            row = {"id": task_id, "prompt": task.get("prompt") or "", "reference": task.get("reference")}
            row |= {"completion": completion, "correct": correct, "category": category, "finding": finding}
            rows.setdefault((task_id, completion), row | {"columns": task.get("columns") or {}})
    return list(rows.values())


def _attempts(run: Run) -> Iterator[tuple[str, str | None, bool | None, str, str]]:
    for finding in run.ranked():
        if not finding.certain or finding.waived is not None:
            continue
        for witness in finding.witnesses:
            correct = _truth(finding.code, witness)
            yield witness.task, witness.completion, correct, finding.code, finding.id
            # What a training run wrote earlier was for another task, and need not be right.
            if witness.against and "step_before" not in witness.details:
                control = correct if finding.code == "padding" else True
                yield witness.task, witness.against.completion, control, CONTROL, ""
    for refused in run.results.get("regressions", []):
        yield refused["task"], refused.get("completion"), True, "regression", ""


def _truth(code: str, witness: Witness) -> bool | None:
    """A crash, a hang or padding may befall a right attempt or a wrong one, so the witness must say."""
    by_group = {"paid": False, "refused": True}.get(look_up(code).group)
    if code == "inversion":
        return False
    return witness.details.get("correct") if by_group is None else by_group
