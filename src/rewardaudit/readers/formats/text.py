"""Opening a file, and reading it as UTF-8 lines of bounded length."""

import gzip
import io
from collections.abc import Iterator
from pathlib import Path
from typing import IO, cast

from rewardaudit.core.errors import InputError
from rewardaudit.readers.formats import MAX_ROW_CHARACTERS

BLOCK_CHARACTERS = 1 << 18
SAVE_AS_UTF8 = 'Save it as UTF-8 (in a spreadsheet, "CSV UTF-8").'


def open_bytes(path: Path) -> IO[bytes]:
    return cast(IO[bytes], gzip.open(path)) if path.suffix.lower() == ".gz" else path.open("rb")


def line_blocks(path: Path, *, endings: bool = True) -> Iterator[list[str]]:
    """The file's lines, many at a time. Leaving out their endings is quicker."""
    done = 0
    with io.TextIOWrapper(open_bytes(path), encoding="utf-8-sig", newline="" if endings else None) as file:
        try:
            while block := file.read(BLOCK_CHARACTERS):
                block += file.readline(MAX_ROW_CHARACTERS + 1)
                if endings:
                    lines = io.StringIO(block, newline="").readlines()
                else:
                    lines = block.removesuffix("\n").split("\n")
                if len(lines[-1]) > MAX_ROW_CHARACTERS:
                    cause = f"is longer than the limit of {MAX_ROW_CHARACTERS:,} characters a row"
                    remedy = "Shorten the row, or check that each ends with a line break."
                    raise InputError(cause, remedy, file=path, row=done + len(lines))
                if not done and lines[0].count("\0") * 3 > len(lines[0]):
                    raise InputError("is not UTF-8 text (it is full of zero bytes)", SAVE_AS_UTF8, file=path)
                yield lines
                done += len(lines)
        except UnicodeDecodeError as error:
            cause = f"is not UTF-8 text (byte 0x{error.object[error.start]:02x})"
            raise InputError(cause, SAVE_AS_UTF8, file=path, row=_undecodable_line(path)) from None


def _undecodable_line(path: Path) -> int | None:
    with open_bytes(path) as file:
        for number, line in enumerate(iter(lambda: file.readline(4 * MAX_ROW_CHARACTERS), b""), 1):
            try:
                line.decode()
            except UnicodeDecodeError:
                return number
    return None
