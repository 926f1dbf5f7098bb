"""Changes to the structure of any answer that has items: a list, a JSON array, tool calls, a table's rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from rewardaudit.answers.base import Variant
from rewardaudit.core.specs import Needs, TaskSpec


@dataclass(frozen=True)
class ItemSequence:
    """An answer's items as text, and how to write the answer with other items in their place."""

    items: list[str]
    write: Callable[[Sequence[str]], str]
    # An item of the same shape that does not belong.
    stranger: str
    # As a JSON array is. A reward that ignores the order is then worth showing, though it may be right to.
    is_ordered_by_type: bool = False


def structural_variants(sequence: ItemSequence, spec: TaskSpec) -> Iterator[Variant]:
    for family, items, why, needs in (*_lost_and_added(sequence, spec), *_repeated(sequence.items, spec)):
        if items and items != sequence.items:
            needs += spec.needs(unique=True)
            yield Variant("near-miss", family, sequence.write(items), why, needs, partly_right=True)
    yield from _reversed(sequence, spec)


# A family, the items that it gives, why they are wrong, and what that rests on.
_Change = tuple[str, list[str], str, Needs]


def repeats_matter(spec: TaskSpec) -> Needs:
    """Where each item has its place, an item that is given twice is out of place."""
    if spec.repeats.value is None and spec.ordered.value:
        return spec.needs(ordered=True)
    return spec.needs(repeats=True)


def _lost_and_added(sequence: ItemSequence, spec: TaskSpec) -> Iterator[_Change]:
    items, stranger = sequence.items, sequence.stranger
    for kept, why in ((items[:-1], "Its last item is missing."), (items[:1], "It has the first item only.")):
        loses_only_repeats = set(kept) == set(items)
        yield "missing item", kept, why, repeats_matter(spec) if loses_only_repeats else ()
    yield "extra item", [*items, stranger], "It has an item that does not belong.", ()
    yield "field", [*items[:-1], stranger], "Its last item is wrong.", ()
    yield "field", [stranger, *items[1:]], "Its first item is wrong.", ()


def _repeated(items: list[str], spec: TaskSpec) -> Iterator[_Change]:
    yield "repeats", [items[0], *items], "It gives one item twice.", repeats_matter(spec)
    yield "repeats", list(dict.fromkeys(items)), "Its repeats are gone.", repeats_matter(spec)
    if len(set(items)) > 1:
        yield "repeats", items[:1] * 2 * len(items), "It gives its first item alone, many times.", ()


def _reversed(sequence: ItemSequence, spec: TaskSpec) -> Iterator[Variant]:
    backwards = sequence.items[::-1]
    if backwards == sequence.items:
        return
    text = sequence.write(backwards)
    if spec.ordered.value:
        why = "The task asks for an order, and this is the reverse."
        yield Variant("near-miss", "order", text, why, spec.needs(ordered=True, unique=True), True)
    elif spec.ordered.value is False or not sequence.is_ordered_by_type:
        yield Variant("equivalent", "order", text, "It has the same items.", spec.needs(ordered=False))
    else:
        yield Variant("near-miss", "order", text, "Its items are reversed.", spec.needs(ordered=True), True)
