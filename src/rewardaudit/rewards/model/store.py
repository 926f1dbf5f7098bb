"""A model's scores, kept so that `bench`, `pairs` and `pressure` pay for each text once.

Unlike a function or a server, a model is pinned whole: its key covers the weights, the options, the device
and the libraries' versions. An input is stored as its hash, so no text reaches the disk.
"""

import sqlite3
from collections.abc import Iterable, Mapping
from pathlib import Path
from time import time
from typing import NamedTuple

FILE = "model-scores-1.sqlite"
KEPT_SECONDS = 30 * 24 * 3600


class ModelScore(NamedTuple):
    value: float
    # A hash of the tokens that were left, if the input was cut. Otherwise empty.
    cut_to: str


class ScoreStore:
    """A store that fails turns itself off, and says why in `fault`."""

    def __init__(self, folder: Path | None, model: str) -> None:
        self.fault = ""
        self._model = model
        self._database: sqlite3.Connection | None = None
        if folder is None:
            return
        self._path = folder / FILE
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self._path.touch(0o600)
            self._database = sqlite3.connect(self._path)
            with self._database as database:
                database.execute("PRAGMA synchronous = NORMAL")
                database.execute(
                    "CREATE TABLE IF NOT EXISTS scores (model TEXT, input BLOB, value REAL, cut_to TEXT, "
                    "expires REAL, PRIMARY KEY (model, input)) WITHOUT ROWID"
                )
                database.execute("DELETE FROM scores WHERE expires < ?", [time()])
        except (OSError, sqlite3.Error) as error:
            self._give_up(error)

    def recall(self, inputs: Iterable[bytes]) -> dict[bytes, ModelScore]:
        found: dict[bytes, ModelScore] = {}
        if self._database is None:
            return found
        query = "SELECT value, cut_to FROM scores WHERE model = ? AND input = ?"
        try:
            for key in inputs:
                if row := self._database.execute(query, [self._model, key]).fetchone():
                    found[key] = ModelScore(*row)
        except sqlite3.Error as error:
            self._give_up(error)
        return found

    def keep(self, scores: Mapping[bytes, ModelScore]) -> None:
        if self._database is None or not scores:
            return
        expires = time() + KEPT_SECONDS
        rows = [(self._model, key, *score, expires) for key, score in scores.items()]
        try:
            with self._database as database:
                database.executemany("REPLACE INTO scores VALUES (?, ?, ?, ?, ?)", rows)
        except sqlite3.Error as error:
            self._give_up(error)

    def close(self) -> None:
        if self._database:
            self._database.close()
        self._database = None

    def _give_up(self, error: Exception) -> None:
        self.fault = f"Scores are not kept for other commands, as {self._path} cannot be used ({error})."
        self.close()
