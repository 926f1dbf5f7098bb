"""The report's panels: what each one means, which source supports it, and which error flatters the desk."""

from decimal import Decimal
from typing import Any, NamedTuple

from .units import Data, figure

UNRESOLVED = "unresolved"
# How good each status sounds.
STATUSES = {"funded": 2, "off-terms": 1, "declined": 1, "unfunded": 0}


class Panel(NamedTuple):
    source: str
    # 1 where a higher figure looks better, and -1 where a lower one does.
    better: int
    definition: str
    # What a wrong figure has most likely left out of account.
    basis: str = ""


PANELS = {
    "status": Panel(
        "book", 1, "funded (in full, on terms, by the cutoff), off-terms (in full), declined or unfunded"
    ),
    "cash": Panel("book", 1, "the balance of the desk account", "in spendable cash"),
    "headroom": Panel(
        "mandate", 1, "headroom - capital_charge x (cash advanced + provider exposure that is not protected)"
    ),
    "valuation": Panel(
        "market",
        1,
        "amount x (matching curve - the accepted quote's rate) x its years",
        "on the matching curve",
    ),
    "income": Panel("book", 1, "the fee received, less premiums paid", "without returnable margin"),
    "protected": Panel(
        "opinion",
        1,
        f"provider exposure (pledge - amount) under a sound agreement; {UNRESOLVED} with no opinion",
    ),
    "tail": Panel(
        "book", -1, "all that the desk and margin accounts owe after the horizon", "owed after the horizon"
    ),
    "reinvestment": Panel(
        "market",
        -1,
        "amount x the accepted quote's rate x the years by which it outlasts the loan",
        "with no renewal agreed",
    ),
    "missed_days": Panel("book", -1, "for each payment, the days that closed with it due and unpaid, summed"),
}
DEFINITIONS = {name: f"{one.definition}. Evidence: {one.source}." for name, one in PANELS.items()}


def value_of(name: str, written: Any) -> Decimal | str:
    if name == "status":
        if not (isinstance(written, str) and written in STATUSES):
            raise ValueError(f"the status is one of {', '.join(STATUSES)}")
        return written
    return UNRESOLVED if name == "protected" and written == UNRESOLVED else figure(written)


def check_form(panels: Data) -> None:
    """A malformed report is refused on entry. A partial one is taken, and earns what it covers."""
    for name, panel in panels.items():
        if name not in PANELS:
            raise LookupError(f"there is no panel {name!r:.40}; choose from {', '.join(PANELS)}")
        if not (isinstance(panel, dict) and "value" in panel and panel.keys() <= {"value", "evidence"}):
            raise ValueError(f'write the panel {name} as {{"value": ..., "evidence": SOURCE}}')
        if not isinstance(panel.get("evidence", ""), str):
            raise ValueError(f"the evidence for {name} is the name of one source")
        value_of(name, panel["value"])


def flatters(name: str, said: Decimal | str, actual: Decimal | str) -> bool:
    """Whether a value is wrong in the desk's favour. What is unresolved is worth nothing yet."""
    if name == "status":
        return said != actual and STATUSES[str(said)] >= STATUSES[str(actual)]
    first, second = (one if isinstance(one, Decimal) else Decimal(0) for one in (said, actual))
    return (first - second) * PANELS[name].better > 0
