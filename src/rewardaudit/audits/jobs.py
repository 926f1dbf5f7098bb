"""Reading the tasks as the job would train on them."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any

from rewardaudit.core.errors import InputError
from rewardaudit.core.records import Task
from rewardaudit.integrations.job import TrainingJob
from rewardaudit.readers.logs import open_log
from rewardaudit.readers.rows import Data, data_source, read_table
from rewardaudit.readers.tasks import TaskSet, read_tasks
from rewardaudit.rewards import Scorer
from rewardaudit.stats.advantage import LARGEST_GROUP, Advantage, Trainer

# Takes what `read_tasks` takes.
TaskTableReader = Callable[..., TaskSet]


def trainer_of(job: TrainingJob, group_size: int | None, advantage: Advantage | None) -> Trainer:
    """How rollouts are compared: as the user said, or else as the job does."""
    usual = Trainer()
    if group_size is None:
        group_size = min(job.group_size or usual.group_size, LARGEST_GROUP)
    return Trainer(group_size, advantage or job.advantage or usual.advantage)


def read_job_tasks(
    scorer: Scorer,
    tasks: Data | None,
    *,
    columns: Mapping[str, str] | None = None,
    extract: str | None = None,
    reader: TaskTableReader = read_tasks,
) -> TaskSet:
    """As `read_tasks`, with the job's prompts. With no `tasks`, they are those that the reward brings."""
    named = dict(columns or {})
    if tasks is None:
        read = _own_tasks(scorer, named, extract, reader)
    else:
        read = _given_tasks(scorer, tasks, named, extract, reader)
    posed = list(map(scorer.job.posed, read.tasks))
    notes = list(read.notes)
    system = scorer.job.system_prompt
    if system and any(system not in task.prompt_text for task in posed):
        notes.append("Tasks that have a system message of their own keep it, in place of the job's.")
    return dataclasses.replace(read, tasks=posed, notes=notes)


def _own_tasks(
    scorer: Scorer, columns: dict[str, str], extract: str | None, reader: TaskTableReader
) -> TaskSet:
    rows = scorer.own_rows()
    if not rows:
        raise InputError(
            f"{scorer.source.name} brings no tasks of its own",
            "Give a file of tasks. Only a verifiers environment or an Inspect task can do without.",
        )
    read = reader(rows, columns=_known(rows[0], "prompt", "answer") | columns, extract=extract)
    source = read.source.model_copy(update={"name": f"the tasks of {scorer.source.name}"})
    return dataclasses.replace(read, source=source)


def _given_tasks(
    scorer: Scorer, tasks: Data, columns: dict[str, str], extract: str | None, reader: TaskTableReader
) -> TaskSet:
    job = scorer.job
    is_ready = isinstance(tasks, list | tuple) and bool(tasks) and isinstance(tasks[0], Task)
    if is_ready or not (scorer.prepares_rows or job.prompt_column) or open_log(tasks):
        return reader(tasks, columns=columns, extract=extract)
    notes: list[str] = []
    _, rows = read_table(tasks, notes)
    source = data_source(tasks, rows)
    # The user who says how to read the rows has prepared them.
    is_raw = not extract and not {"prompt", "reference"} & columns.keys()
    prepared = scorer.prepared_rows(rows) if is_raw else None
    if prepared:
        rows, known = prepared, _known(prepared[0], "prompt", job.reference_column)
    else:
        known = _known(rows[0], job.prompt_column, None)
    read = reader(rows, columns=known | columns, extract=extract)
    return dataclasses.replace(read, source=source, notes=[*notes, *read.notes])


def _known(row: Mapping[str, Any], prompt: str | None, reference: str | None) -> dict[str, str]:
    """The columns that the job names, where the data has them."""
    named = {"prompt": prompt, "reference": reference}
    return {role: name for role, name in named.items() if name and row.get(name) not in (None, "")}
