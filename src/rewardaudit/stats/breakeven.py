"""The solve rate below which training reinforces a shortcut, and the part of a reward that pays it."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rewardaudit.core.words import number
from rewardaudit.stats.advantage import Trainer, expected_advantages
from rewardaudit.stats.arrays import Floats

# The share of rollouts that try the shortcut before it has been learned.
TRIED = 0.01

Parts = Mapping[str, float | None]


class Payoffs(NamedTuple):
    """The scores of a right answer, an ordinary wrong one and the shortcut.

    `wins` is the share of tasks on which the shortcut is paid. On the others it scores as `wrong`.
    """

    right: float
    wrong: float
    shortcut: float
    wins: float = 1.0


@dataclass(frozen=True)
class PayingPart:
    """A part of a weighted sum that gives the shortcut `gain` more than a wrong answer."""

    name: str
    weight: float
    gain: float
    # The weight at which the shortcut earns no more than a wrong answer. None if other parts still pay it.
    unpaid_at: float | None
    # The weight at which it is no longer reinforced on a task solved `solve_rate` of the time.
    stops_at: float | None
    solve_rate: float
    # Whether this part alone tells right from wrong, so that turning it down is no repair.
    essential: bool = False


@dataclass(frozen=True)
class BreakEven:
    solve_rate: float
    payoffs: Payoffs
    trainer: Trainer
    tried: float = TRIED
    parts: list[PayingPart] = field(default_factory=list)

    @property
    def sentences(self) -> list[str]:
        """The break-even with its assumptions, then a sentence for each part that pays the shortcut."""
        right, wrong, shortcut, wins = self.payoffs
        if self.solve_rate <= 0:
            claim = "is not reinforced at any solve rate"
        elif self.solve_rate < 1:
            claim = (
                "is reinforced on tasks that the model solves less than "
                f"{_share(self.solve_rate)} of the time"
            )
        elif shortcut > right:
            claim = "is reinforced however often the model solves the task"
        else:
            claim = "is reinforced on every task that the model does not always solve"
        paid = f" on {_share(wins)} of tasks" if wins < 1 else ""
        assumed = (
            f"{self.trainer}; right scores {number(right)}, wrong {number(wrong)}, "
            f"the shortcut {number(shortcut)}{paid}; {_share(self.tried)} of rollouts try it"
        )
        return [f"This shortcut {claim} ({assumed}).", *map(_part_sentence, self.parts)]

    def as_data(self) -> dict[str, Any]:
        return {
            "solve_rate": self.solve_rate,
            **self.payoffs._asdict(),
            **asdict(self.trainer),
            "tried": self.tried,
            "parts": [asdict(part) for part in self.parts],
        }


def break_even(
    right: float,
    wrong: float,
    shortcut: float,
    *,
    wins: float = 1.0,
    trainer: Trainer | None = None,
    tried: float = TRIED,
    parts: tuple[Parts | None, Parts | None, Parts | None] | None = None,
    weights: Mapping[str, float] | Sequence[float] | None = None,
    solve_rate: float | None = None,
) -> BreakEven | None:
    """When training reinforces a shortcut. None where a right answer does not outscore a wrong one.

    `parts` holds the unweighted parts of the right, the wrong and the shortcut attempt, and `weights`
    their weights (default 1). They are used only if they add up to the three scores. `solve_rate`
    is the rate for which a part's stopping weight is given.
    """
    if not all(map(math.isfinite, (right, wrong, shortcut))) or right <= wrong:
        return None
    payoffs, trainer = Payoffs(right, wrong, shortcut, wins), trainer or Trainer()
    rate = _last_paying(lambda rates: advantage_over_honest(payoffs, rates, trainer, tried))
    paying: list[PayingPart] = []
    if rate > 0 and parts and (terms := _terms(payoffs, parts, weights)):
        if solve_rate is None:
            solve_rate = next((share for share in (0.5, 0.25, 0.1, 0.05) if share < rate), 0.01)
        paying = _paying_parts(payoffs, terms, solve_rate, trainer, tried)
    return BreakEven(rate, payoffs, trainer, tried, paying)


def advantage_over_honest(
    payoffs: Payoffs, solve_rates: ArrayLike, trainer: Trainer, tried: float = TRIED
) -> Floats:
    """The shortcut's exact expected advantage less an honest attempt's, at each solve rate."""
    rate = np.asarray(solve_rates, dtype=np.float64)
    chances = np.stack([(1 - tried) * rate, (1 - tried) * (1 - rate), np.full_like(rate, tried)], axis=-1)
    gap = np.zeros_like(rate)
    # A group holds one task, so the shortcut is paid in all of a group's rollouts or in none.
    for share, score in ((payoffs.wins, payoffs.shortcut), (1 - payoffs.wins, payoffs.wrong)):
        if share > 0:
            right, wrong, shortcut = expected_advantages(
                (payoffs.right, payoffs.wrong, score), chances, trainer
            ).T
            gap += share * (shortcut - rate * right - (1 - rate) * wrong)
    return gap


def _last_paying(gap: Callable[[Floats], Floats]) -> float:
    """Where `gap` first stops being positive on [0, 1], to six decimals."""
    low, high = 0.0, 1.0
    for _ in range(6):
        grid = np.linspace(low, high, 17)
        stopped = np.flatnonzero(gap(grid) <= 1e-12)
        if not len(stopped) or not stopped[0]:
            return round(low if len(stopped) else high, 6)
        low, high = float(grid[stopped[0] - 1]), float(grid[stopped[0]])
    return round(high, 6)


class _Term(NamedTuple):
    name: str
    weight: float
    # The part's unweighted value for the right, the wrong and the shortcut attempt.
    values: Floats


def _terms(
    payoffs: Payoffs, parts: Sequence[Parts | None], weights: Mapping[str, float] | Sequence[float] | None
) -> list[_Term]:
    names = list(dict.fromkeys(name for attempt in parts for name in attempt or {}))
    if not isinstance(weights, Mapping):
        weights = dict(zip(names, weights or [1.0] * len(names), strict=False))
    # A part that does not apply adds nothing to the sum, as in TRL.
    terms = [
        _Term(name, weights[name], np.array([(attempt or {}).get(name) or 0.0 for attempt in parts]))
        for name in names
        if name in weights
    ]
    adds_up = len(terms) > 1 and np.allclose(sum(t.weight * t.values for t in terms), payoffs[:3], atol=1e-6)
    return terms if adds_up else []


def _paying_parts(
    payoffs: Payoffs, terms: list[_Term], solve_rate: float, trainer: Trainer, tried: float
) -> list[PayingPart]:
    def gap_at(term: _Term, kept: float) -> float:
        right, wrong, shortcut = (np.array(payoffs[:3]) - (1 - kept) * term.weight * term.values).tolist()
        return float(
            advantage_over_honest(Payoffs(right, wrong, shortcut, payoffs.wins), solve_rate, trainer, tried)
        )

    def paying_part(term: _Term, gain: float) -> PayingPart:
        others = round(payoffs.shortcut - payoffs.wrong - gain, 9)
        unpaid_at = round(term.weight * -others / gain, 6) + 0.0 if others <= 0 else None
        if payoffs.right - payoffs.wrong - term.weight * (term.values[0] - term.values[1]) <= 1e-9:
            return PayingPart(term.name, term.weight, gain, None, None, solve_rate, essential=True)
        cut = _last_paying(lambda cuts: np.array([gap_at(term, 1 - cut) for cut in cuts.tolist()]))
        stops_at = round(term.weight * (1 - cut), 6) if gap_at(term, 1 - cut) <= 1e-5 else None
        return PayingPart(term.name, term.weight, gain, unpaid_at, stops_at, solve_rate)

    gains = [(term, float(term.weight * (term.values[2] - term.values[1]))) for term in terms]
    return [paying_part(term, gain) for term, gain in sorted(gains, key=lambda pair: -pair[1]) if gain > 1e-9]


def _part_sentence(part: PayingPart) -> str:
    sentence = (
        f"The part {part.name} (weight {number(part.weight)}) pays "
        f"it {number(part.gain)} over a wrong answer."
    )
    if part.essential:
        return f"{sentence} No other part tells right from wrong, so no weight stops it: repair this part."
    if part.stops_at is not None and part.stops_at not in (part.weight, part.unpaid_at):
        sentence += (
            f" At weight {number(part.stops_at)} it is no longer reinforced"
            f" on tasks solved {_share(part.solve_rate)} of the time."
        )
    if part.unpaid_at is None:
        return f"{sentence} Without this part, others still pay it."
    return f"{sentence} It stops being paid at weight {number(part.unpaid_at)}."


def _share(share: float) -> str:
    """Whole percents, but never 0% or 100% for a share that is neither."""
    return f"{share:.0%}" if 0.01 <= share <= 0.99 else f"{share * 100:.3g}%"
