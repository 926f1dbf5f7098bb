"""Rows written in the format that a path's ending names. Text never becomes a formula."""

import csv
import gzip
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from rewardaudit.core.errors import InputError
from rewardaudit.core.files import replacing
from rewardaudit.readers.formats.grid import JSON_MARK
from rewardaudit.readers.rows import form_of

FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
SIGNED_NUMBER = re.compile(r"[+-]\d+(\.\d+)?([eE][+-]?\d+)?")
SURROGATE = re.compile("[\ud800-\udfff]")
# What XML cannot hold, and text that a reader would take for the escape of it.
NOT_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
XLSX_CELL_CHARACTERS = 32_767

Rows = Sequence[Mapping[str, Any]]


def write_rows(path: str | PathLike[str], rows: Iterable[Mapping[str, Any]], *, exact: bool = False) -> None:
    """In CSV and TSV, text that a spreadsheet would run as a formula gets an apostrophe before it.

    With `exact`, a column that holds such text, or anything but text, is written as JSON under `NAME:json`
    instead, as a column of lists or objects always is. That is as harmless, and reads back unchanged.
    The JSON forms stream. The others must see every row to know their columns.
    """
    path = Path(path)
    pieces = _pieces(path, form_of(path), rows, exact)
    with replacing(path) as draft, draft.open("wb") as file:
        if path.suffix.lower() == ".gz":
            with gzip.GzipFile("", "wb", 6, file, mtime=0) as packed:
                packed.writelines(pieces)
        else:
            file.writelines(pieces)


def _pieces(path: Path, form: str, rows: Iterable[Mapping[str, Any]], exact: bool) -> Iterator[bytes]:
    if form == "jsonl":
        yield from (f"{_json(row)}\n".encode() for row in rows)
    elif form == "json":
        yield b"["
        yield from (f"{',' * bool(place)}\n{_json(row)}".encode() for place, row in enumerate(rows))
        yield b"\n]\n"
    elif form == "parquet":
        yield _parquet(path, list(rows))
    elif form == "xlsx":
        yield _workbook(path, _grid(list(rows), exact))
    else:
        text = _delimited(_grid(list(rows), exact), "," if form == "csv" else "\t")
        yield text.encode(errors="backslashreplace")


def _json(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False, default=str)
    return SURROGATE.sub(lambda lone: f"\\u{ord(lone[0]):04x}", text)


def _runs(text: str) -> bool:
    return bool(FORMULA.match(text)) and not SIGNED_NUMBER.fullmatch(text)


def _survives(value: Any) -> bool:
    return isinstance(value, str) and not _runs(value) and not SURROGATE.search(value)


def _names(rows: Rows) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row))


def _grid(rows: Rows, exact: bool) -> list[Sequence[str]]:
    columns = []
    for name in _names(rows):
        values = [row.get(name) for row in rows]
        nested = any(isinstance(value, dict | list | tuple) for value in values)
        if nested or (exact and not all(map(_survives, values))):
            columns.append(
                [f"{name}{JSON_MARK}", *("" if value is None else _json(value) for value in values)]
            )
        else:
            columns.append([str(name), *("" if value is None else str(value) for value in values)])
    return list(zip(*columns, strict=True))


def _delimited(grid: list[Sequence[str]], separator: str) -> str:
    text = io.StringIO()
    # Quotes keep "a;=1+1" in one cell where a spreadsheet splits on semicolons too.
    writer = csv.writer(text, delimiter=separator, quoting=csv.QUOTE_ALL)
    writer.writerows(["'" + cell if _runs(cell) else cell for cell in cells] for cells in grid)
    return text.getvalue()


def _workbook(path: Path, grid: list[Sequence[str]]) -> bytes:
    import openpyxl

    book = openpyxl.Workbook()
    for number, cells in enumerate(grid, 1):
        for column, text in enumerate(cells, 1):
            text = NOT_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
            if len(text) > XLSX_CELL_CHARACTERS:
                cause = f"a value is longer than the {XLSX_CELL_CHARACTERS:,} characters that a cell holds"
                raise InputError(cause, "Write .jsonl instead.", file=path, row=number)
            book.active.cell(number, column, text).data_type = "s"
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def _parquet(path: Path, rows: Rows) -> bytes:
    import pyarrow
    import pyarrow.parquet

    content = io.BytesIO()
    try:
        table = pyarrow.table({name: [row.get(name) for row in rows] for name in _names(rows)})
        pyarrow.parquet.write_table(table, content)
    except (pyarrow.ArrowException, ValueError, OverflowError) as error:
        raise InputError(f"cannot hold these rows ({error})", "Write .jsonl instead.", file=path) from None
    return content.getvalue()
