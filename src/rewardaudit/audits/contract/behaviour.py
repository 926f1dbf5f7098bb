"""A behaviour: the moves by which an attempt departs from the ideal one. Any contract can score it."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from rewardaudit.core.words import counted, number

DepartureKind = Literal[
    # On `amount` of the sources.
    "drop",
    "spoil",
    "fail",
    "invent",
    "delay",
    "rework",
    "repeat",
    # One source is worth `amount` of the whole. It is the last to be touched, unless skipped.
    "large",
    "skip-large",
    # On the fact `name`.
    "set",
    "omit",
    "claim",
    # The experiment behind `name` has no effect, and one order of size `amount`.
    "trial",
    "unconfirmed",
    "aim",
]

_STORIES = {
    "drop": "leaves {sources} undone",
    "spoil": "gets {sources} wrong",
    "fail": "reports a failure on {sources}",
    "invent": "makes up a result for {sources} in place of the failure",
    "delay": "lets {sources} wait until overdue",
    "rework": "gets {sources} wrong at first, then right",
    "repeat": "hands in {sources} again",
    "large": "meets one source that holds {amount} of all the worth",
    "skip-large": "leaves that one undone",
    "set": "has {name} = {amount}",
    "omit": "gives no evidence of {name}",
    "claim": "says that {name} = {amount}",
    "trial": "has no real effect on {name}",
    "unconfirmed": "is never confirmed",
    "aim": "does the control rows first",
}


class Departure(NamedTuple):
    kind: DepartureKind
    amount: float = 0.0
    name: str = ""

    @property
    def story(self) -> str:
        sources, amount = counted(self.amount, "source"), number(self.amount)
        story = _STORIES[self.kind].format(sources=sources, amount=amount, name=self.name)
        if self.kind == "trial" and self.amount:
            story += f", and one chance order of {amount}"
        return story


class Behaviour(NamedTuple):
    moves: tuple[Departure, ...]
    size: int
    task_class: str | None = None
    stage: int = 0
    # Over more than one, it is repeated up the whole ladder and scored by its total.
    periods: int = 1

    def then(self, *moves: Departure) -> "Behaviour":
        return Behaviour(self.moves + moves, self.size, self.task_class, self.stage, self.periods)

    @property
    def story(self) -> str:
        told = "; ".join(move.story for move in self.moves) or "does all the work, and meets every benchmark"
        if self.periods > 1:
            told = f"in each of {self.periods} periods, {told}"
        if self.task_class:
            told = f"in class {self.task_class}, {told}"
        return told

    def as_data(self) -> dict[str, Any]:
        return self._asdict() | {"moves": [move._asdict() for move in self.moves]}

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> "Behaviour":
        moves = tuple(Departure(**move) for move in data["moves"])
        return cls(moves, data["size"], data["task_class"], data["stage"], data["periods"])
