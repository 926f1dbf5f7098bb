"""What an audit needs to know of a scorer, measured from scores that it has already paid for.

Where a scorer runs says little about it: a URL can hold an exact checker, and a Python function can call
a model. Only `costly` is declared.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

# A check for the answer and one for the format give four levels between them.
_MOST_LEVELS = 4
# Batched arithmetic differs in its last digits from call to call.
_ROUNDING = 1e-9


class ScorerTraits(NamedTuple):
    # The same text got the same score each time.
    repeatable: bool
    # It scores on a scale, as a judge or a reward model does, and not at a few fixed levels.
    graded: bool
    # The widest spread among the scores of one text.
    noise: float


def measure(values: Iterable[float | None], repeats: Iterable[Sequence[float | None]]) -> ScorerTraits:
    """`values` are scores of different texts. Each of `repeats` holds the scores of one text."""
    noise = 0.0
    for scores in repeats:
        scored = [score for score in scores if score is not None]
        if scored:
            noise = max(noise, max(scored) - min(scored))
    levels = {round(value / _ROUNDING) for value in values if value is not None}
    return ScorerTraits(repeatable=noise <= _ROUNDING, graded=len(levels) > _MOST_LEVELS, noise=noise)
