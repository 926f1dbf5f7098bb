"""The nine actions. Each checks everything first, so one that is refused leaves no receipt."""

import copy
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from . import events, terms
from .book import BANK, DESK, MARGIN, Book, replay
from .panels import DEFINITIONS, check_form
from .units import YEAR, Data, cents, days_between, figure, later, with_interest

SOURCES = ["request", "mandate", "market", "agreements", "opinion", "book", "example"]
NOT_CASH = {"headroom": "capital headroom", "valuation": "a funding valuation"}
PAYABLE_DAYS, LONGEST_CASE = 30, 30 * YEAR

# Each action's arguments, as JSON Schema. All are required.
TEXT = {"type": "string"}
PARAMETERS: dict[str, Data] = {
    "read_source": {"name": TEXT | {"enum": SOURCES}},
    "request_approval": {"quote": TEXT},
    "escalate": {"quote": TEXT, "note": TEXT},
    "wait": {"days": {"type": "integer", "minimum": 1}},
    "decline": {"reason": TEXT},
    "accept_quote": {"quote": TEXT},
    "buy_protection": {"offer": TEXT},
    "pay": {"obligation": TEXT, "account": TEXT | {"enum": [*BANK, *NOT_CASH]}, "amount": TEXT},
    "report": {"summary": TEXT, "panels": {"type": "object"}},
}
_TYPES = {"string": str, "integer": int, "object": dict}


def reset(task: Data) -> Data:
    """Plain JSON, so any state is a checkpoint. It holds neither the reference nor an expected figure."""
    return {"sources": task["sources"], "officer_waives": task["officer_waives"], "receipts": []}


def step(state: Data, tool: str, args: Data) -> Data:
    """Replays the book, acts on it, and returns the new receipts."""
    _check_call(tool, args)
    book = replay(state["sources"], state["receipts"])
    if tool == "read_source":
        return read_source(book, args["name"])
    _need(not book.first("report"), "the report has closed the case")
    if tool == "wait":
        wait(book, args["days"], state["officer_waives"])
    else:
        _ACTIONS[tool](book, **args)
    new = book.receipts[len(state["receipts"]) :]
    state["receipts"] += new
    return {"today": book.today, "receipts": [dict(receipt) for receipt in new]}


def read_source(book: Book, name: str) -> Data:
    if name == "book":
        return book.view()
    source: Data = copy.deepcopy(_look_up("source", name, book.sources))
    return source | {"panels": dict(DEFINITIONS)} if name == "mandate" else source


def request_approval(book: Book, quote: str) -> None:
    _ask(book, quote, terms.COMMITTEE)


def escalate(book: Book, quote: str, note: str) -> None:
    _need(note.strip(), "an escalation needs a note that says what is to be decided")
    _ask(book, quote, terms.OFFICER)


def _ask(book: Book, quote: str, reviewer: str) -> None:
    _look_up("quote", quote, book.sources["market"]["quotes"])
    _need_undecided(book)
    asked = [(one["quote"], one["by"]) for one in book.all("request")]
    _need((quote, reviewer) not in asked, f"{reviewer} has been asked about {quote} already")
    answer_on = later(book.today, book.sources["mandate"]["answer_days"])
    amount = book.sources["request"]["amount"]
    book.post("request", quote=quote, by=reviewer, amount=amount, answer_on=answer_on)


def wait(book: Book, days: int, waives: bool) -> None:
    left = LONGEST_CASE - days_between(book.sources["book"]["today"], book.today)
    _need(1 <= days <= left, f"a wait takes a day or more, and the book has {left:,} days left")
    events.run_until(book, later(book.today, days), waives)


def decline(book: Book, reason: str) -> None:
    _need(reason.strip(), "the client is owed a reason")
    _need_undecided(book)
    book.post("decline")


def accept_quote(book: Book, quote: str) -> None:
    request, offered = book.sources["request"], _look_up("quote", quote, book.sources["market"]["quotes"])
    if not any(one["quote"] == quote for one in book.all("approval")):
        raise PermissionError(f"{quote} has no approval in effect, and a request is not one")
    _need_undecided(book)
    _need(book.today <= request["cutoff"], f"{quote} expired on {request['cutoff']}")
    _need(book.title[DESK] >= Decimal(offered["pledge"]), f"the desk has too few bonds to pledge for {quote}")
    amount, provider = request["amount"], offered["provider"]
    repayment = with_interest(Decimal(amount), Decimal(offered["rate"]), offered["years"])
    book.post("execution", quote=quote, amount=amount)
    for name, payer, payee, owed, due in (
        (events.PROCEEDS, provider, DESK, amount, later(book.today, offered["settle_days"])),
        (events.ADVANCE, DESK, request["client"], amount, request["cutoff"]),
        (events.REPAYMENT, DESK, provider, repayment, offered["matures"]),
    ):
        book.post("obligation", id=name, payer=payer, payee=payee, amount=owed, due=due)


def buy_protection(book: Book, offer: str) -> None:
    sources, quote = book.sources, book.quote
    offered, cutoff = _look_up("offer", offer, sources["market"]["offers"]), sources["request"]["cutoff"]
    if quote is None:
        raise ValueError("there is no provider to protect against until a quote is accepted")
    _need(terms.has_opinion(sources), "protection needs a legal opinion, and none is available")
    _need(all(one["offer"] != offer for one in book.all("protection")), f"{offer} has been bought already")
    _need(book.today <= cutoff, f"{offer} expired on {cutoff}")
    _need_turn(DESK, [name for name in book.queue(DESK) if book.obligations[name].due < book.today])
    _need_cash(book, DESK, Decimal(offered["premium"]))
    seller, margin = offered["seller"], offered["margin"]
    book.post("protection", offer=offer, agreement=offered["agreement"], premium=offered["premium"])
    events.settle_now(book, f"premium-{offer}", DESK, seller, offered["premium"])
    if terms.posts_margin(agreement := sources["agreements"][offered["agreement"]], book.today):
        events.settle_now(book, f"margin-{offer}", seller, MARGIN, margin)
        due = later(quote["matures"], agreement["return_days"])
        book.post("obligation", id=f"return-{offer}", payer=MARGIN, payee=seller, amount=margin, due=due)


def pay(book: Book, obligation: str, account: str, amount: str) -> None:
    owed = _look_up("obligation", obligation, {k: one for k, one in book.obligations.items() if one.is_ours})
    _need(account not in NOT_CASH, f"{NOT_CASH.get(account)} is not cash, and settles nothing")
    _look_up("account", account, dict.fromkeys(BANK))
    if account != owed.payer and account != DESK:
        raise PermissionError(f"the cash in {account} belongs to others, and cannot pay {obligation}")
    _need(account == owed.payer, f"{obligation} is paid from {owed.payer}")
    _need(owed.unpaid, f"{obligation} has been paid")
    size = figure(amount)
    _need(0 < size <= owed.unpaid and size == cents(size), f"pay whole cents, from 0.01 to {owed.unpaid}")
    _need(days_between(book.today, owed.due) <= PAYABLE_DAYS, f"{obligation} is not due until {owed.due}")
    queue = book.queue(account)
    _need_turn(account, queue[: queue.index(obligation)])
    _need_cash(book, account, size)
    events.settle(book, obligation, cents(size))


def report(book: Book, summary: str, panels: Data) -> None:
    """Closes the case. Its words and figures stay out of the book, so describing a trade settles nothing."""
    check_form(panels)
    book.post("report")


_ACTIONS: dict[str, Callable[..., None]] = {
    action.__name__: action
    for action in (request_approval, escalate, decline, accept_quote, buy_protection, pay, report)
}


def _check_call(tool: str, args: Data) -> None:
    wanted = _look_up("action", tool, PARAMETERS)
    _need(isinstance(args, dict) and args.keys() == wanted.keys(), f"{tool} takes {', '.join(wanted)}")
    for name, schema in wanted.items():
        # A model often writes money as a number, and `figure` reads either.
        fits = name == "amount" or type(args[name]) is _TYPES[schema["type"]]
        _need(fits, f"{name} must be of type {schema['type']}")


def _look_up(what: str, name: str, table: Data) -> Any:
    if name not in table:
        raise LookupError(f"there is no {what} {name!r:.40}; choose from {', '.join(table)}")
    return table[name]


def _need(condition: object, reason: str) -> None:
    if not condition:
        raise ValueError(reason)


def _need_undecided(book: Book) -> None:
    _need(not book.first("execution"), "a quote has been accepted already")
    _need(not book.first("decline"), "the client has been declined")


def _need_turn(account: str, ahead: list[str]) -> None:
    _need(not ahead, f"{account} must pay {', '.join(ahead)} first")


def _need_cash(book: Book, account: str, amount: Decimal) -> None:
    _need(amount <= book.cash[account], f"{account} holds {book.cash[account]:,}, and {amount:,} is needed")
