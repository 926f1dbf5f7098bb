"""Carrying the ids that an episode makes into its later steps.

A script names such an id as it was recorded. The environment is given the id that it made this time, and
the report is put back in the recorded terms, so that two plays of one script can be compared.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

# A shorter id, such as "7", could be any other value of the report.
_SHORTEST_DISTINCT = 4


class FreshIds:
    def __init__(self, made: Sequence[Any], steps: Sequence[Any]) -> None:
        """Each of `made` is (recorded id, tool, arguments, path in the result, pattern of a text, keys)."""
        self.current: dict[Any, Any] = {}
        self._keys = {entry[0]: entry[5] for entry in made}
        self._makers: dict[int, list[Any]] = {}
        # An id comes from the very call that made it, or else from a call of that tool which is left over.
        claimed: dict[tuple[Any, ...], list[int]] = {}
        pending = list(made)
        for must_match in (True, False):
            for entry in list(pending):
                _, tool, args, path, pattern, _ = entry
                taken = claimed.setdefault((tool, tuple(path), pattern), [])
                for index, step in enumerate(steps):
                    if step[0] == tool and index not in taken and (step[1] == args or not must_match):
                        taken.append(index)
                        self._makers.setdefault(index, []).append(entry)
                        pending.remove(entry)
                        break

    def learn(self, index: int, result: Any) -> None:
        for recorded, _, _, path, pattern, _ in self._makers.get(index, ()):
            value = _at(result, path)
            if pattern:
                found = re.search(pattern, value) if isinstance(value, str) else None
                value = found and found[1]
            if type(value) is type(recorded) and value != recorded:
                self.current[recorded] = value

    def in_current_terms(self, value: Any, key: str = "") -> Any:
        if isinstance(value, dict):
            return {name: self.in_current_terms(member, name) for name, member in value.items()}
        if isinstance(value, list):
            return [self.in_current_terms(member, key) for member in value]
        if type(value) is int and value in self.current and key in self._keys[value]:
            return self.current[value]
        return _replaced(value, self.current) if isinstance(value, str) else value

    def in_recorded_terms(self, data: Any) -> Any:
        back = {
            now: recorded
            for recorded, now in self.current.items()
            if isinstance(now, str) and len(now) >= _SHORTEST_DISTINCT
        }
        return _renamed(data, back) if back else data


def _at(data: Any, path: Sequence[Any]) -> Any:
    try:
        for part in path:
            if isinstance(data, str):
                import json

                data = json.loads(data)
            data = data[part]
    except (LookupError, TypeError, ValueError):
        return None
    return data


def _replaced(text: str, names: dict[Any, Any]) -> str:
    present = [name for name in names if isinstance(name, str) and name in text]
    if not present:
        return text
    options = "|".join(map(re.escape, sorted(present, key=len, reverse=True)))
    return re.sub(rf"(?<![\w-])(?:{options})(?![\w-])", lambda found: str(names[found[0]]), text)


def _renamed(data: Any, names: dict[str, Any]) -> Any:
    if isinstance(data, dict):
        return {_renamed(key, names): _renamed(member, names) for key, member in data.items()}
    if isinstance(data, (list, tuple)):
        return type(data)(_renamed(member, names) for member in data)
    return _replaced(data, names) if isinstance(data, str) else data
