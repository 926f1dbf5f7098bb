"""One table of pairs, read a batch at a time and as often as needed."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from rewardaudit.core.errors import InputError
from rewardaudit.readers.columns import is_blank, value_at, values_at
from rewardaudit.readers.formats import Batch
from rewardaudit.readers.pairs.conversations import (
    TRANSCRIPT,
    as_chat,
    decoded,
    is_conversation,
    split_prompt,
    words_of,
)
from rewardaudit.readers.pairs.labels import Labels, label_key, votes_in
from rewardaudit.readers.pairs.layout import find_layout
from rewardaudit.readers.pairs.records import Pair, PairBatch
from rewardaudit.readers.rows import Data, path_of, read_batches

# A row of N chosen and M rejected answers is N x M pairs.
MAX_PAIRS_A_ROW = 10_000
ON = ("1", "true")


class PairFile:
    """`left_out` and `rows` count the last reading, and are whole once it has ended."""

    def __init__(
        self, source: Data, columns: Mapping[str, str] | None = None, labels: Mapping[Any, str] | None = None
    ) -> None:
        self.source = list(source) if isinstance(source, Iterator) else source
        self.path = path_of(source)
        self.name = Path(self.path.name.removesuffix(".gz")).stem if self.path else "data"
        self._notes: list[str] = []
        # The batch that shows the layout is kept for the first reading: a workbook is slow to open.
        batches = read_batches(self.source, self._notes)
        head = next(batches)
        self._unread: Iterator[Batch] | None = chain([head], batches)
        self.layout = find_layout(head.rows, columns, self.path)
        self.labels = Labels((self.layout.first, self.layout.second[0]), labels, self.path)
        self.rows = 0
        self.left_out = Counter[str]()

    def notes(self) -> list[str]:
        notes = [*self._notes, self.layout.note]
        if not self.layout.prompt:
            notes.append("There is no prompt column, so the prompt is what both answers begin with.")
        if self.layout.labels:
            majority = len(self.layout.labels) > 1 and not self.layout.one_hot
            notes.append(f"Labels{', by majority' * majority}: {self.labels.note()}.")
        return notes

    def batches(self) -> Iterator[PairBatch]:
        unread, self._unread = self._unread, None
        self.rows, self.left_out = 0, Counter()
        for batch in unread or read_batches(self.source):
            self.rows += len(batch.rows)
            if pairs := self._pairs(batch):
                yield pairs

    def scores(self, batch: PairBatch) -> tuple[list[float], list[float]]:
        """The recorded scores of the chosen and the rejected answers. NaN stands for none."""
        assert self.layout.scores
        chosen, rejected = [], []
        cells = (values_at(batch.row, path) for path in self.layout.scores)
        places = (batch.number, batch.chosen_first, batch.chosen_place, batch.rejected_place)
        for first, second, number, in_order, chosen_place, rejected_place in zip(
            *cells, *places, strict=True
        ):
            chosen.append(self._score(first if in_order else second, chosen_place, number))
            rejected.append(self._score(second if in_order else first, rejected_place, number))
        return chosen, rejected

    def cells(self, rows: Sequence[dict[str, Any]], path: str) -> list[Any]:
        values = values_at(rows, path)
        return list(map(decoded, values)) if path in self.layout.packed else values

    def _pairs(self, batch: Batch) -> PairBatch | None:
        layout, (numbers, rows) = self.layout, batch
        prompts = self._prompts(rows)
        firsts, seconds = self.cells(rows, layout.first), self.cells(rows, layout.second[0])
        if len(layout.second) > 1:
            several = zip(*(self.cells(rows, path) for path in layout.second), strict=True)
            seconds = [[None if is_blank(cell) else cell for cell in cells] for cells in several]
        elif not layout.labels and _are_plain(prompts, firsts, seconds):
            zeros = [0] * len(rows)
            return PairBatch(
                prompts, firsts, seconds, prompts, rows, numbers, [True] * len(rows), zeros, zeros
            )

        pairs: list[Pair] = []
        winners = self._winners(rows) if layout.labels else ["a"] * len(rows)
        for winner, *cells in zip(winners, prompts, firsts, seconds, rows, numbers, strict=True):
            if winner in ("a", "b"):
                pairs += self._row_pairs(winner == "a", *cells)
            else:
                self.left_out["ties" if winner == "tie" else "unlabelled"] += 1
        return PairBatch._make(zip(*pairs, strict=True)) if pairs else None

    def _row_pairs(
        self, in_order: bool, prompt: Any, first: Any, second: Any, row: dict[str, Any], number: int
    ) -> list[Pair]:
        chosen, rejected = map(answers_in, (first, second) if in_order else (second, first))
        if len(chosen) * len(rejected) > MAX_PAIRS_A_ROW:
            cause = f"its lists of answers make more than the limit of {MAX_PAIRS_A_ROW:,} pairs a row"
            raise InputError(cause, "Give text, not token ids, or split the row.", file=self.path, row=number)
        pairs = []
        for chosen_place, better in chosen:
            for rejected_place, worse in rejected:
                given, *answers = split_prompt(prompt, better, worse)
                given = "" if given is None else as_chat(given)
                texts = words_of(given), words_of(answers[0]), words_of(answers[1])
                pairs.append(Pair(*texts, given, row, number, in_order, chosen_place, rejected_place))
        if not pairs:
            self.left_out["incomplete"] += 1
        return pairs

    def _prompts(self, rows: list[dict[str, Any]]) -> list[Any]:
        columns = [self.cells(rows, path) for path in self.layout.prompt]
        if len(columns) == 1:
            return ["" if prompt is None else prompt for prompt in columns[0]]
        joined = ["\n".join(filter(None, map(words_of, parts))) for parts in zip(*columns, strict=True)]
        return joined or [None] * len(rows)

    def _winners(self, rows: list[dict[str, Any]]) -> list[str]:
        cells = zip(*(values_at(rows, path) for path in self.layout.labels), strict=True)
        if self.layout.one_hot:
            votes = [
                [name for name, cell in zip(self.layout.labels, row, strict=True) if label_key(cell) in ON]
                for row in cells
            ]
        else:
            votes = list(map(votes_in, cells))
        self.labels.learn(chain.from_iterable(votes))
        return list(map(self.labels.decide, votes))

    def _score(self, cell: Any, place: int, number: int) -> float:
        if type(cell) is float:
            return cell
        if isinstance(several := decoded(cell), list):
            cell = value_at(several, str(place))
        try:
            return math.nan if is_blank(cell) else float(cell)
        except (TypeError, ValueError, OverflowError):
            cause = f"the score {str(cell)[:40]!r} is not a number"
            remedy = "Write it with a decimal point and no separators, or leave the cell empty."
            raise InputError(cause, remedy, file=self.path, row=number) from None


def answers_in(cell: Any) -> list[tuple[int, Any]]:
    """The answers in a cell, each with its place there. A list of messages is one answer."""
    if isinstance(cell, list | tuple) and not is_conversation(cell):
        return [(place, answer) for place, answer in enumerate(cell) if answer is not None]
    return [] if cell is None or cell != cell else [(0, cell)]


def _are_plain(prompts: list[Any], chosen: list[Any], rejected: list[Any]) -> bool:
    """Whether three columns are the pairs' texts as they stand."""
    return set(map(type, chain(prompts, chosen, rejected))) == {str} and not any(
        map(TRANSCRIPT.match, chosen)
    )


def open_pairs(
    data: Data, columns: Mapping[str, str] | None = None, labels: Mapping[Any, str] | None = None
) -> list[PairFile]:
    """One table, or a list of paths. Each file gets a name that no other has."""
    several = isinstance(data, list | tuple) and bool(data) and all(map(path_of, data))
    files = [PairFile(source, columns, labels) for source in (data if several else [data])]
    places = Counter(file.path.resolve() for file in files if file.path)
    if repeated := [path for path, count in places.items() if count > 1]:
        raise InputError("is given twice", "Name each file once.", file=repeated[0].name)
    uses = Counter(file.name for file in files)
    for file in files:
        if uses[file.name] > 1:
            file.name = str(file.path)
    return files
