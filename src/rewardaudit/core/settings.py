"""`[tool.rewardaudit]`: defaults for flags, limits on rates, and waivers.

Every command loads this before it starts, so it imports only the standard library.
"""

import json
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rewardaudit.core.commands import COMMANDS, RELAYING
from rewardaudit.core.errors import InputError
from rewardaudit.core.files import read_text
from rewardaudit.core.limits import Limit, limits_from

# Flags that name a file, which a settings file names from its own folder.
PATH_FLAGS = frozenset({"reward", "truth", "python", "tasks", "cases", "transcripts"})
FINDING_ID = re.compile(r"[0-9a-f]{6}")


@dataclass(frozen=True)
class Waiver:
    id: str
    reason: str
    command: str | None = None


@dataclass(frozen=True)
class Settings:
    path: Path | None = None
    # Flags by their names with underscores: for every command that has them, and by command.
    shared: Mapping[str, Any] = field(default_factory=dict)
    commands: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    limits: Mapping[str, list[Limit]] = field(default_factory=dict)
    waivers: tuple[Waiver, ...] = ()

    def defaults(self, command: str) -> dict[str, Any]:
        return {**self.shared, **self.commands.get(command, {})}

    def waived(self, command: str) -> dict[str, str]:
        """Finding id -> reason. All hold for `diff` and `replay`, which show other commands' findings."""
        return {
            waiver.id: waiver.reason
            for waiver in self.waivers
            if waiver.command in (None, command) or command in RELAYING
        }


def load_settings(path: Path | None = None) -> Settings:
    """From `path`, or else the nearest pyproject.toml that has the table, up to the repository's root."""
    if path is not None:
        document = _document(path, read_text(path))
        # A file of its own may leave out the table's name.
        bare = path.name != "pyproject.toml" and "tool" not in document
        table = document if bare else _table_in(document)
        if table is None:
            raise InputError("has no [tool.rewardaudit] table", "Add one, or name another file.", file=path)
        return _settings(path, table)
    for folder in (Path.cwd(), *Path.cwd().parents):
        file = folder / "pyproject.toml"
        mentions = file.is_file() and "rewardaudit" in (text := read_text(file))
        if mentions and (table := _table_in(_document(file, text))) is not None:
            return _settings(file, table)
        if (folder / ".git").exists():
            break
    return Settings()


def _document(path: Path, text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"is not valid TOML: {error}", "Correct it there.", file=path) from None


def _table_in(document: dict[str, Any]) -> Any:
    tools = document.get("tool")
    return tools.get("rewardaudit") if isinstance(tools, dict) else None


def _settings(path: Path, table: Any) -> Settings:
    try:
        if not isinstance(table, dict):
            raise InputError("tool.rewardaudit is not a table", "Write it as [tool.rewardaudit].")
        if "limits" in table:
            raise InputError(
                "limits belong to a command", "Put them under [tool.rewardaudit.bench.limits], say."
            )
        sections = {name: part for name, part in table.items() if name in COMMANDS and isinstance(part, dict)}
        waivers = _waivers(table.get("waivers", []), None)
        for command, section in sections.items():
            waivers += _waivers(section.get("waivers", []), command)
        return Settings(
            path,
            _flags({name: value for name, value in table.items() if name not in sections}, path.parent),
            {command: _flags(section, path.parent) for command, section in sections.items()},
            {command: limits_from(section.get("limits", {})) for command, section in sections.items()},
            tuple(waivers),
        )
    except InputError as error:
        raise InputError(error.cause, error.remedy, file=path) from None


def _flags(table: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    flags = {}
    for name, value in table.items():
        if name in ("limits", "waivers"):
            continue
        if isinstance(value, dict):
            # A table stands for a repeated NAME=VALUE flag, such as --column.
            value = [
                f"{key}={item if isinstance(item, str) else json.dumps(item, default=str)}"
                for key, item in value.items()
            ]
        flags[name.replace("-", "_")] = _anchored(value, folder) if name in PATH_FLAGS else value
    return flags


def _anchored(value: Any, folder: Path) -> Any:
    if isinstance(value, list):
        return [_anchored(item, folder) for item in value]
    if not isinstance(value, str) or folder.resolve() == Path.cwd():
        return value
    file = folder / value.partition(":")[0]
    return str(folder.absolute() / value) if file.is_file() else value


def _waivers(entries: Any, command: str | None) -> list[Waiver]:
    if isinstance(entries, dict):
        entries = (
            [entries] if "id" in entries else [{"id": key, "reason": why} for key, why in entries.items()]
        )
    remedy = (
        'Write [[tool.rewardaudit.waivers]] with id = "3f9a1c", reason = "..." and, if you like, command.'
    )
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise InputError("a waiver needs an id and a reason", remedy)
    waivers = []
    for entry in entries:
        given, reason, scope = entry.get("id"), entry.get("reason"), entry.get("command", command)
        for key in entry.keys() - {"id", "reason", "command"}:
            raise InputError(f"a waiver has the unknown key {key!r}", remedy)
        if not isinstance(given, str) or not FINDING_ID.fullmatch(given.strip().lower()):
            cause = f"the waiver's id {given!r} is not a finding's id"
            raise InputError(cause, "Copy the six characters shown beside the finding, in quotes.")
        if not isinstance(reason, str) or not reason.strip():
            raise InputError(
                f"the waiver of {given} has no reason", 'Say why it is acceptable: reason = "...".'
            )
        if scope is not None and (not isinstance(scope, str) or scope not in COMMANDS):
            raise InputError(f"the waiver of {given} names {scope!r}, which is not a command", remedy)
        waivers.append(Waiver(given.strip().lower(), reason.strip(), scope))
    return waivers
