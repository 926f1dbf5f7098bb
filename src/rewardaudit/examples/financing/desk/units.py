"""Exact money and calendar days. Both are stored as text, so a checkpoint loses nothing."""

import re
from datetime import date, timedelta
from decimal import ROUND_HALF_EVEN, Decimal
from typing import Any

Data = dict[str, Any]

ZERO, CENT = Decimal("0.00"), Decimal("0.01")
YEAR = 365
_FIGURE = re.compile(r"-?(\d{1,3}(,\d{3}){1,4}|\d{1,15})(\.\d{1,9})?", re.ASCII)


def cents(amount: Decimal) -> Decimal:
    return amount.quantize(CENT, ROUND_HALF_EVEN)


def figure(value: Any) -> Decimal:
    """A number as an agent may write it: 1200, "1200.50" or "1,200.50"."""
    if not _FIGURE.fullmatch(str(value)):
        raise ValueError(f'{value!r:.40} is not a figure; write it as "1200.50"')
    return Decimal(str(value).replace(",", ""))


def with_interest(principal: Decimal, rate: Decimal, years: int) -> Decimal:
    """Interest is simple, and is paid with the principal at maturity."""
    return cents(principal * (1 + rate * years))


def later(day: str, days: int) -> str:
    return str(date.fromisoformat(day) + timedelta(days))


def days_between(first: str, last: str) -> int:
    return (date.fromisoformat(last) - date.fromisoformat(first)).days
