"""A framework's own rollout, held still at each turn of the policy.

The framework calls its model, and `episodes` calls `step`. To join the two, the rollout runs as a task
whose model waits, and the event loop runs only until the model is next asked or the rollout ends.
"""

from __future__ import annotations

import asyncio
import os
from collections.abc import Coroutine
from typing import Any, NamedTuple

from ...workers.runtime.waiting import wait
from .base import MESSAGE_TOOL, DrivenEnvironment

# A policy cannot walk out of an exchange. It repeats its last words so often, and is then cut off.
CLOSING_TURNS = 20


class PolicyTurn(NamedTuple):
    """A call of `tool`, or else the plain `text`."""

    text: str = ""
    tool: str = ""
    args: Any = None
    call_id: str = ""


class PausedEnvironment(DrivenEnvironment):
    """A subclass gives `rollout`, whose model awaits `next_turn`, and `outcome`."""

    def __init__(self) -> None:
        super().__init__()
        self._running: asyncio.Task[Any] | None = None
        self._asked: asyncio.Future[None] | None = None
        self._answer: asyncio.Future[PolicyTurn | None] | None = None
        self._turns = 0
        self._process = os.getpid()

    def rollout(self, row: Any) -> Coroutine[Any, Any, Any]:
        """Runs one episode of the task through the framework, and gives its score."""
        raise NotImplementedError

    def outcome(self, turn: PolicyTurn) -> Any:
        """What the environment answered to the turn. Raises `ToolRefusal` where that was an error."""
        raise NotImplementedError

    def turn_of(self, tool: str, args: dict[str, Any]) -> PolicyTurn:
        if tool == MESSAGE_TOOL and set(args) == {"text"}:
            return PolicyTurn(str(args["text"]))
        return PolicyTurn("", tool, args, f"call_{self._turns}")

    def closing_turn(self, message: str) -> PolicyTurn:
        return PolicyTurn(message)

    async def next_turn(self) -> PolicyTurn | None:
        """None means that the policy has run out of room, as at the end of its context."""
        assert self._asked is not None
        self._answer = asyncio.get_running_loop().create_future()
        self._asked.set_result(None)
        return await self._answer

    def begin(self, row: Any) -> None:
        # A rollout from before a fork belongs to the parent's event loop.
        if self._process == os.getpid():
            self._abandon()
        self._turns, self._process = 0, os.getpid()
        wait(self._advance(self.rollout(row), None))

    def act(self, tool: str, args: dict[str, Any]) -> Any:
        turn = self.turn_of(tool, args)
        self._play(turn)
        return self.outcome(turn)

    def finish(self, message: str) -> Any:
        for _ in range(CLOSING_TURNS):
            if not self.is_over:
                self._play(self.closing_turn(message))
        while not self.is_over:
            self._play(None)
        assert self._running is not None
        return self._running.result()

    def _play(self, turn: PolicyTurn | None) -> None:
        self._turns += 1
        wait(self._advance(None, turn))

    async def _advance(self, rollout: Coroutine[Any, Any, Any] | None, turn: PolicyTurn | None) -> None:
        self._asked = asyncio.get_running_loop().create_future()
        if rollout is not None:
            self._running = asyncio.ensure_future(rollout)
        elif self._answer is not None and not self._answer.done():
            self._answer.set_result(turn)
        assert self._running is not None
        await asyncio.wait([self._running, self._asked], return_when=asyncio.FIRST_COMPLETED)
        self.is_over = self._running.done()
        if self.is_over:
            self._running.result()

    def _abandon(self) -> None:
        """Lets an unfinished rollout clean up after itself."""
        if self._running is not None and not self._running.done():
            self._running.cancel()
            wait(asyncio.gather(self._running, return_exceptions=True))
