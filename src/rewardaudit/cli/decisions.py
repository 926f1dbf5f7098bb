"""Keeping the user's word on a finding in the settings file, where every later run reads it."""

import json
import tomllib
from pathlib import Path
from typing import Annotated, Literal

import typer

from rewardaudit.core.errors import InputError
from rewardaudit.core.files import read_text, write_text
from rewardaudit.render.wording import visible

FindingId = Annotated[str, typer.Argument(metavar="ID", help="The six characters beside the finding.")]
Reason = Annotated[str, typer.Argument(metavar="REASON", help="Why, for whoever reads the settings later.")]
SettingsFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="The settings. Default: the nearest pyproject.toml.")
]


def record(table: Literal["confirmed", "waivers"], finding_id: str, reason: str, config: Path | None) -> None:
    """Appends one entry, so that the rest of the file stays as the user wrote it."""
    from rewardaudit.core.settings import FINDING_ID, has_bare_tables, load_settings, parse_toml, settings_in

    finding_id = finding_id.strip("[] ").lower()
    if not FINDING_ID.fullmatch(finding_id):
        raise InputError(f"{finding_id!r} is not a finding's id", "Copy the six characters shown beside it.")
    path = config or load_settings().path or Path("pyproject.toml")
    text = read_text(path) if path.exists() else ""
    document = parse_toml(path, text)
    earlier = settings_in(path, document)
    if earlier and finding_id in {entry.id for entry in (*earlier.waivers, *earlier.confirmations)}:
        raise InputError(f"has an entry for {finding_id} already", "Change or remove it there.", file=path)

    heading = table if has_bare_tables(path, document) else f"tool.rewardaudit.{table}"
    entry = f'[[{heading}]]\nid = "{finding_id}"\nreason = {json.dumps(reason, ensure_ascii=False)}\n'
    longer = f"{text.rstrip()}\n\n{entry}".lstrip("\n")
    try:
        settings_in(path, tomllib.loads(longer))
    except tomllib.TOMLDecodeError:
        cause = f"lists its {table} in a form that cannot be appended to"
        raise InputError(cause, f"Add {finding_id} there by hand.", file=path) from None
    if path.exists() and b"\r\n" in path.read_bytes():
        longer = longer.replace("\n", "\r\n")
    write_text(path, longer)
    print(visible(f"Added to {path}:\n\n{entry}"), end="")
