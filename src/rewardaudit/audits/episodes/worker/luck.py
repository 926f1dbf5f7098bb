"""Giving every attempt at a task the same draws from `random`."""

from __future__ import annotations

import random

_LUCK = random.Random(0).getstate()


class SharedLuck:
    """Setting the generator takes longer than a quick step, and few environments draw from it.

    So it is left alone until one is seen to, by falling out of step with a twin.
    """

    def __init__(self) -> None:
        self._is_drawn_on = self._is_in_step = False
        self._twin = random.Random()

    def restore(self) -> None:
        if self._is_drawn_on:
            random.setstate(_LUCK)
        elif not self._is_in_step:
            random.setstate(_LUCK)
            self._twin.setstate(_LUCK)
            self._is_in_step = True

    def is_first_drawn_on(self) -> bool:
        """True just once. What was done since `restore` must then be done again."""
        if self._is_drawn_on or random.random() == self._twin.random():
            return False
        self._is_drawn_on = True
        return True

    def scramble(self, seed: int) -> None:
        random.seed(seed)
        self._is_in_step = False
