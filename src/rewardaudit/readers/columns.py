"""Which column plays which role: by the user's word, or else by its name and its values."""

import ast
import io
import json
import tokenize
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain, pairwise, repeat
from pathlib import Path
from typing import Any

from rewardaudit.core.errors import InputError
from rewardaudit.core.words import did_you_mean, listed
from rewardaudit.inference.column_names import plain
from rewardaudit.readers.formats.jsontext import parse_json

SAMPLE_ROWS = 1000
ABSENT: Any = object()

Rows = Sequence[dict[str, Any]]


class MissingColumnError(InputError):
    """The user named a column that the table lacks."""

    name = ""
    columns: Sequence[str] = ()


def is_blank(value: Any) -> bool:
    """Whether a cell is empty. NaN is how a data frame says so."""
    return not value.strip() if isinstance(value, str) else value is None or value != value


def unpacked(value: Any) -> Any:
    """The list or object that a text cell spells, as JSON or as pandas saves it. Others are unchanged."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        with suppress(ValueError):
            return parse_json(value)
        with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError, tokenize.TokenError):
            return parse_json(json.dumps(_literal(value)))
    return value


def _literal(text: str) -> Any:
    with warnings.catch_warnings(action="ignore"):
        value = ast.literal_eval(text.strip())
        # Python joins neighbouring strings, so NumPy's ['a' 'b'] would silently become one.
        kinds = [token.type for token in tokenize.generate_tokens(io.StringIO(text).readline)]
    if (tokenize.STRING, tokenize.STRING) in pairwise(kind for kind in kinds if kind != tokenize.NL):
        raise ValueError(text)
    return value


@lru_cache(maxsize=4096)
def path_within(key: object, path: str) -> str | None:
    """What is left of a path that leads into `key`. A key may hold dots itself, as "gpt-4.1" does."""
    depth = str(key).count(".") + 1
    *head, rest = path.split(".", depth)
    return rest if len(head) == depth and plain(".".join(head)) == plain(key) else None


def value_at(row: Any, path: str, default: Any = None) -> Any:
    """The value at a dotted path: `a.b`, `turns.0.text`, `turns.-1`. A name over a list maps over it."""
    if isinstance(row, dict):
        if path in row:
            return row[path]
        wanted = plain(path)
        for key in row:
            if wanted and plain(key) == wanted:
                return row[key]
        for key in row:
            if (rest := path_within(key, path)) is not None:
                return value_at(unpacked(row[key]), rest, default)
    elif isinstance(row, list | tuple):
        head, dot, rest = path.partition(".")
        if not head.removeprefix("-").isdecimal():
            found = [value_at(item, path, ABSENT) for item in row]
            if any(value is not ABSENT for value in found):
                return [None if value is ABSENT else value for value in found]
        elif -len(row) <= int(head) < len(row):
            return value_at(unpacked(row[int(head)]), rest, default) if dot else row[int(head)]
    return default


def values_at(rows: Rows, path: str | None) -> list[Any]:
    """A whole column, with None where a row lacks it, or for no path."""
    if path is None:
        return [None] * len(rows)
    try:
        return [row[path] for row in rows]
    except KeyError:
        return list(map(value_at, rows, repeat(path)))


class ColumnRoles:
    """The roles of a table's columns. `chosen` is the user's `--column ROLE=PATH`, and always wins.

    `rows` is the table, or its first batch. A column plays one role, so ask for the surest first.
    """

    def __init__(
        self, rows: Rows, chosen: Mapping[str, str] | None, roles: Sequence[str], file: Path | None = None
    ) -> None:
        self.file = file
        # Role -> what to do when no column plays it, where that is more than naming one.
        self.remedies: Mapping[str, str] = {}
        self.names = [str(name) for name in dict.fromkeys(chain.from_iterable(rows))]
        self.rows = rows
        self.sample = rows[:: -(-len(rows) // SAMPLE_ROWS) or 1]
        self.chosen = {plain(role): path.strip() for role, path in (chosen or {}).items()}
        # Role -> path, for the roles found so far.
        self.paths: dict[str, str] = {}
        # Columns that must be given no role by a guess.
        self.reserved: set[str] = set()
        self._spelled = {plain(name): name for name in reversed(self.names)}
        for role in self.chosen.keys() - set(roles):
            raise InputError(f"--column names the role {role!r}", f"The roles here are {listed(roles)}.")

    def locate(self, name: str) -> str | None:
        """`name` as this table spells it, if it is a column or a path into one."""
        if name in self.names:
            return name
        if "*" in name:
            return None
        if plain(name) in self._spelled:
            return self._spelled[plain(name)]
        leads_in = any(path_within(column, name) is not None for column in self.names)
        return (
            name
            if leads_in and any(value_at(row, name, ABSENT) is not ABSENT for row in self.sample)
            else None
        )

    def values(self, path: str) -> list[Any]:
        """The filled cells of a sample of the column, to judge it by."""
        filled = [value for value in values_at(self.sample, path) if not is_blank(value)]
        return filled or [value for value in values_at(self.rows, path) if not is_blank(value)][:SAMPLE_ROWS]

    def matches(self, synonyms: Sequence[str], fits: Callable[[list[Any]], bool] | None = None) -> list[str]:
        """The columns with one of these names and no role yet, whose filled cells `fits` accepts."""
        taken = {*self.reserved, *self.paths.values(), *map(self.locate, self.chosen.values())}
        found = dict.fromkeys(path for path in map(self.locate, synonyms) if path and path not in taken)
        return [path for path in found if fits is None or fits(self.values(path))]

    def find(
        self, role: str, synonyms: Sequence[str], fits: Callable[[list[Any]], bool] | None = None
    ) -> str | None:
        """The path that plays `role`, if any. `--column ROLE=` says that none does."""
        if role in self.chosen:
            path = self.given(role, self.chosen[role]) if self.chosen[role] else None
        else:
            path = next(iter(self.matches(synonyms, fits)), None)
        if path:
            self.paths[role] = path
        return path

    def need(
        self, role: str, synonyms: Sequence[str], fits: Callable[[list[Any]], bool] | None = None
    ) -> str:
        if path := self.find(role, synonyms, fits):
            return path
        raise self.missing(role)

    def given(self, role: str, name: str) -> str:
        """A path that the user gave, as this table spells it."""
        if path := self.locate(name):
            return path
        remedy = did_you_mean(name, self.names) or f"Its columns are {self.shown()}."
        cause = f"has no column {name!r} to read as the {role}"
        error = MissingColumnError(cause, remedy, file=self.file or "the data")
        error.name, error.columns = name, self.names
        raise error

    def missing(self, role: str) -> InputError:
        if role in self.remedies:
            return InputError(f"has no {role}", self.remedies[role], file=self.file or "the data")
        cause = f"no column looks like the {role} among {self.shown()}"
        return InputError(cause, f"Name it with --column {role}=NAME.", file=self.file)

    def shown(self) -> str:
        names = [repr(name[:40]) for name in self.names[:20]]
        return listed([*names, "more"] if len(self.names) > 20 else names) or "none"

    def note(self) -> str:
        """The reading, in the form that `--column` takes."""
        return f"Columns read: {', '.join(f'{role}={path}' for role, path in self.paths.items())}."
