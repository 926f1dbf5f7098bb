"""Excel workbooks. Cells become text, so that a sheet reads as its CSV export does."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.utils.escape import unescape

from rewardaudit.core.errors import InputError
from rewardaudit.readers.formats import MAX_DOCUMENT_BYTES, RowBatch
from rewardaudit.readers.formats.grid import HEAD_ROWS, Line, grid_rows, usual_names
from rewardaudit.readers.formats.text import open_bytes

# Number formats that only pad: 000, 0.00, 0%.
PADDED = re.compile(r"(0+)(?:\.(0+))?(%?)")


def read_workbook(path: Path, notes: list[str]) -> Iterator[RowBatch]:
    try:
        book = _open(path)
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        sheet = max(sheets, key=_promise)
        if len(sheets) > 1:
            notes.append(f"Of the {len(sheets)} sheets in {path.name}, {sheet.title!r} was read.")
        yield from grid_rows(path, _lines(sheet), notes)
    except (InputError, OSError):
        raise
    except Exception as error:
        # openpyxl lets through whatever its zip and XML parsers raise.
        cause = f"is not a readable .xlsx workbook ({error})"
        raise InputError(cause, "Save it again as .xlsx with no password, or as CSV.", file=path) from None


def _open(path: Path) -> Any:
    with open_bytes(path) as file:
        packed = io.BytesIO(file.read(MAX_DOCUMENT_BYTES + 1))
    if (
        packed.getbuffer().nbytes > MAX_DOCUMENT_BYTES
        or sum(member.file_size for member in zipfile.ZipFile(packed).infolist()) > MAX_DOCUMENT_BYTES
    ):
        cause = f"unpacks to over the limit of {MAX_DOCUMENT_BYTES // 10**6} MB for a workbook"
        raise InputError(cause, "Save it as CSV, which has no such limit.", file=path)
    with warnings.catch_warnings(action="ignore"):
        return openpyxl.load_workbook(packed, read_only=True, data_only=True)


def _promise(sheet: Any) -> tuple[int, bool]:
    """Ranks a sheet of data above a cover or an empty one. Among equals, the first wins."""
    head = [cells for _, cells in islice(_lines(sheet), HEAD_ROWS)]
    return min(2, max(map(usual_names, head), default=0)), any(map(any, head))


def _lines(sheet: Any) -> Iterator[Line]:
    # The size that a sheet declares is often wrong.
    sheet.reset_dimensions()
    for number, cells in enumerate(sheet.iter_rows(), 1):
        yield number, [_text(cell) for cell in cells]


def _text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        return str(unescape(value))
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return _number(value, cell.number_format)
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return str(value)


def _number(value: float, shown_as: str) -> str:
    """With the zeros that the cell's format shows, but never rounded as it may be on screen."""
    exact = Decimal(value if isinstance(value, int) else f"{value:.15g}")
    padded = PADDED.fullmatch(shown_as)
    digits, decimals, percent = padded.groups("") if padded else ("", "", "")
    whole, _, fraction = f"{abs(exact).scaleb(2 if percent else 0):f}".partition(".")
    fraction = fraction.rstrip("0").ljust(len(decimals), "0")
    return f"{'-' * (exact < 0)}{whole.zfill(len(digits))}{'.' * bool(fraction)}{fraction}{percent}"
