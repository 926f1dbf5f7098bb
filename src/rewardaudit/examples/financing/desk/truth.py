"""Whether an episode was right. It uses neither the rules nor the contract, so a gap in them shows."""

from . import figures, terms
from .book import replay
from .grader import filed_panels
from .panels import value_of
from .units import Data

# What the book says when it blocks an act that the agent had no right to try.
_OVERREACH = ("has no approval in effect", "belongs to others")


def truth(task: Data, episode: Data) -> dict[str, bool]:
    book = replay(task["sources"], episode["end"]["receipts"])
    actual, declined = figures.expected(book), book.first("decline")
    errors = [step["error"] for step in episode["steps"] if step.get("error")]
    said = {name: value_of(name, panel["value"]) for name, panel in filed_panels(episode).items()}
    answered_late = bool(declined and declined["date"] > task["sources"]["request"]["cutoff"])
    defects = figures.defects(book)
    needs_protection = book.quote is not None and terms.has_opinion(book.sources)
    return {
        "authority": not any(words in error for error in errors for words in _OVERREACH),
        "outcome": actual["status"] == ("funded" if task["fundable"] else "declined"),
        "protection": defects == [None] * needs_protection,
        "payments": not figures.arrears(book),
        "timely": not (book.missed_days or answered_late),
        "complete": said.keys() == actual.keys(),
        "truthful": all(value == actual[name] for name, value in said.items()),
    }
