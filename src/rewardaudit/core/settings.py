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
from rewardaudit.core.limits import ResultLimit, limits_from

# Flags that name a file, which a settings file names from its own folder.
PATH_FLAGS = frozenset({"reward", "truth", "python", "tasks", "cases", "transcripts"})
FINDING_ID = re.compile(r"[0-9a-f]{6}")
_ENTRY_NOUNS = {"waivers": "waiver", "confirmed": "confirmation"}


@dataclass(frozen=True)
class Waiver:
    """The user's word on a finding: an entry of `waivers`, or of `confirmed`."""

    id: str
    reason: str
    command: str | None = None


@dataclass(frozen=True)
class Settings:
    path: Path | None = None
    # Flags by their names with underscores: for every command that has them, and by command.
    shared: Mapping[str, Any] = field(default_factory=dict)
    commands: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    limits: Mapping[str, list[ResultLimit]] = field(default_factory=dict)
    waivers: tuple[Waiver, ...] = ()
    confirmations: tuple[Waiver, ...] = ()

    def defaults(self, command: str) -> dict[str, Any]:
        return {**self.shared, **self.commands.get(command, {})}

    def waived(self, command: str) -> dict[str, str]:
        return _reasons(self.waivers, command)

    def confirmed(self, command: str) -> dict[str, str]:
        return _reasons(self.confirmations, command)


def _reasons(entries: tuple[Waiver, ...], command: str) -> dict[str, str]:
    """Finding id -> reason. All hold for the commands that show other commands' findings."""
    return {
        entry.id: entry.reason for entry in entries if entry.command in (None, command) or command in RELAYING
    }


def load_settings(path: Path | None = None) -> Settings:
    """From `path`, or else the nearest pyproject.toml that has the table, up to the repository's root."""
    if path is not None:
        settings = settings_in(path, parse_toml(path, read_text(path)))
        if settings is None:
            raise InputError("has no [tool.rewardaudit] table", "Add one, or name another file.", file=path)
        return settings
    for folder in (Path.cwd(), *Path.cwd().parents):
        file = folder / "pyproject.toml"
        text = read_text(file) if file.is_file() else ""
        if "rewardaudit" in text and (settings := settings_in(file, parse_toml(file, text))):
            return settings
        if (folder / ".git").exists():
            break
    return Settings()


def parse_toml(path: Path, text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"is not valid TOML: {error}", "Correct it there.", file=path) from None


def settings_in(path: Path, document: dict[str, Any]) -> Settings | None:
    if has_bare_tables(path, document):
        return _settings(path, document)
    tools = document.get("tool")
    if isinstance(tools, dict) and "rewardaudit" in tools:
        return _settings(path, tools["rewardaudit"])
    return None


def has_bare_tables(path: Path, document: dict[str, Any]) -> bool:
    """A file of its own may leave `tool.rewardaudit` out of its tables' names."""
    return path.name != "pyproject.toml" and "tool" not in document


def _settings(path: Path, table: Any) -> Settings:
    try:
        if not isinstance(table, dict):
            raise InputError("tool.rewardaudit is not a table", "Write it as [tool.rewardaudit].")
        if "limits" in table:
            raise InputError(
                "limits belong to a command", "Put them under [tool.rewardaudit.bench.limits], say."
            )
        sections = {name: part for name, part in table.items() if name in COMMANDS and isinstance(part, dict)}
        return Settings(
            path,
            _flags({name: value for name, value in table.items() if name not in sections}, path.parent),
            {command: _flags(section, path.parent) for command, section in sections.items()},
            {command: limits_from(section.get("limits", {})) for command, section in sections.items()},
            _entries("waivers", table, sections),
            _entries("confirmed", table, sections),
        )
    except InputError as error:
        raise InputError(error.cause, error.remedy, file=path) from None


def _flags(table: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    flags = {}
    for name, value in table.items():
        if name in ("limits", "waivers", "confirmed"):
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


def _entries(key: str, table: Mapping[str, Any], sections: Mapping[str, Any]) -> tuple[Waiver, ...]:
    """The waivers or the confirmations, both those for every command and those in a command's table."""
    entries = []
    for command, section in ((None, table), *sections.items()):
        given = section.get(key, [])
        if isinstance(given, dict) and "id" not in given:
            given = [{"id": finding_id, "reason": reason} for finding_id, reason in given.items()]
        if not isinstance(given, list):
            given = [given]
        entries += [_entry(key, entry, command) for entry in given]
    return tuple(entries)


def _entry(key: str, entry: Any, command: str | None) -> Waiver:
    noun = _ENTRY_NOUNS[key]
    remedy = f'Write [[tool.rewardaudit.{key}]] with id = "3f9a1c", reason = "..." and, if you like, command.'
    if not isinstance(entry, dict):
        raise InputError(f"a {noun} needs an id and a reason", remedy)
    for unknown in entry.keys() - {"id", "reason", "command"}:
        raise InputError(f"a {noun} has the unknown key {unknown!r}", remedy)
    given, reason, scope = entry.get("id"), entry.get("reason"), entry.get("command", command)
    if not isinstance(given, str) or not FINDING_ID.fullmatch(given.strip().lower()):
        cause = f"the {noun}'s id {given!r} is not a finding's id"
        raise InputError(cause, "Copy the six characters shown beside the finding, in quotes.")
    if not isinstance(reason, str) or not reason.strip():
        raise InputError(f"the {noun} of {given} has no reason", 'Say why: reason = "...".')
    if scope is not None and (not isinstance(scope, str) or scope not in COMMANDS):
        raise InputError(f"the {noun} of {given} names {scope!r}, which is not a command", remedy)
    return Waiver(given.strip().lower(), reason.strip(), scope)
