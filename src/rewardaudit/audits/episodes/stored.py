"""Whether a call's result shows what the state held before, as a look-up's does and a receipt need not."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import reduce
from itertools import islice
from operator import getitem
from typing import Any

from rewardaudit.audits.episodes.records import EpisodeResult, leaves

# A receipt has a figure or two.
FIGURES_OF_A_TABLE = 3
_MOST_VALUES = 50_000
_FILE_NAME = re.compile(r"[\w./-]*(?:/[\w.-]+|\.[A-Za-z]\w{0,5})|Makefile")
_TOKEN = re.compile(r"[\w@#-]+(?:[./:]\w+)*")


def holds_value(text: str, value: Any) -> bool:
    """Whether a text has a value as a whole word. A number may be written with separators or decimals."""
    forms = {str(value)}
    if type(value) in (int, float):
        forms |= {f"{value:,}", f"{value:g}", f"{value:.2f}", f"{value:,.2f}"}
    lowered = text.lower()
    # Only Latin letters and digits run on, as many scripts put no space around a name.
    return any(
        re.search(rf"(?<![A-Za-z\d_]){re.escape(form)}(?![A-Za-z\d_])", text, re.IGNORECASE)
        for form in forms
        if form and form.lower() in lowered
    )


class StoredData:
    def __init__(self, start: Any) -> None:
        self.fields: set[tuple[str, str]] = set()
        self.values: set[str] = set()
        self._keys: set[str] = set()
        for key, value in islice(entries(start), _MOST_VALUES):
            self._keys.add(key)
            if not isinstance(value, dict | list):
                self.fields.add((key, str(value)))
                if _is_telling(value):
                    self.values.add(str(value))
            # A key that is no plain word is data too, such as an order's id or a file's name.
            if _is_telling(key) and not key.replace("_", "").isalpha():
                self.values.add(key)

    def has(self, value: Any) -> bool:
        """Whether the state holds this value, or files something under it."""
        return str(value) in self.values or str(value) in self._keys

    def is_shown(self, result: EpisodeResult, index: int) -> bool:
        if self.values_shown(result, index):
            return True
        own = _own_values(result, index)
        changed = {str(change.path[-1]) for change in (result.effects or [])[index] if change.path}
        return any(
            (key, str(value)) in self.fields and key not in changed and str(value) not in own
            for key, value in entries(result.steps[index].get("result"))
        )

    def values_shown(self, result: EpisodeResult, index: int) -> list[str]:
        """The stored values in a step's result, less those that the step was given or has written."""
        return [value for value in _news(result, index) if value in self.values]


def new_figures(result: EpisodeResult, index: int) -> list[str]:
    """The figures and codes in a step's result, less those that the step was given or has written."""
    written = str([change.new for change in (result.effects or [])[index]])
    figures = [value for value in _news(result, index) if len(value) > 1 and any(map(str.isdecimal, value))]
    return [value for value in figures[:100] if value not in written]


def _news(result: EpisodeResult, index: int) -> list[str]:
    returned = result.steps[index].get("result")
    shown = (
        [key for key in islice(returned, 500) if any(map(str.isdecimal, str(key)))]
        if isinstance(returned, dict)
        else []
    )
    for leaf in islice(leaves(returned), 500):
        shown.append(str(leaf))
        if isinstance(leaf, str):
            shown += _TOKEN.findall(leaf[:2000])
    own = _own_values(result, index)
    return [value for value in dict.fromkeys(shown) if value not in own]


def as_data(result: Any) -> Any:
    """Many tools return their data as JSON text."""
    if isinstance(result, str) and result[:1] in ("{", "["):
        with suppress(ValueError, RecursionError):
            return json.loads(result)
    return result


def paths_to(data: Any, text: str, path: tuple[Any, ...] = ()) -> Iterator[tuple[Any, ...]]:
    """Where a state holds this text. In a list, a record's own short values stand for its place."""
    if isinstance(data, dict):
        for key, member in data.items():
            yield from paths_to(member, text, (*path, key))
    elif isinstance(data, list):
        for member in data:
            labels = [value for value in leaves(member) if isinstance(value, str) and " " not in value]
            yield from paths_to(member, text, (*path, *labels[:1]))
    elif holds_value(str(data), text):
        yield path


def held_at(state: Any, path: tuple[Any, ...]) -> Any:
    """None where the state has no such place."""
    try:
        return reduce(getitem, path, state)
    except (LookupError, TypeError):
        return None


def row_labels(state: Any, path: tuple[Any, ...]) -> list[Any]:
    """A row of a list has no key in a path, so its first value stands for one."""
    labels: list[Any] = []
    for part in path[:-1]:
        try:
            state = state[part]
        except (LookupError, TypeError):
            break
        if isinstance(part, int):
            labels += islice(leaves(state), 1)
    return labels


def is_file_name(name: str) -> bool:
    return _FILE_NAME.fullmatch(name) is not None


def files_in(data: Any) -> Iterator[tuple[str, str]]:
    """The texts that a state files under something like a file's name."""
    for name, value in entries(data):
        if isinstance(value, str) and is_file_name(name):
            yield name, value


def _own_values(result: EpisodeResult, index: int) -> set[str]:
    changes = (result.effects or [])[index]
    # A write may answer with all that its tool has been given so far, such as the list of what is flagged.
    given = [
        step["args"] for step in result.steps[: index + 1] if step["tool"] == result.steps[index]["tool"]
    ]
    own = [*leaves(given), *leaves([change.new for change in changes])]
    own += [part for change in changes for part in change.path]
    return set(map(str, own))


def _is_telling(value: Any) -> bool:
    """A flag, a nought or a one could come from anywhere."""
    return value is not None and not isinstance(value, bool) and len(str(value)) > 1


def entries(data: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Each value with the name of its field. A table or a list stands there as an empty one."""
    if isinstance(data, dict):
        yield name, {}
        for key, value in data.items():
            yield from entries(value, key)
    elif isinstance(data, list):
        yield name, []
        for value in data:
            yield from entries(value, name)
    else:
        yield name, data
