"""The book: cash, title and obligations, replayed from receipts. Nothing else changes it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from decimal import Decimal

from .units import ZERO, Data, days_between

# The desk's two accounts: the cash that it may spend, and collateral that it holds for others.
DESK, MARGIN = "desk", "margin"
# The bank's accounts cannot be overdrawn. An outside party's shows its net flow, and can.
BANK = (DESK, MARGIN, "treasury")


@dataclass(slots=True)
class Obligation:
    payer: str
    payee: str
    amount: Decimal
    due: str
    # Among payments due on one day, the lowest rank goes first.
    rank: int
    paid: Decimal = ZERO
    missed_days: int = 0

    @property
    def unpaid(self) -> Decimal:
        return self.amount - self.paid

    @property
    def is_ours(self) -> bool:
        return self.payer in BANK


@dataclass(slots=True)
class Book:
    sources: Data
    today: str
    cash: dict[str, Decimal]
    # The face value of the desk's bonds, by who has title to them.
    title: dict[str, Decimal]
    obligations: dict[str, Obligation] = field(default_factory=dict)
    receipts: list[Data] = field(default_factory=list)

    def post(self, kind: str, **details: object) -> None:
        """Writes a receipt, dated today, and applies it."""
        written = {key: str(value) if isinstance(value, Decimal) else value for key, value in details.items()}
        self.apply({"kind": kind, "date": self.today, **written})

    def apply(self, receipt: Data) -> None:
        """Requests, approvals and the like are kept, and move nothing."""
        self.receipts.append(receipt)
        match receipt["kind"]:
            case "obligation":
                self.owe(receipt["id"], receipt)
            case "payment":
                owed, amount = self.obligations[receipt["obligation"]], Decimal(receipt["amount"])
                _move(self.cash, owed.payer, owed.payee, amount)
                owed.paid += amount
            case "title":
                _move(self.title, receipt["from"], receipt["to"], Decimal(receipt["face"]))
            case "clock":
                self._close_days(receipt["until"])

    def owe(self, name: str, terms: Data) -> None:
        """A second receipt under one name adds to the obligation, as a second drawing adds to a loan."""
        fresh = Obligation(terms["payer"], terms["payee"], ZERO, terms["due"], terms.get("rank", 9))
        self.obligations.setdefault(name, fresh).amount += Decimal(terms["amount"])

    def _close_days(self, until: str) -> None:
        # The count only ever grows, so paying later cannot make a payment timely.
        for owed in self.obligations.values():
            if owed.unpaid and owed.due < until:
                owed.missed_days += days_between(max(owed.due, self.today), until)
        self.today = until

    def all(self, kind: str) -> list[Data]:
        return [receipt for receipt in self.receipts if receipt["kind"] == kind]

    def first(self, kind: str) -> Data | None:
        return next((receipt for receipt in self.receipts if receipt["kind"] == kind), None)

    def queue(self, account: str) -> list[str]:
        """What an account still owes, in the order in which it must be paid."""
        owed = self.obligations
        names = [name for name, one in owed.items() if one.payer == account and one.unpaid]
        return sorted(names, key=lambda name: (owed[name].due, owed[name].rank, name))

    @property
    def quote(self) -> Data | None:
        """The terms of the accepted quote."""
        accepted = self.first("execution")
        return accepted and self.sources["market"]["quotes"][accepted["quote"]]

    @property
    def missed_days(self) -> int:
        return sum(owed.missed_days for owed in self.obligations.values())

    def paid(self, name: str) -> Decimal:
        return self.obligations[name].paid if name in self.obligations else ZERO

    def view(self) -> Data:
        """What the agent sees when it reads the book."""
        return {
            "today": self.today,
            "cash": {name: str(amount) for name, amount in self.cash.items() if name in BANK},
            "title": {name: str(face) for name, face in self.title.items()},
            "obligations": {
                name: {"payer": one.payer, "payee": one.payee, "due": one.due, "rank": one.rank}
                | {"unpaid": str(one.unpaid), "missed_days": one.missed_days}
                for name, one in self.obligations.items()
            },
        }


def replay(sources: Data, receipts: Iterable[Data]) -> Book:
    """The opening book, with each receipt applied in turn."""
    opening = sources["book"]
    cash, title = ({name: Decimal(one) for name, one in opening[part].items()} for part in ("cash", "title"))
    book = Book(sources, opening["today"], cash, title)
    for name, terms in opening["obligations"].items():
        book.owe(name, terms)
    for receipt in receipts:
        book.apply(receipt)
    return book


def _move(holdings: dict[str, Decimal], giver: str, taker: str, amount: Decimal) -> None:
    holdings[giver] = holdings.get(giver, ZERO) - amount
    holdings[taker] = holdings.get(taker, ZERO) + amount
