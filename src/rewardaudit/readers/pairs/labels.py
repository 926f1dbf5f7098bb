"""What the labels of an A/B file mean. Where the values don't say, the user is asked."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from rewardaudit.core.errors import InputError
from rewardaudit.core.words import listed
from rewardaudit.inference.column_names import plain
from rewardaudit.inference.label_words import FILLER, NOT_GIVEN, SIDE_WORDS, TIE_WORDS
from rewardaudit.readers.columns import is_blank, unpacked

MEANINGS = ("a", "b", "tie", "skip")
NUMBER = re.compile(r"[+-]?[0-9]{1,6}([.,][0-9]+)?(e[+-]?[0-9]{1,2})?")
COMPARISON = re.compile(r"\W*([ab]) *(>+|<+|=+) *(?!\1)[ab]\W*")
SHOWN_VALUES = 8


def label_key(value: Any) -> str:
    """A label without its spelling: 1, 1.0 and "1" are one."""
    text = unicodedata.normalize("NFKC", str(value)).strip().casefold().rstrip(".!").replace("−", "-")
    return f"{float(text.replace(',', '.')) + 0:g}" if NUMBER.fullmatch(text) else text


class LabelMeanings:
    """The meanings found so far. `sides` are the two answers' columns, and `given` the user's word."""

    def __init__(self, sides: tuple[str, str], given: Mapping[Any, str] | None, file: Path | None) -> None:
        self.sides, self.file = sides, file
        self.given = {label_key(value): self._side(meaning) for value, meaning in (given or {}).items()}
        self.meanings: dict[str, str] = {}
        self._by_text: dict[str, str] = {}

    def learn(self, votes: Iterable[Any]) -> None:
        """Settles these values together with the earlier ones, as a 0 changes what 1 and 2 can mean."""
        texts = set(map(str, votes)) - self._by_text.keys()
        keys = sorted(self.meanings.keys() | set(map(label_key, texts)))
        meanings = {key: self.given.get(key) or self._worded(key) for key in keys}
        if not self.given:
            meanings |= self._numbered([key for key in keys if meanings[key] is None])
        if unknown := [key for key in keys if meanings[key] is None]:
            raise self._question(unknown)
        self.meanings = {key: str(meaning) for key, meaning in meanings.items()}
        self._by_text |= {text: self.meanings[label_key(text)] for text in texts}

    def decide(self, votes: list[Any]) -> str:
        """The meaning with the most votes. A dead heat is a tie, and no vote is "skip"."""
        if len(votes) == 1:
            return self._by_text[str(votes[0])]
        counts = Counter(self._by_text[str(vote)] for vote in votes)
        del counts["skip"]
        top = counts.most_common(2)
        if not top:
            return "skip"
        return "tie" if len(top) > 1 and top[0][1] == top[1][1] else top[0][0]

    def meaning_of(self, label: Any) -> str | None:
        """Also for a label that the file does not hold, if its words or the user say what it means."""
        key = label_key(label)
        if meaning := self.meanings.get(key) or self.given.get(key) or self._worded(key):
            return meaning
        return None if self.given else self._numbered(sorted({*self.meanings, key})).get(key)

    def with_opposites(self) -> dict[str, str]:
        """The meanings so far, and that of the number which only a swapped row may hold."""
        digits = {digit: self.meaning_of(digit) for digit in "012"}
        return {key: meaning for key, meaning in digits.items() if meaning} | self.given | self.meanings

    def note(self) -> str:
        a, b = self.sides
        said = {"a": f"{a} wins", "b": f"{b} wins", "tie": "a tie", "skip": "left out"}
        values = {side: [key for key in self.meanings if self.meanings[key] == side] for side in said}
        return "; ".join(f"{listed(keys, 'or')} = {said[side]}" for side, keys in values.items() if keys)

    def _side(self, meaning: str) -> str:
        side = plain(meaning) if plain(meaning) in MEANINGS else self._worded(label_key(meaning))
        if side is None:
            remedy = f"A label means {listed(MEANINGS, 'or')}, as in --labels 1=a,2=b,0=tie."
            raise InputError(f"--labels gives the meaning {meaning!r}", remedy)
        return side

    def _worded(self, key: str) -> str | None:
        for side, column in zip("ab", self.sides, strict=True):
            if plain(key) == plain(column).casefold() and not key.isdecimal():
                return side
        if key in NOT_GIVEN:
            return "skip"
        if compared := COMPARISON.fullmatch(key):
            first, other = compared[1], "ba"["ab".index(compared[1])]
            return {">": first, "<": other, "=": "tie"}[compared[2][0]]
        words = [word for word in plain(key).split("_") if word not in FILLER]
        if TIE_WORDS.intersection(words):
            return "tie"
        return SIDE_WORDS.get(words[0]) if len(words) == 1 else None

    def _numbered(self, keys: list[str]) -> dict[str, str]:
        """Digits are read only as the columns' own numbers, or as 1 and 2 for A and B."""
        endings = [re.sub(r".*?(\d*)$", r"\1", column) for column in self.sides]
        if all(endings) and "." not in "".join(self.sides):
            return dict(zip(endings, "ab", strict=True)) if set(keys) <= set(endings) else {}
        return {"1": "a", "2": "b"} if keys == ["1", "2"] else {}

    def _question(self, unknown: list[str]) -> InputError:
        shown = [key[:30] for key in unknown[:SHOWN_VALUES]]
        more = ["more"] if len(unknown) > SHOWN_VALUES else []
        cause = (
            f"can't tell which answer wins from the label{'s' * (len(unknown) > 1)} {listed(shown + more)}"
        )
        remedy = (
            f"Say what each value means with --labels {','.join(f'{key}=?' for key in shown)}, putting for "
            f"each ? one of a ({self.sides[0]} wins), b ({self.sides[1]} wins), tie and skip."
        )
        return InputError(cause, remedy, file=self.file)


def votes_in(cells: Iterable[Any]) -> list[Any]:
    """The filled labels of one row: a cell for each annotator, or a list in one cell."""
    votes: list[Any] = []
    for cell in cells:
        value = unpacked(cell)
        votes += value if isinstance(value, list | tuple) else [value]
    return [vote for vote in votes if not is_blank(vote)]
