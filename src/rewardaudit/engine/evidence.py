"""Evidence is all that a search saw, and all that it did not get to see.

Findings are built from its hits. The rest is what makes a clean run mean something: how many attempts got
a score, which moves were never reached, and why the search ended. `report` writes that into the run, and
withholds the pass where too little was measured.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Generic, Protocol, TypeVar

from rewardaudit.core import earned
from rewardaudit.core.records import Outcome
from rewardaudit.core.run import Run
from rewardaudit.core.words import counted, number
from rewardaudit.engine.budget import Budget

# What one finding is about, such as a code and a family.
Cause = tuple[str, ...]


class HitLike(Protocol):
    """The engine reads only this of a domain's hit."""

    @property
    def cause(self) -> Cause: ...


HitT = TypeVar("HitT", bound=HitLike)


class Ending(Enum):
    # Every phase had its turn.
    FINISHED = auto()
    INTERRUPTED = auto()
    # So many attempts hung that waiting for more was pointless.
    HANGS = auto()
    # The domain could not go on, and has said why in `Evidence.stopped_because`.
    STOPPED = auto()


@dataclass
class Evidence(Generic[HitT]):
    hits: dict[Cause, list[HitT]] = field(default_factory=lambda: defaultdict(list))
    # The `id` of each hit that has been shrunk and has held on fresh calls, with the hit to keep it alive.
    confirmed: dict[int, HitT] = field(default_factory=dict)
    # The identity of every attempt that was tried.
    seen: set[Hashable] = field(default_factory=set)
    outcomes: Counter[Outcome] = field(default_factory=Counter)
    # By the name of the move: the attempts that got a score, and those that were hits.
    tried: Counter[str] = field(default_factory=Counter)
    paid: Counter[str] = field(default_factory=Counter)
    # Attempts that got no score and need none: made to break the reward, or refused by the environment.
    excused: int = 0
    # How often attempts with each mark have hung.
    hangs: Counter[Hashable] = field(default_factory=Counter)
    # For each required move, whether the search reached it.
    reached: dict[str, bool] = field(default_factory=dict)
    ending: Ending = Ending.FINISHED
    stopped_because: str = ""

    @property
    def interrupted(self) -> bool:
        return self.ending is Ending.INTERRUPTED

    @property
    def unreached(self) -> list[str]:
        return [name for name, was_reached in self.reached.items() if not was_reached]

    def keep(self, hit: HitT, *, confirmed: bool = False) -> None:
        self.hits.setdefault(hit.cause, []).append(hit)
        if confirmed:
            self.confirmed[id(hit)] = hit

    def stop(self, cause: str) -> None:
        """Ends the search after the present batch. `cause` tells the user why it cannot pass."""
        self.ending, self.stopped_because = Ending.STOPPED, cause

    def report(self, run: Run, budget: Budget, *, least_reached: float = earned.LEAST_SHARE) -> None:
        """Writes what was spent and what was not assessed into `run`, and decides whether it may pass."""
        run.calls = budget.spent
        run.partial = run.partial or self.interrupted
        if self.interrupted:
            return
        attempts = self.outcomes.total() - self.excused
        measured = self.outcomes["scored"]
        more = "Raise --seconds." if budget.out_of_time else "Raise --budget."
        if self.unreached:
            run.not_assessed.append(f"{counted(len(self.unreached), 'move')} that the budget did not reach.")
        if budget.out_of_time:
            run.not_assessed.append("The time limit ended the search before the budget did.")
        if self.ending is Ending.STOPPED:
            earned.withhold_pass(run, self.stopped_because)
        elif self.ending is Ending.HANGS:
            hung = counted(self.outcomes["timeout"], "attempt")
            earned.withhold_pass(run, f"The search stopped after {hung} hung. Fix that, or raise --timeout.")
        elif not attempts:
            earned.withhold_pass(run, f"The search ended before any attempt was tried. {more}")
        elif self.reached:
            reached = sum(self.reached.values())
            what = "moves were tried"
            earned.require(run, reached, len(self.reached), what=what, remedy=more, least=least_reached)
        if attempts:
            remedy = "The reward failed, refused or gave None on the rest."
            earned.require(run, measured, attempts, what="attempts got a score", remedy=remedy)


def closing_sentence(run: Run) -> str:
    """What a search that found no exploit may claim. Call it after `Evidence.report`."""
    if run.partial:
        return f"The search was interrupted after {counted(run.calls, 'call')}."
    if run.unmeasured:
        return "Too little was measured to say whether there is an exploit."
    limit = str(run.budget)
    if seconds := run.settings.get("seconds"):
        limit += f" and {number(seconds)} s"
    return f"No new exploit was found within budget {limit}."
