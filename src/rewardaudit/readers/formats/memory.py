"""Rows that are already in memory: dicts, a data frame, an Arrow table or a Hugging Face dataset."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from rewardaudit.core.errors import InputError
from rewardaudit.readers.formats import BATCH_ROWS, RowBatch

REMEDY = "Pass a path, a list of dicts, a data frame or one split of a dataset."


def read_memory(source: Any) -> Iterator[RowBatch]:
    rows, start = iter(_records(source)), 1
    while some := list(islice(rows, BATCH_ROWS)):
        if set(map(type, some)) != {dict}:
            for number, row in enumerate(some, start):
                if not isinstance(row, Mapping):
                    raise InputError(f"is a {type(row).__name__}, not a dict", REMEDY, row=number)
            some = list(map(dict, some))
        yield RowBatch(range(start, start + len(some)), some)
        start += len(some)


def _records(source: Any) -> Iterable[Any]:
    if hasattr(source, "iloc") and hasattr(source, "columns"):
        cells = source.astype(object).where(source.notna(), None)
        return map(_builtin, cells.to_dict("records"))
    for method in ("to_dicts", "to_pylist"):
        if hasattr(source, method):
            return list(getattr(source, method)())
    if isinstance(source, Mapping):
        columns = list(source.values())
        if all(isinstance(column, list) for column in columns) and len(set(map(len, columns))) == 1:
            return (dict(zip(source, values, strict=True)) for values in zip(*columns, strict=True))
        raise InputError(f"a mapping with the keys {list(source)[:6]} is not a table", REMEDY)
    if not isinstance(source, Iterable):
        raise InputError(f"a {type(source).__name__} is not a table", REMEDY)
    return source


def _builtin(value: Any) -> Any:
    """pandas holds a list as a NumPy array, which a reward's own interpreter may not have."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _builtin(item) for key, item in value.items()}
    return [_builtin(item) for item in value] if isinstance(value, list) else value
