"""Parquet, a batch at a time."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow
import pyarrow.parquet

from rewardaudit.core.errors import InputError
from rewardaudit.readers.formats import BATCH_ROWS, RowBatch
from rewardaudit.readers.formats.text import open_bytes


def read_parquet(path: Path) -> Iterator[RowBatch]:
    start = 1
    with open_bytes(path) as file:
        try:
            for batch in pyarrow.parquet.ParquetFile(file).iter_batches(BATCH_ROWS):
                yield RowBatch(range(start, start + len(batch)), batch.to_pylist())
                start += len(batch)
        except (pyarrow.ArrowException, OSError, ValueError) as error:
            cause = f"is not a readable Parquet file ({str(error).strip().partition('.')[0]})"
            raise InputError(cause, "Write or download it again.", file=path) from None
