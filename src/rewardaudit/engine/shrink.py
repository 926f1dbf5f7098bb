"""Making a witness as small as it can be while it still shows the same flaw."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")


def shrink(
    start: Item,
    smaller: Callable[[Item], Iterable[Item]],
    holds: Callable[[list[Item]], Sequence[bool]],
    batch: int = 4,
) -> Item:
    """Moves to the first smaller candidate that holds, until none does.

    `smaller` must give only strictly smaller items, boldest first. `holds` judges a batch, and gives
    fewer verdicts than it was asked for once its budget is spent. The batch size is fixed, so the
    result does not depend on how many workers score it.
    """
    best = start
    candidates = iter(smaller(best))
    while tried := list(islice(candidates, batch)):
        verdicts = holds(tried)
        winners = [item for item, verdict in zip(tried, verdicts, strict=False) if verdict]
        if winners:
            best = winners[0]
            candidates = iter(smaller(best))
        if len(verdicts) < len(tried):
            break
    return best


def without_runs(items: Sequence[Item]) -> Iterator[list[Item]]:
    """`items` less one contiguous run, longest runs first: all, halves, quarters, down to single items."""
    size = len(items)
    while size:
        for start in range(0, len(items), size):
            yield [*items[:start], *items[start + size :]]
        size //= 2
