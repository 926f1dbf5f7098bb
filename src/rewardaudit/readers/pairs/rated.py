"""Rated candidates as pairs: of any two replies to one prompt, the better rated is the chosen one."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

from rewardaudit.core.errors import InputError
from rewardaudit.core.files import hash_data
from rewardaudit.inference import column_names, pair_columns
from rewardaudit.readers.cells import score_of, share_read
from rewardaudit.readers.columns import ColumnRoles, Rows, is_blank, unpacked, value_at
from rewardaudit.readers.formats import RowBatch
from rewardaudit.readers.messages import is_conversation
from rewardaudit.readers.pairs.layout import ROLES, find_prompt

RATED_ROLES = ("completion", "rating", "rank")
# So many candidates make about 10,000 pairs.
MOST_CANDIDATES = 142
PAIRS_A_BATCH = 2048


class RatedReply(NamedTuple):
    reply: Any
    rating: float
    # The row that holds it, and where a user finds that row.
    row: dict[str, Any]
    number: int


@dataclass(frozen=True)
class RatedLayout:
    """`replies` and `ratings` each name one column, of values or of lists, or one column for each side."""

    replies: list[str]
    ratings: list[str]
    # 1 is the best rank, so a lower one wins.
    is_rank: bool
    # Where a row holds one reply, the columns on which the rows of one prompt agree. Otherwise empty.
    joined_by: list[str]
    file: Path | None

    def columns(self) -> str:
        """In the form that `--column` takes."""
        role = "rank" if self.is_rank else "rating"
        return f"completion={','.join(self.replies)}, {role}={','.join(self.ratings)}"

    def pair_rows(self, batches: Iterable[RowBatch], left_out: Counter[str]) -> Iterator[RowBatch]:
        """Rows with `chosen` and `rejected` in place of the candidates, and all the other columns."""
        numbers: list[int] = []
        rows: list[dict[str, Any]] = []
        for candidates in self._by_prompt(batches, left_out):
            for one, other in combinations(candidates, 2):
                if one.rating == other.rating:
                    left_out["ties"] += 1
                    continue
                is_better = (one.rating < other.rating) == self.is_rank
                chosen, rejected = (one, other) if is_better else (other, one)
                numbers.append(one.number)
                rows.append(self._pair_row(chosen, rejected))
            if len(rows) >= PAIRS_A_BATCH:
                yield RowBatch(numbers, rows)
                numbers, rows = [], []
        if rows:
            yield RowBatch(numbers, rows)

    def blank_pairs(self, rows: Rows) -> Rows:
        """Rows with the columns that `pair_rows` gives, to tell their other roles from."""
        blanks = (RatedReply("", 0, row, 0) for row in rows)
        return [self._pair_row(blank, blank) for blank in blanks]

    def _pair_row(self, chosen: RatedReply, rejected: RatedReply) -> dict[str, Any]:
        # A column on which the two rows differ is a fact about one reply, and may give the label away.
        own = {path.partition(".")[0] for path in (*self.replies, *self.ratings)}
        shared = {
            name: value
            for name, value in chosen.row.items()
            if name not in own and (chosen.row is rejected.row or rejected.row.get(name) == value)
        }
        return shared | {"chosen": chosen.reply, "rejected": rejected.reply}

    def _by_prompt(self, batches: Iterable[RowBatch], left_out: Counter[str]) -> Iterator[list[RatedReply]]:
        """The rows of one prompt may lie anywhere in the file, so such a file is held in memory."""
        groups: dict[str, list[RatedReply]] = {}
        for batch in batches:
            for number, row in zip(batch.numbers, batch.rows, strict=True):
                candidates = self._candidates(row, number, left_out)
                if self.joined_by:
                    prompt = hash_data([value_at(row, path) for path in self.joined_by])
                    groups.setdefault(prompt, []).extend(candidates)
                else:
                    yield self._checked(candidates, left_out)
        for candidates in groups.values():
            yield self._checked(candidates, left_out)

    def _checked(self, candidates: list[RatedReply], left_out: Counter[str]) -> list[RatedReply]:
        if len(candidates) > MOST_CANDIDATES:
            cause = f"one prompt has more than the limit of {MOST_CANDIDATES} rated replies"
            remedy = "Keep a sample of them, or name the prompt's column with --column prompt=NAME."
            raise InputError(cause, remedy, file=self.file, row=candidates[0].number)
        left_out["unlabelled"] += len(candidates) == 1
        return candidates

    def _candidates(self, row: dict[str, Any], number: int, left_out: Counter[str]) -> list[RatedReply]:
        replies = [value_at(row, path) for path in self.replies]
        ratings = [value_at(row, path) for path in self.ratings]
        if len(replies) == 1 and not self.joined_by:
            replies, ratings = unpacked(replies[0]) or [], unpacked(ratings[0]) or []
        if not isinstance(replies, list) or not isinstance(ratings, list) or len(replies) != len(ratings):
            cause = f"{self.replies[0]!r} and {self.ratings[0]!r} are not lists of one length"
            raise InputError(cause, "Give each reply one rating.", file=self.file, row=number)
        candidates = []
        for reply, cell in zip(replies, ratings, strict=True):
            rating = self._rating(cell, number)
            if reply is None:
                left_out["incomplete"] += 1
            elif rating is None:
                left_out["unlabelled"] += 1
            else:
                candidates.append(RatedReply(reply, rating, row, number))
        return candidates

    def _rating(self, cell: Any, number: int) -> float | None:
        try:
            return score_of(cell)
        except ValueError:
            cause = f"the rating {str(cell)[:40]!r} is not a clear number"
            remedy = "Write it with a decimal point and no separators, or leave it empty."
            raise InputError(cause, remedy, file=self.file, row=number) from None


def find_rated(rows: Rows, chosen: Mapping[str, str] | None, file: Path | None) -> RatedLayout | None:
    found = ColumnRoles(rows, chosen, (*ROLES, *RATED_ROLES), file)
    if sides := _rated_sides(found):
        return RatedLayout(*sides, is_rank=False, joined_by=[], file=file)
    column = found.find("completion", pair_columns.CANDIDATES, bool)
    if column is None:
        return None
    cells = [unpacked(cell) for cell in found.values(column)]
    are_lists = all(isinstance(cell, list) and not is_conversation(cell) for cell in cells)
    prefixes = [""]
    if are_lists:
        prefixes = [f"{column.partition('.')[0]}.", ""]
    if are_lists and any(isinstance(item, dict) for cell in cells for item in cell):
        column = next(
            iter(found.matches([f"{column}.{name}" for name in pair_columns.CANDIDATE_TEXT])), column
        )

    rank = found.find("rank", ())
    names = [prefix + name for name in pair_columns.RATING for prefix in prefixes]
    rating = rank or found.find("rating", names, _are_ratings)
    if rating is None:
        return None
    is_rank = bool(rank) or column_names.plain(rating).rpartition(".")[2] in pair_columns.RANK
    joined_by = []
    if not are_lists:
        group = found.find("group", ())
        joined_by = [group] if group else find_prompt(found)
        if not joined_by:
            raise found.missing("prompt")
    return RatedLayout([column], [rating], is_rank, joined_by, file)


def _rated_sides(found: ColumnRoles) -> tuple[list[str], list[str]] | None:
    """A and B with a rating each, and no label."""
    for first, second in pair_columns.SIDES:
        replies = found.matches((first, second))
        if len(replies) < 2:
            continue
        for word in pair_columns.RATING:
            for pattern in ("{word}_{mark}", "{word}{mark}", "{mark}_{word}", "{side}_{word}"):
                names = [pattern.format(word=word, mark=side[-1], side=side) for side in (first, second)]
                if len(ratings := found.matches(names, _are_ratings)) == 2 and word not in pair_columns.RANK:
                    return replies, ratings
    return None


def _are_ratings(cells: list[Any]) -> bool:
    values = []
    for cell in map(unpacked, cells):
        values += cell if isinstance(cell, list) else [cell]
    values = [value for value in values if not is_blank(value)]
    return bool(values) and share_read(score_of, values) > 0.5
