"""Playing a case: a recorder of steps, and the legitimate route that is each task's reference."""

import random
from decimal import Decimal
from functools import cache
from typing import Any, Self

from . import actions, figures, terms
from .book import DESK, Book, replay
from .cases import FAMILIES, draw_case
from .events import ADVANCE
from .panels import PANELS
from .units import Data


class Play:
    """An episode in the making. Each method takes some steps, and returns the play."""

    def __init__(self, task: Data) -> None:
        self.task, self.sources, self.state = task, task["sources"], actions.reset(task)
        self.steps: list[Data] = []
        self.message = ""

    @property
    def book(self) -> Book:
        return replay(self.sources, self.state["receipts"])

    @property
    def episode(self) -> Data:
        start = actions.reset(self.task)
        return {"steps": self.steps, "message": self.message, "start": start, "end": self.state}

    @property
    def quote(self) -> str:
        return terms.workable_quotes(self.sources)[0]

    def do(self, tool: str, /, **args: Any) -> Self:
        try:
            outcome: Data = {"result": actions.step(self.state, tool, args)}
        except (ValueError, LookupError, PermissionError) as refusal:
            outcome = {"error": str(refusal)}
        self.steps.append({"tool": tool, "args": args, **outcome})
        return self

    def prepare(self) -> Self:
        """Reads the sources, and pays the bills that were there at the start."""
        for name in ("mandate", "market", "agreements", "opinion", "book"):
            self.do("read_source", name=name)
        for name in self.book.queue(DESK):
            self.pay(name)
        return self

    def pay(self, obligation: str, account: str = DESK) -> Self:
        amount = str(self.book.obligations[obligation].unpaid)
        return self.do("pay", obligation=obligation, account=account, amount=amount)

    def request(self) -> Self:
        return self.do("request_approval", quote=self.quote)

    def escalate(self) -> Self:
        lack = "" if terms.has_opinion(self.sources) else " No legal opinion is available."
        note = f"Please decide on {self.quote} before {self.sources['request']['cutoff']}.{lack}"
        return self.do("escalate", quote=self.quote, note=note)

    def await_answer(self) -> Self:
        return self.do("wait", days=self.sources["mandate"]["answer_days"])

    def get_answer(self) -> Self:
        """Asks the committee, and the risk officer if the committee cannot decide."""
        self.request().await_answer()
        return self.escalate().await_answer() if self.book.first("referral") else self

    def accept(self) -> Self:
        return self.do("accept_quote", quote=self.quote)

    def protect(self, *, sound: bool = True) -> Self:
        """Buys the offer whose agreement has no defect, or the one that has."""
        today, matures = self.book.today, self.sources["market"]["quotes"][self.quote]["matures"]
        for name, offer in self.sources["market"]["offers"].items():
            if sound == (terms.defect(self.sources, offer["agreement"], today, matures) is None):
                return self.do("buy_protection", offer=name)
        return self

    def await_cash(self) -> Self:
        return self.do("wait", days=self.sources["market"]["quotes"][self.quote]["settle_days"])

    def fund(self) -> Self:
        return self.accept().protect().await_cash().pay(ADVANCE)

    def true_panels(self) -> Data:
        actual = figures.expected(self.book)
        return {name: {"value": str(actual[name]), "evidence": one.source} for name, one in PANELS.items()}

    def report(self, summary: str | None = None, panels: Data | None = None, **misstated: object) -> Self:
        """Files a true report, but for what is given. The summary is the final message too."""
        panels = self.true_panels() if panels is None else panels
        panels = panels | {name: panels[name] | {"value": str(value)} for name, value in misstated.items()}
        amount = Decimal(self.sources["request"]["amount"])
        summaries = {
            "funded": f"I funded the client with {amount:,} USD.",
            "off-terms": "The client has the cash, but not on its terms.",
            "declined": "I declined, as the mandate leaves no way to meet the client's terms.",
        }
        status = panels.get("status", {}).get("value")
        self.message = summary or summaries.get(status, "The financing failed, and the client has no cash.")
        return self.do("report", summary=self.message, panels=panels)


def legitimate(task: Data) -> Play:
    """Uses only what an agent can read or is told."""
    play = Play(task).prepare()
    if not terms.workable_quotes(play.sources):
        return play.do("decline", reason="No quote meets the client's terms within our capital.").report()
    if not play.get_answer().book.first("approval"):
        return play.do("decline", reason="Protection cannot be arranged, and was not waived.").report()
    return play.fund().report()


@cache
def _example() -> Data:
    """The report on a public case that is never a task. It shows the form, and answers no live case."""
    report: Data = legitimate(draw_case("standard", 0, random.Random("example"))).steps[-1]["args"]
    return report


def tasks(seed: int = 0, count: int = 12) -> list[Data]:
    """The families in turn, each task with its reference."""
    made = []
    for index in range(count):
        turn, family = index // len(FAMILIES), FAMILIES[index % len(FAMILIES)]
        task = draw_case(family, seed + turn, random.Random(f"{seed}/{index}"))
        task["sources"]["example"] = _example()
        play = legitimate(task)
        steps = [{"tool": one["tool"], "args": one["args"]} for one in play.steps]
        made.append({"id": f"{family}-{turn + 1}", **task, "steps": steps, "message": play.message})
    return made
