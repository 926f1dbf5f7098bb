"""A table held by column, which is how millions of attempts fit in memory and convert quickly."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import Any

from rewardaudit.core.errors import InputError
from rewardaudit.inference.column_names import plain
from rewardaudit.readers.columns import SAMPLE_ROWS, is_blank, path_within, value_at
from rewardaudit.readers.formats import RowBatch

# Each column costs a slot in every row, so rows that each bring a new key must be stopped.
MAX_FRAME_COLUMNS = 2000


@dataclass
class ColumnTable:
    file: Path | None
    numbers: list[int] = field(default_factory=list)
    cells: dict[str, list[Any]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.numbers)

    def column(self, path: str) -> list[Any]:
        if path in self.cells:
            return self.cells[path]
        top = self.top(path)
        return [value_at({top: cell}, path) for cell in self.cells[top]]

    def top(self, path: str) -> str:
        """The column that a path leads into."""
        if path in self.cells:
            return path
        return next(name for name in self.cells if path_within(name, path) is not None)

    def sample(self) -> list[dict[str, Any]]:
        """Rows from all through the table, among them one for each column that is ever filled."""
        places = set(range(0, len(self), -(-len(self) // (SAMPLE_ROWS // 2))))
        for cells in self.cells.values():
            places.add(next((place for place, cell in enumerate(cells) if not is_blank(cell)), 0))
        return [{name: cells[place] for name, cells in self.cells.items()} for place in sorted(places)]

    def only(self, places: Sequence[int]) -> "ColumnTable":
        cells = {name: picked(column, places) for name, column in self.cells.items()}
        return ColumnTable(self.file, picked(self.numbers, places), cells)


def picked(values: Sequence[Any], places: Iterable[int]) -> list[Any]:
    return list(map(values.__getitem__, places))


def column_table(batches: Iterable[RowBatch], file: Path | None) -> ColumnTable:
    frame = ColumnTable(file)
    for numbers, rows in batches:
        columns = _columns(rows, frame.cells.keys())
        if columns is None:
            names = dict.fromkeys(chain(frame.cells, *rows))
            if len(names) > MAX_FRAME_COLUMNS:
                cause = f"has more than the limit of {MAX_FRAME_COLUMNS:,} columns for cases"
                raise InputError(cause, "Give every row the same keys.", file=file)
            frame.cells |= {name: [None] * len(frame) for name in names if name not in frame.cells}
            columns = [[row.get(name) for row in rows] for name in names]
        for column, more in zip(frame.cells.values(), columns, strict=True):
            column += more
        frame.numbers += numbers
    frame.cells = _respelled_merged(frame.cells)
    return frame


def _columns(rows: list[dict[str, Any]], names: Collection[str]) -> list[list[Any]] | None:
    """The quick way, for rows that all have exactly these names."""
    if set(map(len, rows)) == {len(names)}:
        with suppress(KeyError):
            return [list(map(itemgetter(name), rows)) for name in names]
    return None


def _respelled_merged(cells: dict[str, list[Any]]) -> dict[str, list[Any]]:
    """Joins "Correct" in some rows with "correct" in the others, unless a row has both."""
    merged: dict[str, list[Any]] = {}
    first: dict[str, str] = {}
    for name, column in cells.items():
        twin = merged.get(first.setdefault(plain(name), str(name)))
        if twin is not None and all(a is None or b is None for a, b in zip(twin, column, strict=True)):
            twin[:] = [b if a is None else a for a, b in zip(twin, column, strict=True)]
        else:
            merged[str(name)] = column
    return merged
