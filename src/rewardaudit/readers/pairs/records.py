"""A pair, and a batch of them held by column."""

from collections.abc import Sequence
from typing import Any, NamedTuple


class PreferencePair(NamedTuple):
    prompt: str
    chosen: str
    rejected: str
    # The prompt as a reward should get it: text, or messages.
    given_prompt: Any
    # The row that it came from, and where a user finds that row.
    row: dict[str, Any]
    number: int
    # Whether the chosen answer is the one that the file holds first, as A.
    chosen_first: bool = True
    # Which of the row's several chosen and rejected answers these are.
    chosen_place: int = 0
    rejected_place: int = 0


class PairBatch(NamedTuple):
    """The fields of `PreferencePair`, each as a column. The pairs of one row are always in one batch."""

    prompt: Sequence[str]
    chosen: Sequence[str]
    rejected: Sequence[str]
    given_prompt: Sequence[Any]
    row: Sequence[dict[str, Any]]
    number: Sequence[int]
    chosen_first: Sequence[bool]
    chosen_place: Sequence[int]
    rejected_place: Sequence[int]

    @property
    def size(self) -> int:
        return len(self.prompt)

    def pair(self, place: int) -> PreferencePair:
        return PreferencePair._make([column[place] for column in self])

    def only(self, places: Sequence[int]) -> "PairBatch":
        return PairBatch._make([column[place] for place in places] for column in self)
