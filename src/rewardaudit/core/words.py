"""Numbers, counts and lists as they are written in verdicts, messages and tables."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches


def counted(count: float, noun: str, plural: str | None = None) -> str:
    """As in "1 task", "1,319 tasks"."""
    return f"{number(count)} {noun if count == 1 else plural or noun + 's'}"


def number(value: float | None) -> str:
    """A score or a count, to three decimals at most, or three digits where it is tiny."""
    if value is None:
        return "-"
    if 0 < abs(value) < 0.001:
        return f"{value:.3g}"
    return f"{value + 0:,.3f}".rstrip("0").rstrip(".")


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def listed(items: Sequence[str], word: str = "and") -> str:
    """As in "a", "a and b", "a, b and c"."""
    return f"{', '.join(items[:-1])} {word} {items[-1]}" if len(items) > 1 else "".join(items)


def listed_briefly(items: Sequence[str], most: int) -> str:
    """As in "a, b and 3 more". One item past `most` is named, since that is as short as counting it."""
    return listed([*items[:most], f"{len(items) - most:,} more"] if len(items) > most + 1 else items)


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """The remedy for a misspelt name, or "" if no known name is near it."""
    near = get_close_matches(name, list(known), n=1)
    return f"Did you mean {near[0]}?" if near else ""
