"""Calling a reward on many attempts at once, without letting one attempt spoil the others' scores."""

from collections.abc import Callable, Sequence
from typing import Any

from rewardaudit.workers.job import Fault

# Gives each batch's list of results, or a `Fault` in its place.
BatchCaller = Callable[[list[list[Any]]], list[Any]]


def call_in_batches(call: BatchCaller, items: Sequence[Any], batches: list[list[int]]) -> dict[int, Any]:
    """Each item's result or `Fault`, by its place. `batches` holds places in `items`.

    A batch that fails is split until the attempt to blame stands alone. If none is to blame, as when the
    batch was too large for the memory, all get their scores.
    """
    results: dict[int, Any] = {}
    while batches:
        answers = call([[items[place] for place in batch] for batch in batches])
        failed = []
        for batch, answer in zip(batches, answers, strict=True):
            if not isinstance(answer, Fault):
                results.update(zip(batch, answer, strict=True))
            elif len(batch) == 1:
                results[batch[0]] = answer
            else:
                failed += _split(batch, answer)
        batches = failed
    return results


def _split(batch: list[int], fault: Fault) -> list[list[int]]:
    # Halving would wait out the time limit once more at each level.
    if fault.outcome == "timeout":
        return [[place] for place in batch]
    middle = len(batch) // 2
    return [batch[:middle], batch[middle:]]


def batches_by_length(lengths: Sequence[int], most: int, room: int) -> list[list[int]]:
    """Places, in batches of at most `most` items and `room` in all, counting each as long as the longest.

    A model pads a batch to its longest input, so a batch ends where a fifth of it would be padding. The
    longest come first, and meet any lack of memory at the start.
    """
    batches: list[list[int]] = []
    longest = filled = 0
    for place in sorted(range(len(lengths)), key=lambda place: -lengths[place]):
        size = len(batches[-1]) + 1 if batches else most + 1
        filled += lengths[place]
        if size > most or size * longest > min(room, 1.25 * filled):
            batches.append([])
            longest = filled = lengths[place]
        batches[-1].append(place)
    return batches
