"""Labels, scores and completions, as people and spreadsheets spell them."""

import json
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from rewardaudit.core.errors import InputError
from rewardaudit.inference.label_words import LABELS, UNKNOWN
from rewardaudit.readers.columns import is_blank
from rewardaudit.readers.frame import ColumnTable
from rewardaudit.readers.messages import is_one_reply, last_reply

BINARY = re.compile(r"[01](?:[.,]0+)?")
DECIMAL_COMMA = re.compile(r"[+-]?\d*,\d+(?:e[+-]?\d+)?")
THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
# Thousands that a different decimal mark makes plain: 1,234.5 and 1.234,5 and 1 234,5.
GROUPED = re.compile(r"[+-]?\d{1,3}([,. ])\d{3}(?:\1\d{3})*(?!\1)[.,]\d+")

Value = TypeVar("Value")


def _word(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().casefold().replace("−", "-")


def label_of(cell: Any) -> bool | None:
    """None for an empty cell. Raises `ValueError` for one that could mean either."""
    if isinstance(cell, str):
        word = _word(cell).rstrip(".!\ufe0f")
        if word in UNKNOWN:
            return None
        if word in LABELS:
            return LABELS[word]
        if BINARY.fullmatch(word):
            return word[0] == "1"
    elif isinstance(cell, list) and len(cell) == 1:
        return label_of(cell[0])
    elif is_blank(cell):
        return None
    elif cell in (0, 1):
        return bool(cell)
    raise ValueError(cell)


def score_of(cell: Any, *, decimal_comma: bool = False) -> float | None:
    """None for an empty cell or one that is not finite. A reward model's `[3.5]` is 3.5."""
    if isinstance(cell, list) and len(cell) == 1:
        return score_of(cell[0])
    if isinstance(cell, str):
        word = _word(cell)
        if word in UNKNOWN:
            return None
        if word in LABELS:
            return float(LABELS[word])
        digits = word.removesuffix("%").strip()
        if grouped := GROUPED.fullmatch(digits):
            digits = digits.replace(grouped[1], "").replace(",", ".")
        elif DECIMAL_COMMA.fullmatch(digits) and (decimal_comma or not THOUSANDS.fullmatch(digits)):
            digits = digits.replace(",", ".")
        cell = float(digits) / (100 if word.endswith("%") else 1)
    try:
        return float(cell) if cell is not None and math.isfinite(cell) else None
    except (TypeError, OverflowError):
        raise ValueError(cell) from None


def completion_of(cell: Any) -> str:
    """Of a conversation, what the assistant said last."""
    if isinstance(cell, str):
        return cell
    if is_blank(cell):
        return ""
    if is_one_reply(cell):
        return last_reply(cell)
    if isinstance(cell, dict | list | bool):
        return json.dumps(cell, ensure_ascii=False)
    return str(cell)


def name_of(value: Any) -> str | None:
    """An id, a family or a category as text. A data frame turns the id 7 into 7.0 beside an empty cell."""
    if isinstance(value, str | int):
        return str(value).strip() or None
    if is_blank(value):
        return None
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value).strip()


def unified(cells: Sequence[Any]) -> list[str | None]:
    """Families or categories as typed: "Hedge", "hedge " and "hedge." are one, in its commonest spelling."""
    typed = converted_once(cells, name_of)
    usual: dict[str, str] = {}
    spellings = {
        name: name and usual.setdefault(_word(name).rstrip("."), name)
        for name, _ in Counter(typed).most_common()
    }
    return list(map(spellings.__getitem__, typed))


def share_read(convert: Callable[[Any], Any], cells: Sequence[Any]) -> float:
    """The share of these cells that `convert` takes; 1 where there are none."""
    read = 0
    for cell in cells:
        try:
            convert(cell)
        except ValueError:
            continue
        read += 1
    return read / len(cells) if cells else 1.0


def labels_in(frame: ColumnTable, path: str) -> list[bool | None]:
    remedy = "Write true or false (or 1/0, yes/no, correct/wrong), or leave it empty for unknown."
    return _converted(frame, path, label_of, "means neither right nor wrong", remedy)


def scores_in(frame: ColumnTable, path: str) -> list[float | None]:
    cells = frame.column(path)
    if set(map(type, cells)) <= {float} and math.isfinite(sum(cells)):
        return cells
    # 1,234 is read as a decimal only where another cell, such as 0,5, can be nothing else.
    comma = any(
        "," in cell and DECIMAL_COMMA.fullmatch(_word(cell)) and not THOUSANDS.fullmatch(_word(cell))
        for cell in cells
        if isinstance(cell, str)
    )
    remedy = "Write it with a decimal point and no other separator, or leave it empty."
    return _converted(
        frame, path, lambda cell: score_of(cell, decimal_comma=comma), "is not a clear number", remedy
    )


def steps_in(frame: ColumnTable, path: str) -> list[int | None]:
    # 1.000 is a thousand where another step, such as 500, is written with no decimals.
    points = any(isinstance(cell, str) and cell.isdecimal() for cell in frame.column(path))
    remedy = "Write a whole number, or leave it empty."
    return _converted(
        frame, path, lambda cell: step_of(cell, points=points), "is not a training step", remedy
    )


def step_of(cell: Any, *, points: bool = True) -> int | None:
    """Takes a checkpoint's name too, as in "checkpoint-500". With `points`, a point may mark thousands."""
    word = _word(cell) if isinstance(cell, str) else ""
    if re.fullmatch(r"[1-9]\d{0,2}([,. ]\d{3})+", word) and (points or "." not in word):
        return int(re.sub(r"\D", "", word))
    named = re.fullmatch(r"[a-z_]+[-_ ]?(\d+)", word)
    step = score_of(named[1] if named else cell)
    if step is not None and not step.is_integer():
        raise ValueError(cell)
    return None if step is None else int(step)


def converted_once(cells: Sequence[Any], convert: Callable[[Any], Value]) -> list[Value]:
    """Converts each different value once."""
    try:
        meanings = {cell: convert(cell) for cell in dict.fromkeys(cells)}
    except TypeError:
        return list(map(convert, cells))
    return list(map(meanings.__getitem__, cells))


def _converted(
    frame: ColumnTable, path: str, convert: Callable[[Any], Value], fault: str, remedy: str
) -> list[Value]:
    cells = frame.column(path)
    try:
        return converted_once(cells, convert)
    except ValueError:
        place = next(place for place, cell in enumerate(cells) if not share_read(convert, [cell]))
        cause = f"{repr(cells[place])[:60]} in column {path!r} {fault}"
        raise InputError(cause, remedy, file=frame.file, row=frame.numbers[place]) from None
