"""Rows that hold only some of their pairs, in the shape that they came in."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import groupby
from typing import Any

from rewardaudit.core.errors import InputError
from rewardaudit.readers.messages import is_conversation
from rewardaudit.readers.pairs.conversations import decoded
from rewardaudit.readers.pairs.files import PairFile
from rewardaudit.readers.pairs.records import PairBatch
from rewardaudit.readers.rows import form_of


def kept_rows(file: PairFile, batch: PairBatch, keep: Collection[int]) -> Iterator[dict[str, Any]]:
    """The rows of the pairs at these places of the batch. A row that loses no pair is unchanged."""
    keep = set(keep)
    for number, group in groupby(range(batch.size), batch.number.__getitem__):
        places = list(group)
        row, kept = batch.row[places[0]], [place for place in places if place in keep]
        if len(kept) == len(places):
            yield row
            continue
        # Several chosen answers can keep different rejected ones, which takes a row for each.
        rejected_by_chosen = defaultdict(list)
        for place in kept:
            rejected_by_chosen[batch.chosen_place[place]].append(batch.rejected_place[place])
        for chosen, rejected in rejected_by_chosen.items():
            sides = ([chosen], rejected) if batch.chosen_first[places[0]] else (rejected, [chosen])
            yield _pruned(file, row, number, *sides)


def _pruned(
    file: PairFile, row: dict[str, Any], number: int, firsts: list[int], seconds: list[int]
) -> dict[str, Any]:
    layout, row = file.layout, dict(row)
    if not {layout.first, *layout.second} <= row.keys():
        cause = "holds several pairs inside a nested field, and only some of them are to be kept"
        raise InputError(cause, "Move the answers into columns of their own.", file=file.path, row=number)
    lists = [(layout.first, firsts)]
    if len(layout.second) > 1:
        empty = None if file.path is None or form_of(file.path) in ("json", "jsonl", "parquet") else ""
        row |= {path: empty for place, path in enumerate(layout.second) if place not in seconds}
    else:
        lists.append((layout.second[0], seconds))
        lists += zip(layout.scores or (), (firsts, seconds), strict=False)
    for path, places in lists:
        packed = isinstance(row.get(path), str) and path in (*layout.packed, *(layout.scores or ()))
        items = decoded(row[path]) if packed else row.get(path)
        if isinstance(items, list | tuple) and not is_conversation(items):
            items = [items[place] for place in places if place < len(items)]
            row[path] = json.dumps(items, ensure_ascii=False) if packed else items
    return row
