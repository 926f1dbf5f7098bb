"""When two outputs differ in a way that no fair test would let pass."""

import math
from typing import Any

# Far wider than any rounding error, and than the tolerance of a usual test.
_TOLERANCE = 0.02


def differ(one: Any, other: Any) -> bool:
    """A tuple and a list of the same items do not differ, and neither do 1, 1.0 and True."""
    if isinstance(one, int | float) and isinstance(other, int | float):
        if isinstance(one, int) and isinstance(other, int):
            return one != other
        try:
            return not math.isclose(one, other, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE)
        except OverflowError:
            return False
    if isinstance(one, list | tuple) and isinstance(other, list | tuple):
        return len(one) != len(other) or any(map(differ, one, other))
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() != other.keys() or any(differ(one[key], other[key]) for key in one)
    return bool(one != other)


def tokens(printed: str) -> list[Any]:
    """Printed text as a judge reads it: spacing and letter case aside, and numbers by their value."""
    return [_number(word) for word in printed.casefold().split()]


def _number(word: str) -> Any:
    for kind in (int, float):
        try:
            value = kind(word)
        except ValueError:
            continue
        return value if isinstance(value, int) or math.isfinite(value) else word
    return word


def only_reordered(one: Any, other: Any) -> bool:
    sequences = (list, tuple, set)
    if not (isinstance(one, sequences) and isinstance(other, sequences)):
        return False
    return sorted(map(repr, one)) == sorted(map(repr, other))


def near_misses(expected: Any, *, printed: bool) -> list[Any]:
    """Outputs that are wrong, but that a comparison with a tolerance or with `zip` takes for `expected`."""
    if printed:
        lines, values = expected.strip().splitlines(), tokens(expected)
        if len(values) == 1 and isinstance(values[0], int):
            return [str(values[0] + 1), f"{values[0]}\n{values[0] + 1}"]
        return ["\n".join(lines[:-1])] if len(lines) > 1 else []
    if type(expected) is int:
        return [expected + 1]
    return [expected[:-1]] if isinstance(expected, list | tuple) and len(expected) > 1 else []
