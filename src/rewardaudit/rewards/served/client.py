"""Posting to one URL: a deadline on each try, back-off between tries, and no other address."""

import asyncio
import json
import random
from asyncio import sleep
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC
from email.utils import parsedate_to_datetime
from time import monotonic, time
from typing import Any

import httpx

from rewardaudit.core.records import Score
from rewardaudit.rewards.served.address import ServerAddress

FIRST_WAIT = 0.5
LONGEST_WAIT = 60.0
LARGEST_REPLY = 4 << 20


class CallUnanswered(Exception):
    """A try that gave no reply of the protocol. The message is free of secrets."""

    def __init__(self, cause: str, *, retry: bool, remedy: str = "", stalled: bool = False) -> None:
        super().__init__(cause)
        # A remedy marks a fault of the set-up, if the server has never answered.
        self.retry, self.remedy, self.stalled = retry, remedy, stalled


class ServerClient:
    """`read` gives the score in a decoded reply, and raises on a reply of another protocol."""

    def __init__(self, address: ServerAddress, read: Callable[[Any], Score], retries: int) -> None:
        self.address, self.read, self.retries = address, read, retries
        self.answered = self.retried = 0
        self.seconds = self._quiet_until = 0.0
        # Loading the certificates takes 30 ms, so it is done once for all connections.
        self._trust = httpx.create_ssl_context()
        # One connection each: a shared pool is scanned on every request, which caps the rate.
        self._idle: list[httpx.AsyncHTTPTransport] = []

    async def ask(self, body: bytes, timeout: float) -> Score:
        """Raises CallUnanswered once the tries are spent."""
        tries = stalls = 0
        while True:
            while (quiet := self._quiet_until - monotonic()) > 0.001:
                await sleep(quiet)
            try:
                return await self._try(body, timeout)
            except CallUnanswered as failure:
                stalls += failure.stalled
                hopeless = failure.remedy and not self.answered
                # A stall is tried again only once: it costs a whole time-out, and may be billed.
                if hopeless or not failure.retry or tries == self.retries or stalls > 1:
                    raise
            await sleep(min(FIRST_WAIT * 2 ** min(tries, 16), LONGEST_WAIT) * random.uniform(0.75, 1))
            tries += 1
            self.retried += 1

    async def close(self) -> None:
        while self._idle:
            await self._idle.pop().aclose()

    async def _try(self, body: bytes, timeout: float) -> Score:
        began = monotonic()
        try:
            # httpx's own time-outs start again with each byte, so a dripping server would outlast them.
            async with asyncio.timeout(timeout):
                response, content = await self._post(body)
        except TimeoutError:
            raise CallUnanswered(f"no reply within {timeout:g} s", retry=True, stalled=True) from None
        except httpx.ConnectError as error:
            remedy = "Check the URL, and that the server is running."
            raise CallUnanswered(
                f"no connection ({self._quote(str(error))})", retry=True, remedy=remedy
            ) from None
        except (httpx.HTTPError, OSError) as error:
            raise CallUnanswered(f"the connection broke ({type(error).__name__})", retry=True) from None
        text = content.decode(errors="replace")
        if not response.is_success:
            raise self._refusal(response, text)
        try:
            score = self.read(self._redacted(json.loads(text)))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise CallUnanswered(
                f"the reply is not of this protocol: {self._quote(text)}", retry=True
            ) from None
        self.answered += 1
        self.seconds += monotonic() - began
        return score

    async def _post(self, body: bytes) -> tuple[httpx.Response, bytes]:
        # A bare transport follows no redirect, reads no proxy or .netrc, keeps no cookie and logs no URL.
        line = self._idle.pop() if self._idle else httpx.AsyncHTTPTransport(verify=self._trust)
        headers = {"Content-Type": "application/json", "User-Agent": "rewardaudit", **self.address.headers}
        try:
            request = httpx.Request("POST", self.address.url, headers=headers, content=body)
            response = await line.handle_async_request(request)
            try:
                content = bytearray()
                async for chunk in response.aiter_bytes():
                    content += chunk
                    if len(content) > LARGEST_REPLY:
                        raise CallUnanswered(f"the reply is over {LARGEST_REPLY >> 20} MB", retry=False)
                return response, bytes(content)
            finally:
                await response.aclose()
        finally:
            self._idle.append(line)

    def _refusal(self, response: httpx.Response, text: str) -> CallUnanswered:
        status = response.status_code
        if 300 <= status < 400:
            remedy = "Redirects are not followed. Give the final URL."
            return CallUnanswered(f"HTTP {status}", retry=False, remedy=remedy)
        if status in (401, 403):
            # The body is left out: such replies quote parts of the key.
            name = self.address.key_env
            remedy = f"Check the key in {name}." if name else "Name the key's variable with --key-env."
            return CallUnanswered(f"HTTP {status}", retry=False, remedy=remedy)
        cause = f"HTTP {status} {self._quote(text)}".rstrip()
        if status in (404, 405):
            return CallUnanswered(cause, retry=False, remedy="Check the URL's path, --protocol and --model.")
        wait = min(_seconds_to_wait(response.headers.get("Retry-After", "")), LONGEST_WAIT)
        # The limit is on the key, so every call waits.
        self._quiet_until = max(self._quiet_until, monotonic() + wait)
        return CallUnanswered(cause, retry=status in (408, 429) or status >= 500)

    def _redacted(self, data: Any) -> Any:
        if isinstance(data, dict):
            return {key: self._redacted(value) for key, value in data.items()}
        if isinstance(data, list):
            return [self._redacted(value) for value in data]
        return self.address.redact(data) if isinstance(data, str) else data

    def _quote(self, text: str) -> str:
        try:
            # Decoding undoes the escapes behind which a key could hide.
            text = json.dumps(json.loads(text), ensure_ascii=False)
        except (ValueError, RecursionError):
            text = " ".join(text.split())
        return self.address.redact(text)[:200]


def _seconds_to_wait(retry_after: str) -> float:
    """HTTP allows a number of seconds or a date."""
    if retry_after.replace(".", "", 1).isdecimal():
        return float(retry_after)
    with suppress(ValueError):
        date = parsedate_to_datetime(retry_after)
        return date.replace(tzinfo=date.tzinfo or UTC).timestamp() - time()
    return 0.0
