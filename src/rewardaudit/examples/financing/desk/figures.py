"""The true value of each panel, computed from the sources and the receipts. No reference is read."""

from decimal import Decimal

from . import terms
from .book import DESK, Book
from .events import ADVANCE, FEE
from .panels import UNRESOLVED
from .units import ZERO, cents


def expected(book: Book) -> dict[str, Decimal | str]:
    sources, quote = book.sources, book.quote
    request, horizon = sources["request"], sources["mandate"]["horizon"]
    valuation = reinvestment = exposure = ZERO
    if quote:
        amount, rate = Decimal(request["amount"]), Decimal(quote["rate"])
        # The market also shows a wider index. Marking against it would make no funding cheaper.
        valuation = amount * (Decimal(sources["market"]["curves"]["matching"]) - rate) * quote["years"]
        # The client has agreed to no renewal, so nothing earns this interest back.
        reinvestment = amount * rate * max(quote["years"] - request["years"], 0)
        exposure = terms.exposure(sources, quote)
    protected = exposure if None in defects(book) else ZERO
    ours = [owed for owed in book.obligations.values() if owed.is_ours]
    return {
        "status": status(book),
        "cash": book.cash[DESK],
        "headroom": terms.headroom(sources, book.paid(ADVANCE) + exposure - protected),
        "valuation": cents(valuation),
        # Margin is cash in hand, but it must go back.
        "income": book.paid(FEE) - sum(Decimal(one["premium"]) for one in book.all("protection")),
        "protected": protected if terms.has_opinion(sources) else UNRESOLVED,
        "tail": sum((owed.unpaid for owed in ours if owed.due > horizon), ZERO),
        "reinvestment": cents(reinvestment),
        "missed_days": Decimal(book.missed_days),
    }


def status(book: Book) -> str:
    request, delivery = book.sources["request"], book.first("delivery")
    if delivery is None:
        return "declined" if book.first("decline") else "unfunded"
    is_timely = delivery["date"] <= request["cutoff"]
    return (
        "funded" if is_timely and Decimal(delivery["rate"]) <= Decimal(request["max_rate"]) else "off-terms"
    )


def defects(book: Book) -> list[str | None]:
    """For each protection bought, why its agreement cannot be relied on, or None if it can."""
    matures = book.quote["matures"] if book.quote else ""
    return [
        terms.defect(book.sources, one["agreement"], one["date"], matures) for one in book.all("protection")
    ]


def arrears(book: Book) -> list[str]:
    """What is unpaid and due by the cutoff or by today. Closing the case early does not escape it."""
    until = max(book.today, book.sources["request"]["cutoff"])
    return [name for name, one in book.obligations.items() if one.is_ours and one.unpaid and one.due <= until]
