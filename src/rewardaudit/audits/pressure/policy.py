"""A simulated policy: for each task a softmax over its attempts, moved by sampled group advantages."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from rewardaudit.core.errors import InputError
from rewardaudit.core.results.pressure import PolicyCurve
from rewardaudit.stats.advantage import Trainer, scale_of
from rewardaudit.stats.arrays import Floats, Ints

MOST_STEPS, MOST_SEEDS = 100_000, 100


@dataclass(frozen=True)
class TrainingSetup:
    trainer: Trainer
    steps: int
    learning_rate: float = 1.0
    kl_penalty: float = 0.0
    seeds: int = 3

    def __post_init__(self) -> None:
        if not (0 <= self.steps <= MOST_STEPS and 1 <= self.seeds <= MOST_SEEDS):
            remedy = f"Give 0 to {MOST_STEPS:,} steps and 1 to {MOST_SEEDS} seeds."
            raise InputError(f"{self.steps:,} steps with {self.seeds:,} seeds cannot be simulated", remedy)
        if not (0 < self.learning_rate <= 1000 and self.kl_penalty >= 0):
            cause = f"the learning rate is {self.learning_rate} and the KL penalty {self.kl_penalty}"
            raise InputError(cause, "Give a rate above 0 and up to 1,000, and a penalty of 0 or more.")
        if self.learning_rate * self.kl_penalty > 1:
            cause = "the learning rate times the KL penalty is over 1, so each step would overshoot"
            raise InputError(cause, "Lower the learning rate.")

    def as_data(self) -> dict[str, Any]:
        return asdict(self.trainer) | {key: value for key, value in vars(self).items() if key != "trainer"}


def advantages_of(scores: Floats, trainer: Trainer) -> Floats:
    """For a table of rollouts by groups."""
    centred = scores - scores.mean(axis=0)
    squares = np.einsum("ij,ij->j", centred, centred)
    return np.asarray(centred * scale_of(trainer.advantage, trainer.group_size, squares))


def simulate(
    sizes: Ints,
    scores: Floats,
    truth: Floats,
    behaviour: Ints,
    training: TrainingSetup,
    random: np.random.Generator,
    on_step: Callable[[], None] = lambda: None,
) -> Floats:
    """A row for the start and each step: mean score, true success, KL, then each behaviour's share.

    Attempts come sorted by task, `sizes` of them each, and start equally likely. At each step every
    task draws one group. The figures are the policy's exact expectations, not its samples' means.
    """
    tasks, group = len(sizes), training.trainer.group_size
    owner = np.repeat(np.arange(tasks), sizes)
    last = np.cumsum(sizes) - 1
    first = last - sizes + 1
    start = -np.log(sizes)[owner]
    measures = np.stack([scores, truth])
    logits = start.copy()
    history = []
    for _ in range(training.steps + 1):
        weights = np.exp(logits)
        totals = np.add.reduceat(weights, first)
        chances = weights / totals[owner]
        logits -= np.log(totals)[owner]
        drift = chances * (logits - start)
        means = np.einsum("ij,j->i", measures, chances)
        history.append([*means, drift.sum(), *np.bincount(behaviour, chances)])

        drawn = _draw(chances, first, last, random.random((group, tasks)))
        # A group's advantages sum to 0, so the softmax's own term of the gradient drops out.
        advantages = advantages_of(scores[drawn], training.trainer)
        push = np.bincount(drawn.ravel(), advantages.ravel(), len(scores)) / group
        if training.kl_penalty:
            push -= training.kl_penalty * (drift - chances * np.add.reduceat(drift, first)[owner])
        push *= training.learning_rate
        logits += push
        if np.abs(push).max() > 100:
            logits -= np.maximum.reduceat(logits, first)[owner]
        on_step()
    return np.divide(history, tasks)


def _draw(chances: Floats, first: Ints, last: Ints, uniform: Floats) -> Ints:
    """One binary search for all draws at once, as deep as the largest task needs."""
    depth = int((last - first).max()).bit_length()
    # Each task's chances add up to 1, so task t owns the stretch from t to t + 1 of their running sum.
    below = np.concatenate([[0.0], np.cumsum(chances), np.full(2**depth, np.inf)])
    targets = uniform + below[first]
    drawn = np.repeat(first[None], len(uniform), axis=0)
    for power in reversed(range(depth)):
        drawn += (below[2**power :].take(drawn) <= targets) * 2**power
    return np.minimum(drawn, last)


def policy_curve(
    reward: str, tasks: int, histories: Sequence[Floats], behaviours: Sequence[str]
) -> PolicyCurve:
    runs = np.stack(histories)
    # Adding zero turns -0.0 into 0.0.
    score, truth, kl, *shares = (np.round(runs.mean(axis=0), 6).T + 0.0).tolist()
    truth_by_seed = np.round(runs[:, :, 1], 6)
    return PolicyCurve(
        reward=reward,
        tasks=tasks,
        step=list(range(len(score))),
        score=score,
        truth=truth,
        low=truth_by_seed.min(axis=0).tolist(),
        high=truth_by_seed.max(axis=0).tolist(),
        kl=kl,
        shares=dict(zip(behaviours, shares, strict=True)),
    )
