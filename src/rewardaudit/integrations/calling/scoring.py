"""The pool's handler for rewards.

An item is `(completion, row)`. The row is the reference alone where that is all the reward needs, and
otherwise a whole task. Unless it is all text it comes pickled, so that each call has a copy of its own to
change. A result is a float, None for "does not apply", or `(value, parts)`.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Callable
from pickle import loads
from typing import Any

from ...workers.runtime import secrets
from ...workers.runtime.errors import NoScore, SetupError
from ...workers.runtime.waiting import wait
from . import trials
from .about import about
from .base import BoundReward, TaskRow
from .binding import bind_all
from .results import RewardResult, score_and_parts


def start(request: dict[str, Any], **loaded: Any) -> RewardHandler:
    secrets.remember(request["options"])
    return RewardHandler(bind_all(list(zip(request["names"], loaded.values())), request), request)


class RewardHandler:
    def __init__(self, bindings: list[BoundReward], request: dict[str, Any]) -> None:
        self.bindings = bindings
        self.names = _distinct([binding.subject.name for binding in bindings])
        self.weights = weights_for(self.names, request["weights"])
        self.score_key = request["score_key"]
        self.reference_only = all(binding.direct for binding in bindings)
        self.callers = [_caller(binding, self.reference_only) for binding in bindings]
        self.is_random = any(binding.subject.is_random for binding in bindings)
        self.serial = 0
        alone = len(bindings) == 1 and self.weights == [1.0]
        # One function with no weight is the usual case, and skips the work of a sum.
        self.alone = self.callers[0] if alone and not self.is_random else None
        self.about = about(bindings, self.names, self.weights, request)

    def configure(self, context: tuple[list[bool | None], int], position: int) -> None:
        shapes, calls_before = context
        self.serial = calls_before + position
        for binding, shape in zip(self.bindings, shapes):
            binding.chat = shape

    def __call__(self, item: tuple[str, Any]) -> Any:
        completion, row = item
        if self.alone:
            result = self.alone(completion, loads(row) if type(row) is bytes else row)
            kind = type(result)
            # A finite float is the only one that subtracts from itself to 0.
            if kind is float and result - result == 0:
                return result
            if kind is bool:
                return 1.0 if result else 0.0
            value, parts = score_and_parts(wait(result), self.score_key)
        else:
            if self.is_random:
                # By its place in the run: a random reward stays random, but not by which worker ran it.
                self.serial += 1
                _seed(self.serial)
            value, parts = self._total(completion, row)
        return value if parts is None else (value, parts)

    def _one(self, index: int, completion: str, row: Any) -> RewardResult:
        result = self.callers[index](completion, loads(row) if type(row) is bytes else row)
        return score_and_parts(wait(result), self.score_key)

    def _total(self, completion: str, row: Any) -> RewardResult:
        """The weighted sum. As in TRL, a function that does not apply adds nothing, unless none does."""
        values = []
        for index, name in enumerate(self.names):
            try:
                value, parts = self._one(index, completion, row)
            except NoScore as error:
                raise NoScore(f"{name} {error}" if len(self.names) > 1 else str(error)) from None
            values.append(value)
        terms = [weight * value for weight, value in zip(self.weights, values) if value is not None]
        if not math.isfinite(sum(terms)):
            raise NoScore("the weighted sum overflowed")
        return RewardResult(
            sum(terms) if terms else None, dict(zip(self.names, values)) if values[1:] else parts
        )

    def check(self, rows: list[bytes]) -> dict[str, Any]:
        return trials.check(self.bindings, [TaskRow(*loads(row)) for row in rows])

    def settle(self, item: tuple[int, str, bytes]) -> tuple[bool | None, str]:
        index, completion, row = item
        task = TaskRow(*loads(row))
        return trials.settle(self.bindings[index], task, lambda: self._one(index, completion, row).value)

    def in_thread(self, item: tuple[str, Any]) -> list[str]:
        def score(binding: BoundReward) -> float | None:
            _seed(0)
            return self._one(self.bindings.index(binding), *item).value

        return trials.in_thread(self.bindings, score)


def _caller(binding: BoundReward, reference_only: bool) -> Callable[[str, Any], Any]:
    """A function of a completion and a row that returns what a plain reward would."""
    if reference_only and binding.direct:
        return binding.direct
    call, unwrap, new = binding.call, binding.unwrap, tuple.__new__
    return lambda completion, row: unwrap(wait(call(completion, new(TaskRow, row))))


def _seed(seed: int) -> None:
    for name in ("random", "numpy.random"):
        if name in sys.modules:
            sys.modules[name].seed(seed)


def _distinct(names: list[str]) -> list[str]:
    return [
        name if names.count(name) == 1 else f"{name}_{names[:index].count(name) + 1}"
        for index, name in enumerate(names)
    ]


def weights_for(names: list[str], given: list[float] | dict[str, float]) -> list[float]:
    if isinstance(given, dict):
        for name in given.keys() - set(names):
            raise SetupError(f"--weight names {name!r}, and the reward's functions are {', '.join(names)}.")
        return [given.get(name, 1.0) for name in names]
    if given and len(given) != len(names):
        raise SetupError(
            f"The number of weights ({len(given)}) differs from that of functions ({', '.join(names)}). "
            "Give one for each, or name them: --weight NAME=0.5."
        )
    return given or [1.0] * len(names)
