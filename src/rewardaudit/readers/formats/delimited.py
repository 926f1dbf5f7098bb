"""CSV and TSV. Every cell is text, exactly as written."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from rewardaudit.core.errors import InputError
from rewardaudit.readers.formats import MAX_COLUMNS, MAX_ROW_CHARACTERS, RowBatch
from rewardaudit.readers.formats.grid import HEAD_ROWS, Line, grid_rows, header_place, usual_names
from rewardaudit.readers.formats.text import line_blocks
from rewardaudit.readers.growing import leave_out, may_be_growing

# The line with which a file tells Excel its separator.
DECLARED = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
QUOTED = re.compile(r' *"(?:[^"]++|"")*+"')


def read_delimited(path: Path, notes: list[str], *, separators: str) -> Iterator[RowBatch]:
    """`separators` are those to try, the likeliest first."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARACTERS))
    blocks = line_blocks(path)
    head = next(blocks, [])
    if head and (declared := DECLARED.fullmatch(head[0])) and declared[1] not in '"\r':
        separators, head[0] = declared[1], "\n"
    headers = {separator: _header(head, separator) for separator in separators}
    separator = max(separators, key=lambda each: (usual_names(headers[each]), len(headers[each]) > 1))
    # A header typed as "id, prompt, answer" shows that the spaces belong to the separator.
    spaced = len(headers[separator]) > 1 and all(name.startswith(" ") for name in headers[separator][1:])
    lines = chain(head, chain.from_iterable(blocks))
    if separator == "\t" and _quotes_are_text(path, len(headers[separator])):
        records: Iterator[Line] = enumerate((line.rstrip("\r\n").split("\t") for line in lines), 1)
    else:
        records = _records(path, lines, separator, spaced)
    yield from grid_rows(path, records, notes)


def _quotes_are_text(path: Path, width: int) -> bool:
    """Whether this is plain TSV, which has no quoting, and not CSV with tabs.

    It is if some cell has a quote where no CSV writer would leave one, and no quotes hold a tab or a
    line break, which would show as a line of another width.
    """
    stray = False
    for line in chain.from_iterable(line_blocks(path)):
        if '"' not in line:
            continue
        cells = line.rstrip("\r\n").split("\t")
        if len(cells) != width or width < 2:
            return False
        stray = stray or any('"' in cell and not QUOTED.fullmatch(cell) for cell in cells)
    return stray


def _header(head: list[str], separator: str) -> list[str]:
    records: list[list[str]] = []
    with suppress(csv.Error):
        for cells in islice(filter(any, csv.reader(head, delimiter=separator)), HEAD_ROWS):
            records.append(cells[:MAX_COLUMNS])
    return records[header_place(records)] if records else []


def _records(path: Path, lines: Iterable[str], separator: str, spaced: bool) -> Iterator[Line]:
    number = 0
    try:
        for number, cells in enumerate(
            csv.reader(lines, delimiter=separator, skipinitialspace=spaced, strict=True), 1
        ):
            yield number, cells
    except csv.Error as error:
        if may_be_growing() and "end of data" in str(error):
            leave_out(f"{path.name} from row {number + 1}")
            return
        cause = "has a double quote that is never closed, or text after a closing one"
        if "limit" in str(error):
            cause = (
                f"has a double quote that is not closed within the limit of {MAX_ROW_CHARACTERS:,} characters"
            )
        remedy = 'Put the whole value in double quotes, and write a quote inside it twice ("").'
        raise InputError(cause, remedy, file=path, row=number + 1) from None
