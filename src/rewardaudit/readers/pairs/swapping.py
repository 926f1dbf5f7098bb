"""A row of an A/B file with its two sides exchanged, so that it states the same preference."""

import json
import re
from typing import Any

from rewardaudit.inference.column_names import plain
from rewardaudit.readers.columns import is_blank, unpacked
from rewardaudit.readers.pairs.files import PairFile
from rewardaudit.readers.pairs.labels import label_key

_MARKS = (("a", "b"), ("first", "second"), ("left", "right"), ("1", "2"), ("0", "1"))
_OPPOSITE = {"a": "b", "b": "a"}


class SideSwapper:
    """Make it once the file has been read, when all its labels are known."""

    def __init__(self, file: PairFile) -> None:
        self._file, layout = file, file.layout
        first, second = layout.first, layout.second[0]
        self._marks = next((marks for marks in _MARKS if _mirrored(first, marks) == second), None)
        self._couples = {first: second, second: first}
        if layout.scores:
            self._couples |= {layout.scores[0]: layout.scores[1], layout.scores[1]: layout.scores[0]}
        if layout.one_hot:
            self._couples |= {layout.labels[0]: layout.labels[1], layout.labels[1]: layout.labels[0]}
        self._label_columns = [] if layout.one_hot else layout.labels

    def is_possible(self) -> bool:
        """Not where a side is inside another column, or nothing shows how to spell the opposite label."""
        layout = self._file.layout
        if not layout.labels or not {*self._couples, *layout.labels} <= set(layout.columns):
            return False
        sided = [key for key, meaning in self._file.labels.meanings.items() if meaning in _OPPOSITE]
        return layout.one_hot or all(self._opposite(key) is not None for key in sided)

    def swapped(self, row: dict[str, Any]) -> dict[str, Any]:
        """Every column that has a twin for the other side, such as `model_a`, changes places with it."""
        layout = self._file.layout
        staying = {*layout.labels, *layout.prompt}
        result = {}
        for name in row:
            twin = self._couples.get(name)
            if twin is None and self._marks and name not in staying:
                twin = _mirrored(name, self._marks)
            if twin in layout.columns and twin not in row:
                result[twin] = row[name]
            else:
                result[name] = row.get(twin or name, row[name])
        for name in self._label_columns:
            if name in row:
                result[name] = self._swapped_votes(row[name])
        return result

    def _swapped_votes(self, cell: Any) -> Any:
        votes = unpacked(cell)
        if isinstance(votes, list | tuple):
            swapped = [self._swapped_votes(vote) for vote in votes]
            return json.dumps(swapped) if isinstance(cell, str) else swapped
        if is_blank(cell) or self._file.labels.meaning_of(cell) not in _OPPOSITE:
            return cell
        opposite = self._opposite(str(cell).strip())
        assert opposite is not None
        if isinstance(cell, bool):
            return opposite.lower() == "true"
        return opposite if isinstance(cell, str) else type(cell)(float(opposite))

    def _opposite(self, label: str) -> str | None:
        """The same words about the other side, as "b is clearly better". Failing that, any known label."""
        labels = self._file.labels
        wanted = _OPPOSITE[str(labels.meaning_of(label))]
        known = [*labels.meanings, *labels.given]
        negated = [f"{-float(label_key(label)):g}"] if re.fullmatch(r"-?\d+", label_key(label)) else []
        for candidate in (*(_mirrored(label, marks) for marks in _MARKS), *negated, *known):
            if labels.meaning_of(candidate) == wanted:
                return candidate
        return None


def _mirrored(text: str, marks: tuple[str, str]) -> str:
    """Exchanges two marks where they stand as words, or as digits at the end of one."""
    other = {marks[0]: marks[1], marks[1]: marks[0]}
    apart = r"\d." if marks[0].isdigit() else "A-Za-z"

    def exchanged(match: re.Match[str]) -> str:
        mark = other[plain(match[0])]
        if match[0].isupper():
            return mark.upper()
        return mark.capitalize() if match[0].istitle() else mark

    return re.sub(
        rf"(?<![{apart}])({marks[0]}|{marks[1]})(?![{apart}])", exchanged, text, flags=re.IGNORECASE
    )
