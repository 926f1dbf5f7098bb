"""The pairs of all the files as one numbered stream, and their families."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from rewardaudit.audits.pairs.tokens import Array
from rewardaudit.core.errors import InputError
from rewardaudit.readers.cells import name_of
from rewardaudit.readers.columns import values_at
from rewardaudit.readers.pairs import PairBatch, PairFile, PreferencePair

MAX_FAMILIES = 1000
BATCH_CHARACTERS = 4_000_000
NO_FAMILY = "(none)"
# The first pairs of each family stay in memory, so that showing examples seldom means reading again.
REMEMBERED_A_FAMILY = 200
REMEMBERED_CHARACTERS = 8_000_000


class NumberedBatch(NamedTuple):
    file: PairFile
    # The file's place among the files, and the batch's first pair among all pairs.
    place: int
    start: int
    batch: PairBatch


class PairSource:
    """With `keep`, a mask over the files' pairs, the stream holds only those."""

    def __init__(self, files: list[PairFile], keep: Array | None = None, by_file: bool = False) -> None:
        self.files, self.keep = files, keep
        # Whether a file with no family column is a family.
        self.by_file = by_file or len(files) > 1
        # 0 until the stream has been read to its end.
        self.size = 0 if keep is None else int(keep.sum())
        self.remembered: dict[int, PreferencePair] = {}
        self._remembered_of = Counter[int]()
        self._room = REMEMBERED_CHARACTERS

    def parts(self) -> Iterator[NumberedBatch]:
        read = given = 0
        for place, file in enumerate(self.files):
            for batch in file.batches():
                start, read = read, read + batch.size
                if self.keep is not None:
                    batch = batch.only(np.flatnonzero(self.keep[start:read]).tolist())
                for piece in _pieces(batch):
                    yield NumberedBatch(file, place, given, piece)
                    given += piece.size
        if self.size and given != self.size:
            raise InputError("the data changed while it was being read", "Run again once it is whole.")
        self.size = given

    def remember(self, part: NumberedBatch, family: Array) -> None:
        for code in np.flatnonzero(np.bincount(family)).tolist():
            wanted = REMEMBERED_A_FAMILY - self._remembered_of[code]
            if wanted and self._room > 0:
                for place in np.flatnonzero(family == code)[:wanted].tolist():
                    pair = self.remembered[part.start + place] = part.batch.pair(place)
                    self._room -= len(pair.prompt) + len(pair.chosen) + len(pair.rejected)
                    self._remembered_of[code] += 1

    def fetch(self, indices: Iterable[int]) -> dict[int, PreferencePair]:
        indices = list(indices)
        if missing := sorted(set(indices) - self.remembered.keys(), reverse=True):
            for part in self.parts():
                while missing and missing[-1] < part.start + part.batch.size:
                    index = missing.pop()
                    self.remembered[index] = part.batch.pair(index - part.start)
                if not missing:
                    break
        return {index: self.remembered[index] for index in indices}


def _pieces(batch: PairBatch) -> Iterator[PairBatch]:
    """Halves a batch of long texts, between two rows, until the arrays made from it are small."""
    if not batch.size:
        return
    sampled = (len(text) for texts in (batch.prompt, batch.chosen, batch.rejected) for text in texts[::16])
    middle = batch.number.index(batch.number[batch.size // 2])
    if not middle or 16 * sum(sampled) <= BATCH_CHARACTERS:
        yield batch
        return
    for half in (slice(middle), slice(middle, None)):
        yield from _pieces(PairBatch._make(column[half] for column in batch))


class FamilyNumbers:
    """Numbers the families in the order met. `names` stays empty where the data has none."""

    def __init__(self, source: PairSource) -> None:
        self._by_file = source.by_file
        self._names: list[str] = []
        self._codes: dict[str, int] = {}
        self._by_cell: dict[str, int] = {}

    @property
    def names(self) -> list[str]:
        return list(self._names)

    def of(self, part: NumberedBatch) -> Array:
        column = part.file.layout.family
        if column is None:
            code = self._code(part.file.name, part) if self._by_file else 0
            return np.full(part.batch.size, code, np.int16)
        cells = values_at(part.batch.row, column)
        if set(map(type, cells)) != {str}:
            cells = [name_of(cell) or "" for cell in cells]
        for cell in dict.fromkeys(cells):
            if cell not in self._by_cell:
                self._by_cell[cell] = self._code(name_of(cell) or NO_FAMILY, part)
        return np.fromiter(map(self._by_cell.__getitem__, cells), np.int16, len(cells))

    def _code(self, name: str, part: NumberedBatch) -> int:
        # As typed, "Hedge" and "hedge." are one family. Files are told apart by any difference.
        key = normalize("NFKC", name).casefold().rstrip(".") if part.file.layout.family else name
        if key in self._codes:
            return self._codes[key]
        if len(self._codes) == MAX_FAMILIES:
            cause = f"has more than the limit of {MAX_FAMILIES:,} families in {part.file.layout.family!r}"
            remedy = "Name a coarser one with --column family=NAME, or none with --column family=."
            raise InputError(cause, remedy, file=part.file.path)
        self._names.append(name)
        return self._codes.setdefault(key, len(self._codes))
