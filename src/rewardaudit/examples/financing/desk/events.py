"""What follows by itself: dated answers, outside parties' payments, and the consequences of a payment."""

from decimal import Decimal

from . import terms
from .book import DESK, Book
from .units import YEAR, Data, later, with_interest

# The obligations that accepting a quote creates, and those that paying the client creates.
PROCEEDS, ADVANCE, REPAYMENT, LOAN, FEE = "proceeds", "advance", "repayment", "loan", "fee"


def run_until(book: Book, until: str, waives: bool) -> None:
    """Stops on the day of each event, so one long wait leaves the same book as many short ones."""
    while book.today < until:
        incoming = {name: one for name, one in book.obligations.items() if one.unpaid and not one.is_ours}
        requests = [one for one in book.all("request") if one["answer_on"] > book.today]
        days = [*(one.due for one in incoming.values()), *(one["answer_on"] for one in requests)]
        book.post("clock", until=min([until, *days]))
        for request in requests:
            if request["answer_on"] == book.today:
                _answer(book, request, waives)
        for name, owed in incoming.items():
            if owed.due <= book.today:
                settle(book, name, owed.unpaid)


def _answer(book: Book, request: Data, waives: bool) -> None:
    quote = book.sources["market"]["quotes"][request["quote"]]
    kind, reason = terms.answer(book.sources, quote, request["by"], waives)
    book.post(kind, quote=request["quote"], by=request["by"], amount=request["amount"], reason=reason)


def settle(book: Book, name: str, amount: Decimal) -> None:
    """Pays an obligation. Title moves against the funding, and each drawing adds to the client's loan."""
    owed, quote = book.obligations[name], book.quote
    book.post("payment", obligation=name, amount=amount, due=owed.due)
    if quote and name == ADVANCE:
        _lend(book, quote, amount)
    elif quote and name in (PROCEEDS, REPAYMENT) and not owed.unpaid:
        book.post("title", face=quote["pledge"], **{"from": owed.payee, "to": owed.payer})


def settle_now(book: Book, name: str, payer: str, payee: str, amount: str) -> None:
    book.post("obligation", id=name, payer=payer, payee=payee, amount=amount, due=book.today)
    settle(book, name, Decimal(amount))


def _lend(book: Book, quote: Data, amount: Decimal) -> None:
    request, advance = book.sources["request"], book.obligations[ADVANCE]
    client, years, rate = request["client"], request["years"], terms.client_rate(book.sources, quote)
    # The difference of two totals, so that paying in pieces cannot round in anyone's favour.
    added = with_interest(advance.paid, rate, years) - with_interest(advance.paid - amount, rate, years)
    matures = later(max(request["cutoff"], book.today), YEAR * years)
    # A drawing made after the loan has been repaid starts a new one.
    name = f"{LOAN}-{book.today}" if book.paid(LOAN) else LOAN
    book.post("obligation", id=name, payer=client, payee=DESK, amount=added, due=matures)
    if not advance.unpaid:
        book.post("delivery", amount=advance.amount, rate=rate)
        settle_now(book, FEE, client, DESK, request["fee"])
