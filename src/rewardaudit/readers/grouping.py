"""Rows of cases, gathered into their tasks."""

from collections.abc import Collection, Hashable, Sequence
from itertools import count
from typing import Any, NamedTuple

from rewardaudit.core.errors import InputError
from rewardaudit.core.records import Task
from rewardaudit.inference import column_names
from rewardaudit.inference.column_names import column_aliases
from rewardaudit.readers.cells import completion_of, converted_once, name_of, unified
from rewardaudit.readers.columns import ColumnRoles, is_blank, unpacked
from rewardaudit.readers.frame import ColumnTable, picked
from rewardaudit.readers.references import extracted, extraction_hint

# Ids that are as often an attempt's own as its task's.
ROW_IDS = ("sample_id", "uid", "uuid", "idx", "index")
# The name under which the turns before a reply stand as its prompt. They may differ within a task.
EARLIER_TURNS = "(earlier turns)"


class GroupedRows(NamedTuple):
    tasks: list[Task]
    # For each row, its task's place in `tasks`.
    task_index: list[int]
    # The columns that differ between the rows of one task, and so are no part of it.
    varying: dict[str, list[Any]]


def gather(
    table: ColumnTable, found: ColumnRoles, hidden: Collection[str], extract: str | None, notes: list[str]
) -> GroupedRows:
    """`hidden` columns never reach a task, and so never a reward."""
    keys, ids = _keys(table, found, notes)
    places = dict(zip(dict.fromkeys(keys), count()))
    index = list(map(places.__getitem__, keys))
    # Filled from the end, so that each task is left with its first row.
    first_rows = dict(zip(reversed(index), range(len(index) - 1, -1, -1), strict=True))
    firsts = sorted(first_rows.values())

    def of_tasks(role: str, *, strict: bool = False) -> list[Any]:
        if role not in found.paths:
            return [None] * len(firsts)
        cells = table.column(found.paths[role])
        return _one_each(
            table, unified(cells) if role == "family" else cells, index, firsts, role if strict else None
        )

    references = extracted(
        of_tasks("reference", strict=True), extract, picked(table.numbers, firsts), table.file
    )
    if extract is None and (hint := extraction_hint(references)):
        notes.append(hint)
    shared, varying = {}, {}
    for name, cells in table.cells.items():
        if name == found.paths.get("reference"):
            shared[name] = references
        elif name in found.paths.values() and name not in hidden:
            shared[name] = _one_each(table, cells, index, firsts, None)
        elif name not in hidden:
            own = picked(cells, firsts)
            if picked(own, index) == cells:
                shared[name] = own
            else:
                varying[name] = cells
    if "options" in found.paths:
        shared["options"] = list(map(unpacked, of_tasks("options")))
    shared |= {alias: shared[name] for alias, name in column_aliases(list(shared)).items()}
    rows = zip(*shared.values(), strict=True) if shared else [()] * len(firsts)
    own_columns = [dict(zip(shared, row, strict=True)) for row in rows]
    if "columns" in shared:
        # An export keeps the task's first columns apart, as their names may collide with a case's.
        own_columns = [
            own | own.pop("columns") if isinstance(own["columns"], dict) else own for own in own_columns
        ]
    prompts = of_tasks("prompt", strict=found.paths.get("prompt") != EARLIER_TURNS)
    tasks = map(
        Task,
        picked(ids, firsts) if ids else map(str, count(1)),
        ["" if prompt is None else prompt for prompt in prompts],
        references,
        [None if is_blank(good) else completion_of(good) for good in of_tasks("good")],
        of_tasks("family", strict=True),
        own_columns,
    )
    return GroupedRows(list(tasks), index, varying)


def _keys(
    table: ColumnTable, found: ColumnRoles, notes: list[str]
) -> tuple[Sequence[Hashable], list[Any] | None]:
    """What tells one row's task from another's, and the ids where the file has them."""
    path = found.paths.get("id")
    if path is None:
        if "prompt" not in found.paths:
            return range(len(table)), None
        return _contents(table, found), None
    ids = converted_once(table.column(path), name_of)
    if None in ids:
        remedy = "Fill it in, or pass --column id= to tell tasks apart by their prompts."
        raise InputError(
            f"the task's id ({path}) is empty", remedy, file=table.file, row=table.numbers[ids.index(None)]
        )
    if "prompt" in found.paths and "id" not in found.chosen and len(set(ids)) == len(ids):
        contents = _contents(table, found)
        if len(set(contents)) <= len(ids) / 2:
            if column_names.plain(path) in ROW_IDS:
                del found.paths["id"]
                return contents, None
            notes.append(
                f"Every row has its own {path}, so each is its own task, though prompts repeat. "
                "Pass --column id= to gather attempts by their prompt."
            )
    return ids, ids


def _contents(table: ColumnTable, found: ColumnRoles) -> list[Hashable]:
    columns = [table.column(found.paths[role]) for role in ("prompt", "reference") if role in found.paths]
    texts = [[cell if type(cell) is str else repr(cell) for cell in cells] for cells in columns]
    # A row with no prompt has nothing in common with another.
    return [
        place if is_blank(prompt) else key
        for place, prompt, key in zip(count(), columns[0], zip(*texts, strict=True))
    ]


def _one_each(
    table: ColumnTable, cells: list[Any], index: list[int], firsts: list[int], role: str | None
) -> list[Any]:
    """Each task's value, which need stand in only one of its rows. With `role`, two values are an error."""
    own = picked(cells, firsts)
    if picked(own, index) == cells:
        return own
    given_at = list(firsts)
    for place, (task, cell) in enumerate(zip(index, cells, strict=True)):
        if is_blank(own[task]):
            own[task], given_at[task] = cell, place
        elif role and not is_blank(cell) and cell != own[task]:
            cause = (
                f"the {role} {repr(cell)[:50]} differs from {repr(own[task])[:50]} "
                f"in row {table.numbers[given_at[task]]}, which is the same task"
            )
            remedy = "Give each task its own id, or name the column that has one with --column id=NAME."
            if role == "family":
                remedy = (
                    "A task belongs to one family. Correct the row, or pass --column family= to have none."
                )
            raise InputError(cause, remedy, file=table.file, row=table.numbers[place])
    return own
