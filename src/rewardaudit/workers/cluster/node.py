"""The Ray actor: an ordinary pool of one worker, so deadlines and crashes are handled as they are locally.

This file is sent by value to a machine that may have nothing but Ray, so at its top it imports the
standard library alone.
"""

import os
import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any


class NodeActor:
    """Each method returns a dict, with "problem" in it where a local pool would raise AuditError."""

    def open(self, parcel: dict[str, Any]) -> dict[str, Any]:
        self.restarts = 0
        self.home = Path(tempfile.mkdtemp(prefix="rewardaudit-node-"))
        places = _unpack(parcel, self.home)
        # What was traced is reported under the paths that the command knows.
        self.origins = {place: path for path, place in places.items()}
        order = _moved(parcel["pool"], places)
        from rewardaudit.core.errors import AuditError
        from rewardaudit.workers.pool import WorkerPool

        try:
            handler = ":".join(order["handler"])
            self.pool = WorkerPool(
                handler, order["argument"], load=order["load"], workers=1, **parcel["options"]
            )
        except AuditError as error:
            return {"problem": str(error)}
        return {
            "about": self.pool.about,
            "notes": self.pool.notes,
            "timeout": self.pool.timeout,
            **self._state(),
        }

    def _state(self) -> dict[str, Any]:
        kind, effects, obstacle = self.pool.confinement
        return {"confinement": (kind.name, effects, obstacle)}

    def map(self, items: Sequence[Any], options: dict[str, Any], state: dict[str, Any]) -> dict[str, Any]:
        """`state` is what the command has asked of the whole pool so far."""
        from rewardaudit.core.errors import AuditError

        try:
            if state["view"]:
                self.pool.confine()
            if state["forbids"]:
                self.pool.forbid_effects()
            if state["restarts"] != self.restarts:
                self.restarts = state["restarts"]
                self.pool.restart()
            self.pool.covers = state["covers"]
            self.pool.give_back_keys(state["masks"])
            results = self.pool.map(items, **options)
            for result in results:
                if type(result) is dict and "events" in result:
                    result["files"] = _moved(result["files"], self.origins)
            return {
                "results": results,
                "seconds_per_call": self.pool.seconds_per_call,
                "reached": {self.origins.get(file, file): lines for file, lines in self.pool.reached.items()},
                **self._state(),
            }
        except AuditError as error:
            return {"problem": str(error)}

    def close(self) -> None:
        if hasattr(self, "pool"):
            self.pool.close()
        shutil.rmtree(self.home, ignore_errors=True)


def _unpack(parcel: dict[str, Any], home: Path) -> dict[str, str]:
    """Writes the parcel's files, and gives the place of each that has moved."""
    places = {path: _write(home / "own" / place, data) for path, (place, data) in parcel["own"].items()}
    # On a shared disk the user's files are used where they are, so the data beside them is found too.
    shared = all(_holds(Path(path), data) for path, data in parcel["files"].items())
    root = "" if shared else str(home / "user")
    if not shared:
        places |= {path: _write(Path(root + path), data) for path, data in parcel["files"].items()}
        os.makedirs(root + parcel["folder"], exist_ok=True)
    if os.path.isdir(root + parcel["folder"]):
        os.chdir(root + parcel["folder"])
    sys.path[:0] = [str(home / "own"), *(root + folder for folder in parcel["imports_from"])]
    return places


def _holds(path: Path, data: bytes) -> bool:
    try:
        return path.read_bytes() == data
    except OSError:
        return False


def _write(path: Path, data: bytes) -> str:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return str(path)


def _moved(data: Any, places: dict[str, str]) -> Any:
    if type(data) is dict:
        return {key: _moved(value, places) for key, value in data.items()}
    if type(data) in (list, tuple):
        return type(data)(_moved(value, places) for value in data)
    return places.get(data, data) if isinstance(data, str) else data
