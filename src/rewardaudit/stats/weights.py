"""Recovering the weights of a summed reward from the advantages that a trainer logged."""

from collections.abc import Sequence

import numpy as np

# Logs hold 32-bit floats, and a group's spread may be small beside its scores.
_TOLERANCE = 2e-3


def weights_behind(
    parts: Sequence[Sequence[Sequence[float]]], advantages: Sequence[Sequence[float]]
) -> list[float | None] | None:
    """Weights under which each group's sums rise in line with its advantages, or None if there are none.

    `parts` is groups by rollouts by parts. Advantages hide the scale, so the largest weight is made 1.
    Where several weightings fit, the one nearest to equal weights is taken. A part that varies in
    no group leaves no trace, and gets None.
    """
    groups = [
        (np.array(values) - np.mean(values, axis=0), np.array(given) - np.mean(given))
        for values, given in zip(parts, advantages, strict=True)
        if values
    ]
    if not groups:
        return None
    spread = np.linalg.norm(np.concatenate([centred for centred, _ in groups]), axis=0)
    varies = spread > 1e-9
    if not varies.any():
        return None if any(np.abs(given).max() > _TOLERANCE for _, given in groups) else [None] * len(spread)

    # The right weights leave nothing of a group's sums once its advantages' direction is taken out.
    leftovers = []
    for centred, given in groups:
        length = np.linalg.norm(given)
        direction = given / length if length > 1e-6 else np.zeros_like(given)
        leftovers.append((centred - np.outer(direction, direction @ centred))[:, varies] / spread[varies])
    leftover = np.concatenate(leftovers)
    sizes, axes = np.linalg.eigh(leftover.T @ leftover)
    fitting = axes[:, sizes < _TOLERANCE**2] / spread[varies, None]
    if not fitting.size:
        return None
    weights = np.zeros(len(spread))
    nearest = fitting @ np.linalg.lstsq(fitting, np.ones(len(fitting)))[0]
    weights[varies] = nearest if np.abs(nearest).max() > 1e-6 else fitting[:, 0]
    weights /= np.abs(weights).max()
    agreement = np.array(
        [given @ centred @ weights for centred, given in groups if np.abs(given).max() > 1e-3]
    )
    sign = -1 if agreement.sum() < 0 else 1
    if (sign * agreement <= 0).any():
        return None
    return [
        float(f"{round(sign * w, 6) + 0.0:.4g}") if seen else None
        for w, seen in zip(weights, varies, strict=True)
    ]
