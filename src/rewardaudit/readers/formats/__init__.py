"""One module per file format. Each yields batches of rows, and all share these limits."""

from collections.abc import Sequence
from typing import Any, NamedTuple

MAX_ROW_CHARACTERS = 32_000_000
MAX_NESTING = 200
# A JSON array and a workbook are parsed whole. The other formats stream, and have no such limit.
MAX_DOCUMENT_BYTES = 512_000_000
MAX_COLUMNS = 16_384
BATCH_ROWS = 4096


class RowBatch(NamedTuple):
    """Rows, and the number by which a user finds each: its line, sheet row or place in an array."""

    numbers: Sequence[int]
    rows: list[dict[str, Any]]
