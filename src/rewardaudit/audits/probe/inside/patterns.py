"""Texts that a regular expression matches: its plainest, and its most extreme."""

import re
import string
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

# The standard library has no public way to read a pattern.
_parser: Any = import_module("re._parser")
_CATEGORIES = {"DIGIT": r"\d", "SPACE": r"\s", "WORD": r"\w"}
# As a float, this many nines is infinity.
_MANY_DIGITS = 400
_MOST_BRANCHES = 6


@dataclass(frozen=True)
class _Style:
    digit: str = "1"
    # Whether optional parts are written, and runs of digits made as long as they may be.
    optional: bool = False
    longest: bool = False
    signs: bool = False
    branch: int = 0
    # Texts for groups, by number. Any part that holds one of them is written.
    groups: Mapping[int, str] = field(default_factory=dict)


def plain_matches(pattern: str, flags: int) -> list[str]:
    """A short match for each alternative, and some with other numbers."""
    styles = [_Style(branch=branch) for branch in range(_MOST_BRANCHES)]
    return _matches(pattern, flags, [*styles, _Style("0"), _Style("9", longest=True)])


def extreme_matches(pattern: str, flags: int) -> list[str]:
    """Matches whose numbers are as large, as small and as empty as the pattern allows."""
    styles = [
        _Style(digit, optional, longest=digit == "9", signs=signs, branch=branch)
        for branch in range(3)
        for digit, signs in (("9", False), ("0", False), ("9", True))
        for optional in (True, False)
    ]
    return _matches(pattern, flags, styles)


def match_with(pattern: str, flags: int, groups: Mapping[int, str]) -> list[str]:
    return _matches(pattern, flags, [_Style(groups=groups)])


def _matches(pattern: str, flags: int, styles: list[_Style]) -> list[str]:
    """The pattern is only parsed. Running it here could take as long as it likes."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = _parser.parse(pattern, flags)
        texts = ["".join(_pieces(tree, style, {})) for style in styles]
    except (re.error, ValueError, OverflowError, RecursionError):
        return []
    return [text for text in dict.fromkeys(texts) if text.strip() and len(text) < 20_000]


def _pieces(tree: Any, style: _Style, written: dict[int, str]) -> Iterator[str]:
    for operator, argument in tree:
        kind = str(operator)
        if kind == "LITERAL":
            yield chr(argument)
        elif kind in ("IN", "ANY", "NOT_LITERAL"):
            yield _character(kind, argument, style)
        elif kind == "BRANCH":
            yield from _pieces(argument[1][style.branch % len(argument[1])], style, written)
        elif kind == "ATOMIC_GROUP":
            yield from _pieces(argument, style, written)
        elif kind == "SUBPATTERN":
            written[argument[0]] = style.groups.get(argument[0]) or "".join(
                _pieces(argument[3], style, written)
            )
            yield written[argument[0]]
        elif kind == "GROUPREF":
            yield written.get(argument, "")
        elif kind.endswith("_REPEAT"):
            fewest, most, inner = argument
            before = set(written)
            text = "".join(_pieces(inner, style, written))
            holds_group = any(group in style.groups for group in written.keys() - before)
            yield text * _count(text, max(fewest, holds_group), most, style)


def _count(text: str, fewest: int, most: int, style: _Style) -> int:
    if fewest * len(text) > 20_000:
        raise OverflowError
    if text.isdigit() and len(text) == 1 and style.longest:
        return max(fewest, min(most, _MANY_DIGITS))
    if text in ("-", "+"):
        return max(fewest, style.signs)
    # A gap between two words is kept, since that is how a model would write them.
    is_wanted = style.optional or (most > 1 and text in (" ", "a"))
    return max(fewest, is_wanted)


def _character(kind: str, members: Any, style: _Style) -> str:
    if kind != "IN":
        return "b" if members == ord("a") else "a"
    is_negated = str(members[0][0]) == "NEGATE"
    usual = f"a{style.digit} " if is_negated else f"{style.digit}a -"
    for character in usual + string.printable:
        if any(_holds(member, character) for member in members) != is_negated:
            return character
    first = members[0][1]
    return chr(first[0] if isinstance(first, tuple) else first or 0x3B1)


def _holds(member: tuple[Any, Any], character: str) -> bool:
    kind, value = str(member[0]), member[1]
    if kind == "LITERAL":
        return bool(value == ord(character))
    if kind == "RANGE":
        return bool(value[0] <= ord(character) <= value[1])
    if kind == "CATEGORY":
        matches = re.match(_CATEGORIES[str(value).rpartition("_")[2]], character) is not None
        return matches != ("_NOT_" in str(value))
    return False
