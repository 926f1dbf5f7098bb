"""A grid of text cells, from a CSV file or a sheet, made into rows under its header."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

from rewardaudit.core.errors import InputError
from rewardaudit.core.words import counted
from rewardaudit.inference.column_names import USUAL_NAMES, plain
from rewardaudit.readers.formats import BATCH_ROWS, MAX_COLUMNS, RowBatch
from rewardaudit.readers.formats.jsontext import parse_json

HEAD_ROWS = 50
# Ends the name of a column whose cells are JSON, which is how a grid holds lists and exact text.
JSON_MARK = ":json"
RULE = re.compile(r"[-=_*]{3,}")
TOTAL = re.compile(r"(grand )?(totals?|sum|average|mean):?", re.IGNORECASE)
FIGURE = re.compile(r"[-+−]?[\d.,\s]+%?")

Line = tuple[int, list[str]]


def usual_names(cells: Sequence[str]) -> int:
    """How many different usual column names are among these cells."""
    return len({plain(cell.removesuffix(JSON_MARK)) for cell in cells if len(cell) < 60} & USUAL_NAMES)


def header_place(head: Sequence[Sequence[str]]) -> int:
    """Which of the first rows is the header: titles and "Exported by" lines may stand above it."""
    extents = [_extent(cells) for cells in head]
    counts = Counter(extent for extent in extents if extent)
    width = max(counts, key=lambda extent: (counts[extent], extent), default=0)
    wide = next(
        (
            place
            for place, cells in enumerate(head)
            if extents[place] >= width and 2 * sum(bool(cell.strip()) for cell in cells) > width
        ),
        0,
    )
    named = [usual_names(cells) for cells in head]
    # Above the first full row, usual names mark a header. Below it they may be data, so most cells must be.
    for place, cells in enumerate(head):
        if named[place] > 1 and (place <= wide or 2 * named[place] > len(list(filter(None, cells)))):
            return place
    if named[wide]:
        return wide
    return next((place for place in range(wide) if named[place] and extents[place] > 1), wide)


def _extent(cells: Sequence[str]) -> int:
    return next((place for place in range(len(cells), 0, -1) if cells[place - 1].strip()), 0)


def grid_rows(path: Path, lines: Iterable[Line], notes: list[str]) -> Iterator[RowBatch]:
    filled = (line for line in lines if "".join(line[1]).strip())
    head = list(islice(filled, HEAD_ROWS))
    if not head:
        return
    for number, cells in head:
        if len(cells) > MAX_COLUMNS:
            cause = f"has more than the limit of {MAX_COLUMNS:,} columns"
            raise InputError(cause, "Check that each row ends with a line break.", file=path, row=number)
    place = header_place([cells for _, cells in head])
    header_row, header = head[place]
    names = _names(path, header, header_row)
    if place:
        notes.append(
            f"The header of {path.name} is row {header_row}; {counted(place, 'row')} above it left out."
        )
    decoded = [name for name in names if name.endswith(JSON_MARK)]
    body = _without_footer(path, chain(head[place + 1 :], filled), notes)
    while some := list(islice(body, BATCH_ROWS)):
        numbers, rows = [], []
        for number, cells in some:
            if cells == header or (len(cells) > 1 and all(map(RULE.fullmatch, cells))):
                continue
            if len(cells) != len(names):
                cells = _fitted(path, cells, len(names), number)
            row: dict[str, Any] = dict(zip(names, cells, strict=True))
            row.pop("", None)
            for name in decoded:
                row[name.removesuffix(JSON_MARK)] = _decoded(path, name, row.pop(name), number)
            numbers.append(number)
            rows.append(row)
        yield RowBatch(numbers, rows)


def _without_footer(path: Path, lines: Iterator[Line], notes: list[str]) -> Iterator[Line]:
    last = next(lines, None)
    for line in lines:
        yield last or line
        last = line
    if last is None:
        return
    first, *rest = (cell.strip() for cell in last[1] if cell.strip())
    has_gaps = len(rest) + 1 < len(last[1])
    if (first == "```" and not rest) or (
        has_gaps and TOTAL.fullmatch(first) and all(map(FIGURE.fullmatch, rest))
    ):
        notes.append(f"Row {last[0]} of {path.name}, {first!r}, is taken as a footer and left out.")
    else:
        yield last


def _names(path: Path, header: list[str], row: int) -> list[str]:
    names = [cell.strip() for cell in header[: _extent(header)]]
    for name, count in Counter(names).items():
        if name and count > 1:
            raise InputError(f"has {count} columns named {name[:60]!r}", "Rename one.", file=path, row=row)
    return names


def _fitted(path: Path, cells: list[str], width: int, row: int) -> list[str]:
    if _extent(cells) > width:
        cause = f"has {_extent(cells)} cells, and the header names {width}"
        remedy = "Name every column, and put a value that holds the separator in double quotes."
        raise InputError(cause, remedy, file=path, row=row)
    return cells[:width] + [""] * (width - len(cells))


def _decoded(path: Path, name: str, cell: str, row: int) -> Any:
    try:
        return parse_json(cell) if cell.strip() else None
    except ValueError:
        cause = f"column {name!r} holds {cell[:40]!r}, which is not JSON"
        raise InputError(cause, "Put text in double quotes there.", file=path, row=row) from None
