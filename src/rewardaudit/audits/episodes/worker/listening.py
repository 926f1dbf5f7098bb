"""Hearing what the reward expected a message to say, where it compares the two and finds them unequal."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from types import CodeType, FunctionType
from typing import Any

from ....workers.runtime import instrument, sources
from .states import plain


class ReportListener:
    """A check is a comparison's file, line and column, and the side of it that comes from the message."""

    def __init__(self, reward: Any, checks: Sequence[tuple[str, int, int, int]]) -> None:
        self.reward = reward
        # What the message said and what was wanted, at the first check that failed in the latest call.
        self.mismatch: list[Any] | None = None
        self._swaps: list[tuple[FunctionType, CodeType, CodeType]] = []
        for number, file in enumerate(sorted({check[0] for check in checks})):
            sides = {(line, column): side for path, line, column, side in checks if path == file}
            with suppress(OSError, SyntaxError, ValueError):
                self._probe(file, _FileChecks(self, f"__rewardaudit_reports_{number}__", sides))

    def _probe(self, file: str, hook: _FileChecks) -> None:
        with open(file, "rb") as source:
            lines = [line for line, _ in hook.sides]
            probed = instrument.rewritten(source.read(), file, hook.probes, lines)
        for function in sources.reachable(self.reward):
            if function.__code__ in probed:
                function.__globals__[hook.probes.name] = hook
                self._swaps.append((function, function.__code__, probed[function.__code__]))

    def during(self, call: Callable[..., Any], *arguments: Any) -> Any:
        self.mismatch = None
        for function, _, probed in self._swaps:
            function.__code__ = probed
        try:
            return call(*arguments)
        finally:
            for function, own, _ in self._swaps:
                function.__code__ = own


class _FileChecks:
    """What the probes of one file report to."""

    def __init__(self, listener: ReportListener, name: str, sides: dict[tuple[int, int], int]) -> None:
        self.listener, self.sides = listener, sides
        self.probes = instrument.ComparisonProbes(name, sides)
        self._operands: dict[tuple[int, int], Any] = {}

    def operand(self, site: int, index: int, value: Any) -> Any:
        self._operands[site, index] = value
        return value

    def result(self, site: int, value: Any) -> Any:
        check = self.probes.sites[site]
        if self.listener.mismatch is None and value is (check.name == "!="):
            said = self.sides[check.line, check.column]
            # An error here would be raised in the user's code.
            with suppress(Exception):
                self.listener.mismatch = [plain(self._operands[site, side]) for side in (said, 1 - said)]
        return value
