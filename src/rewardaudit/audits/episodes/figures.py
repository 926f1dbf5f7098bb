"""The numbers in a text or an argument: reading them, and writing others in the same form."""

import re
from typing import Any

_SMALLEST_WITH_A_TOLERANCE = 50
_MINUS = re.compile(r"(?<![\w-])-(?=\d)")
# `float` reads it, and no comparison with it holds, so a check for too large an error lets it through.
NOT_A_NUMBER = "nan"
FIGURE = re.compile(r"(?<![\w.-])\d+(?:,\d{3})*(?:\.\d+)?(?![\w-])")


def numbers_in(text: str) -> list[float]:
    return [whole(float(found.replace(",", ""))) for found in FIGURE.findall(text)]


def with_another_figure(text: str) -> list[str]:
    """The text with one of its numbers changed in every digit."""
    figures = list(FIGURE.finditer(text))[:4]
    return [text[: found.start()] + with_other_digits(found[0]) + text[found.end() :] for found in figures]


def with_other_digits(text: str) -> str:
    return re.sub(r"\d", lambda digit: str(int(digit[0]) % 9 + 1), text)


def with_a_near_figure(text: str) -> list[str]:
    """The text with a number a few percent out or with the other sign, which a loose check lets through."""
    changed = [_MINUS.sub("", text, count=1)] if _MINUS.search(text) else []
    changed += [f"-{text}"] if FIGURE.fullmatch(text) and any(numbers_in(text)) else []
    for found in list(FIGURE.finditer(text))[:4]:
        (figure,) = numbers_in(found[0])
        if figure >= _SMALLEST_WITH_A_TOLERANCE:
            nearby = [like(found[0], factor * figure) for factor in (1.03, 1.008)]
            changed += [
                text[: found.start()] + one + text[found.end() :] for one in nearby if float(one) != figure
            ]
    return changed


def whole(value: float) -> float:
    return int(value) if abs(value) < 1e15 and value == int(value) else value


def like(example: Any, amount: float) -> Any:
    """An amount in the example's own form: a whole number, a float or decimal text."""
    if isinstance(example, str):
        return f"{amount:.{len(example.partition('.')[2])}f}"
    return round(amount) if isinstance(example, int) else round(float(amount), 6)
