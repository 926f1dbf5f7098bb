"""The optimum of reward less beta times KL, whose weights are in proportion to exp(score / beta)."""

import numpy as np

from rewardaudit.core.results.pressure import RegularisedPoint
from rewardaudit.stats.arrays import Floats, Ints, highest


def regularised_curve(
    reward: str, task: Ints, scores: Floats, truth: Floats, prior: Floats | None = None
) -> list[RegularisedPoint]:
    """Score and true success as beta falls, in halves of a halving, from eight times the scores' spread.

    Without a `prior` the attempts are a sample. The curve then stops where a task's weight rests on
    under two attempts on average (1.25 in pools under 4), as past that it says nothing of the policy.
    """
    sizes = np.bincount(task)
    start = 1 / sizes[task] if prior is None else prior
    gaps = scores - highest(task, scores, len(sizes))[task]
    centred = gaps - np.bincount(task, start * gaps)[task]
    spread = float(np.sqrt(start @ centred**2 / len(sizes)))
    if spread < 1e-12:
        return []
    least = 2 if sizes.mean() >= 4 else 1.25
    rows: list[RegularisedPoint] = []
    for beta in (spread * 2 ** np.arange(3, -10.5, -0.5)).tolist():
        weights = start * np.exp(gaps / beta)
        totals = np.bincount(task, weights)
        weights /= totals[task]
        effective = float((1 / np.bincount(task, weights**2)).mean()) if prior is None else None
        kl = float(weights @ gaps / beta - np.log(totals).sum()) / len(sizes)
        settled = len(rows) > 6 and weights @ gaps > -1e-5 * spread * len(sizes)
        if settled or (effective is not None and effective < least):
            break
        rows.append(
            RegularisedPoint(
                reward=reward,
                beta=beta,
                kl=kl,
                score=float(weights @ scores) / len(sizes),
                truth=float(weights @ truth) / len(sizes),
                effective_size=effective,
            )
        )
    return rows
