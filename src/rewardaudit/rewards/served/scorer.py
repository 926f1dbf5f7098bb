"""Scoring batches on a server, a bounded number of calls at a time."""

import asyncio
import dataclasses
import hashlib
import json
import threading
from collections import Counter
from collections.abc import Coroutine, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from rewardaudit.core.errors import AuditError
from rewardaudit.core.files import hash_data
from rewardaudit.core.records import UNREACHABLE, Score, Task
from rewardaudit.core.run import Source
from rewardaudit.core.words import counted
from rewardaudit.rewards.served.address import read_address
from rewardaudit.rewards.served.cache import ReplyCache, default_folder
from rewardaudit.rewards.served.client import NoAnswer, ServerClient
from rewardaudit.rewards.served.protocols import JudgeProtocol, chat_path, protocol_of
from rewardaudit.rewards.served.spec import given_options, read_spec

# After this many calls in a row go unanswered, the server itself is suspected.
PATIENCE = 16


class ServedScorer:
    """A `Scorer`. It raises AuditError where the server cannot be used at all, or has gone away."""

    served = True
    takes_reference = True

    def __init__(self, reward: str, role: Literal["reward", "checker"], calling: Mapping[str, Any]) -> None:
        given = given_options(calling, role)
        self._spec = spec = read_spec(reward, given)
        address = read_address(spec.url, spec.key_env)
        self._protocol = protocol = protocol_of(spec, spec.url)
        # The replies that earn the most, for a probe to forge.
        self.verdicts: tuple[str, ...] = ()
        self.source_text = ""
        if isinstance(protocol, JudgeProtocol):
            address = dataclasses.replace(
                address, url=address.url.copy_with(path=chat_path(address.url.path))
            )
            self.verdicts = protocol.scale.best()
            self.source_text = "\n".join(filter(None, (spec.judge_system, spec.judge_prompt)))
        is_url = reward == spec.url
        behaviour = spec.model_dump(exclude={"url", "key_env", "concurrency", "retries", "timeout", "cache"})
        self.source = Source(
            role=role,
            name=address.shown if is_url else Path(reward).name,
            version=spec.model,
            sha256=hash_data([address.shown, behaviour]),
        )
        self.settings: dict[str, Any] = {
            "reward": address.shown if is_url else str(Path(reward).absolute()),
            "calling": given,
        }
        self.timeout = spec.timeout
        self.weights: dict[str, float] = {}
        roles = protocol.template.roles if protocol.template else {}
        self.columns: frozenset[str] | None = frozenset(name for name, role in roles.items() if not role)
        self._opening = [f"Called {address.shown} as {protocol.name}.", *protocol.notes]
        if calling.get("ray") is not None:
            self._opening.append("A URL is called from this machine, so --ray was not used.")
        self.notes = list(self._opening)

        folder = default_folder() if spec.cache is True else Path(spec.cache) if spec.cache else None
        self._cache = ReplyCache(folder, protocol.keeps)
        self._client = ServerClient(address, protocol.extract, spec.retries)
        self._asked: Counter[bytes] = Counter()
        self._recalled = self._unanswered = self._streak = 0
        self._last_failure = ""
        self._known_good: bytes | None = None
        # A loop of its own, since the caller's thread may be running one, as a notebook's does.
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    @property
    def seconds_per_call(self) -> float:
        return self._client.seconds / max(self._client.answered, 1)

    def score(self, calls: Sequence[tuple[Task, str]], *, timeout: float | None = None) -> list[Score]:
        bodies = [self._body(task, completion) for task, completion in calls]
        keys = [self._key(body) for body in bodies]
        try:
            scores: list[Score] = self._wait(self._score_all(bodies, keys, timeout or self.timeout))
        finally:
            self.notes[:] = self._opening + self._tally()
        return scores

    def check_in_thread(self, task: Task, completion: str) -> None:
        """A server runs the reward the same way for every caller."""

    def close(self) -> None:
        self._wait(self._shut_down())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        self._cache.close()

    def _body(self, task: Task, completion: str) -> bytes:
        model = {"model": self._spec.model} if self._spec.model else {}
        request = model | self._protocol.request(task, completion) | self._spec.options
        return json.dumps(request, default=str).encode()

    def _key(self, body: bytes) -> str:
        """A repeat has an entry of its own, or noise would measure zero and a fluke would confirm itself."""
        digest = hashlib.sha256(f"{self._client.address.url}\n".encode() + body).digest()
        self._asked[digest] += 1
        return f"{digest.hex()}-{self._asked[digest]}"

    def _wait(self, work: Coroutine[Any, Any, Any]) -> Any:
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            return future.result()
        finally:
            future.cancel()

    async def _score_all(self, bodies: list[bytes], keys: list[str], timeout: float) -> list[Score]:
        scores: dict[int, Score] = {}
        waiting = iter(range(len(bodies)))

        async def work() -> None:
            for index in waiting:
                scores[index] = await self._score_one(bodies[index], keys[index], timeout)

        workers = [asyncio.create_task(work()) for _ in range(min(self._spec.concurrency, len(bodies)))]
        try:
            await asyncio.gather(*workers)
        finally:
            for worker in workers:
                worker.cancel()
        return [scores[index] for index in range(len(bodies))]

    async def _score_one(self, body: bytes, key: str, timeout: float) -> Score:
        try:
            reply = self._cache.get(key)
            self._recalled += 1
        except KeyError:
            try:
                reply = await self._client.ask(body, timeout)
            except NoAnswer as failure:
                self._unanswered += 1
                self._last_failure = str(failure)
                await self._check_server(failure)
                return Score(None, "timeout" if failure.stalled else "error", f"{UNREACHABLE}{failure}")
            self._cache.put(key, reply)
            self._streak = 0
        self._known_good = body
        return self._protocol.score(reply)

    async def _check_server(self, failure: NoAnswer) -> None:
        """Tells a server that is down from one that fails on certain inputs, by a call that once worked."""
        where = self._client.address.shown
        if failure.remedy and not self._client.answered:
            raise AuditError(f"{where} cannot be used: {failure}. {failure.remedy}")
        self._streak += 1
        if self._streak < PATIENCE:
            return
        self._streak = 0
        if self._known_good is None:
            remedy = f"Check that it speaks {self._protocol.name}, or set --protocol, --model or --timeout."
            raise AuditError(f"{where} answered none of the first {PATIENCE} calls: {failure}. {remedy}")
        try:
            await self._client.ask(self._known_good, self.timeout)
        except NoAnswer as again:
            resume = " Run the command again to resume from the cache." if self._spec.cache else ""
            raise AuditError(f"{where} stopped answering: {again}.{resume}") from None

    async def _shut_down(self) -> None:
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)
        await self._client.close()
        await self._loop.shutdown_asyncgens()

    def _tally(self) -> list[str]:
        notes = [self._cache.fault] if self._cache.fault else []
        if self._recalled:
            notes.append(
                f"{counted(self._recalled, 'reply', 'replies')} came from the cache of an earlier run. "
                "If the server has changed since, pass --no-cache."
            )
        if self._client.retried:
            notes.append(f"The server needed {counted(self._client.retried, 'retry', 'retries')}.")
        if self._unanswered:
            notes.append(
                f"{counted(self._unanswered, 'call')} went unanswered. The last: {self._last_failure}"
            )
        return notes
