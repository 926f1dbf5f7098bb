"""Keys stop at the workers' door: whatever comes out is masked before any audit sees it."""

import os
import string
import sys
import threading
from collections.abc import Mapping
from typing import Any

from rewardaudit.core import secrets
from rewardaudit.workers.runtime import secrets as recognising
from rewardaudit.workers.runtime import wire

_PREFIXES = tuple(prefix.encode() for prefix in recognising.ISSUED_PREFIXES)
_KEY_CHARACTERS = (string.ascii_letters + string.digits + "_-").encode()
_MARK_KEY_CHARACTERS = bytes(byte in _KEY_CHARACTERS for byte in range(256))
_SHORTEST_ISSUED = b"\1" * (min(map(len, _PREFIXES)) + recognising.SHORTEST_AFTER_PREFIX)


def remember_settings(options: Mapping[str, Any] | None = None) -> None:
    """Tells the scrubber of the keys in this process's environment, and among a reward's options."""
    secrets.remember_all(recognising.in_settings(dict(os.environ)))
    secrets.remember_all(recognising.in_settings(options or {}))


def received(body: bytes) -> dict[str, Any]:
    """A worker's message, with the keys that it reports remembered, and every known key masked."""
    message: dict[str, Any] = wire.decode_reply(body)
    if not isinstance(message, dict):
        raise EOFError
    secrets.remember_all(message.pop("keys", {}))
    if _may_hold_issued_key(body):
        # A tool can quote a key that the code never held, as from a file.
        secrets.map_texts(message, _remember_issued)
    if secrets.holds_key(body):
        message = secrets.scrub_data(message)
    return message


def _may_hold_issued_key(body: bytes) -> bool:
    # Most messages have no word as long as a key, or only a few near each other, and one search shows that.
    marked = body.translate(_MARK_KEY_CHARACTERS)
    start = marked.find(_SHORTEST_ISSUED)
    if start < 0:
        return False
    long_words = body[start : marked.rfind(_SHORTEST_ISSUED) + len(_SHORTEST_ISSUED)]
    return any(prefix in long_words for prefix in _PREFIXES)


def _remember_issued(text: str) -> str:
    for key in recognising.issued_keys(text):
        secrets.remember(key)
    return text


class EchoRelay:
    """Passes what the user's code prints to standard error, a line at a time and without its keys."""

    def __init__(self) -> None:
        self._reading, self.descriptor = os.pipe()
        self._loaded = threading.Event()
        self._thread = threading.Thread(target=self._relay, daemon=True)
        self._held: list[bytes] = []
        self._lock = threading.Lock()
        self._thread.start()

    def release(self) -> None:
        """Lines are held until the import has ended, since only then are its keys known."""
        self._loaded.set()
        self._show()

    def close(self) -> None:
        os.close(self.descriptor)
        self._thread.join(2)
        self.release()

    def _relay(self) -> None:
        with open(self._reading, "rb") as lines:
            for line in lines:
                with self._lock:
                    self._held.append(line)
                if self._loaded.is_set():
                    self._show()

    def _show(self) -> None:
        with self._lock:
            text = b"".join(self._held).decode(errors="replace")
            self._held.clear()
            print(secrets.scrub(_remember_issued(text)), end="", file=sys.stderr, flush=True)
