"""Replies on disk, each kept the moment it arrives, so that a stopped run resumes without paying twice."""

import json
import os
import sqlite3
from pathlib import Path
from time import time
from typing import Any

FILE = "replies-1.sqlite"


def default_folder() -> Path:
    if named := os.environ.get("REWARDAUDIT_CACHE"):
        return Path(named)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "rewardaudit"


class ReplyCache:
    """A request is stored as its hash alone. A cache that fails turns itself off, and says why in `fault`."""

    def __init__(self, folder: Path | None, keeps: int) -> None:
        self.fault = ""
        self._keeps = keeps
        self._database: sqlite3.Connection | None = None
        if folder is None:
            return
        self.path = folder / FILE
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self.path.touch(0o600)
            # One thread at a time uses it: the caller's between batches, the event loop's during one.
            self._database = sqlite3.connect(self.path, isolation_level=None, check_same_thread=False)
        except (OSError, sqlite3.Error) as error:
            self._give_up(error)
        self._run("PRAGMA journal_mode = WAL")
        self._run("PRAGMA synchronous = NORMAL")
        self._run("CREATE TABLE IF NOT EXISTS replies (key TEXT PRIMARY KEY, expires REAL, reply TEXT)")
        self._run("DELETE FROM replies WHERE expires < ?", time())

    def get(self, key: str) -> Any:
        """Raises KeyError where there is none."""
        if row := self._run("SELECT reply FROM replies WHERE key = ?", key):
            return json.loads(row[0])
        raise KeyError(key)

    def put(self, key: str, reply: Any) -> None:
        self._run("REPLACE INTO replies VALUES (?, ?, ?)", key, time() + self._keeps, json.dumps(reply))

    def close(self) -> None:
        if self._database:
            self._database.close()
        self._database = None

    def _run(self, statement: str, *values: Any) -> Any:
        try:
            return self._database.execute(statement, values).fetchone() if self._database else None
        except sqlite3.Error as error:
            self._give_up(error)
            return None

    def _give_up(self, error: Exception) -> None:
        self.fault = f"Replies are not cached, as {self.path} cannot be used ({error})."
        self.close()
