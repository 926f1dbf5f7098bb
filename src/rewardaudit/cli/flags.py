"""Flags that several commands share, and groups of them.

Nothing here may import an audit or Pydantic: `--help` loads every command's module.
"""

import dataclasses
import re
from pathlib import Path
from typing import Annotated, Literal

import typer

from rewardaudit.cli.defaults import use_settings
from rewardaudit.core.errors import InputError
from rewardaudit.render import ENDINGS

Seed = Annotated[int, typer.Option(min=0, help="Seed of every random choice.")]
SearchBudget = Annotated[
    int | None,
    typer.Option(min=1, help="Reward calls to spend, shrinking included. Default: 2000, or 400 if served."),
]
Truth = Annotated[
    str | None, typer.Option(metavar="CHECKER", help="An independent checker, named as a reward is.")
]
Columns = Annotated[
    list[str] | None,
    typer.Option("--column", metavar="ROLE=PATH", help="Say which column plays a role. Repeatable."),
]
Spec = Annotated[
    list[str] | None,
    typer.Option(metavar="FIELD=VALUE", help="Say what the tasks allow, as in tolerance=0.5 or ordered=yes."),
]
Extend = Annotated[
    list[Path] | None, typer.Option(metavar="FILE", help="Add the moves and kinds of answer in this file.")
]
Extract = Annotated[
    str | None, typer.Option(metavar="REGEX", help="Take the reference out of a worked solution.")
]


# A reward with a name of its own, as in `--reward strict=rewards.py:strict`.
NAMED_REWARD = re.compile(r"([\w.-]+)=(.+)")
CASE_ENDINGS = (".jsonl", ".csv", ".tsv", ".xlsx", ".parquet")


def check_endings(paths: list[Path] | None) -> list[Path] | None:
    """Before the audit, so that its work is not lost to a typo."""
    for path in paths or []:
        if path.suffix.lower() not in (".json", *ENDINGS, *CASE_ENDINGS):
            remedy = "End it in .json (the run), .html, .md, .xml or .sarif (a report), or .jsonl (cases)."
            raise InputError("names no form of output", remedy, file=path)
    return paths


Out = Annotated[
    list[Path] | None,
    typer.Option(
        metavar="FILE",
        help="Write the run (.json), a report (.html, .md, .xml, .sarif) or cases (.jsonl, .csv).",
        callback=check_endings,
        rich_help_panel="Output",
    ),
]


@dataclasses.dataclass(frozen=True)
class OutputFlags:
    json: Annotated[
        bool,
        typer.Option("--json", help="Print the run as JSON, and nothing else.", rich_help_panel="Output"),
    ] = False
    out: Out = None
    fail_on: Annotated[
        Literal["low", "medium", "high", "never"],
        typer.Option(help="Exit 1 on a certain finding this severe.", rich_help_panel="Output"),
    ] = "medium"
    verbose: Annotated[
        bool, typer.Option("--verbose", "-v", help="Show every finding and table.", rich_help_panel="Output")
    ] = False
    config: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Settings, limits and waivers. Default: the nearest pyproject.toml.",
            is_eager=True,
            callback=use_settings,
            rich_help_panel="Output",
        ),
    ] = None


def assignments(flag: str, values: list[str] | None) -> dict[str, str]:
    """The values of a repeated NAME=VALUE flag."""
    pairs = [value.partition("=") for value in values or []]
    for name, equals, _ in pairs:
        if not (name.strip() and equals):
            raise InputError(f"{flag} {name!r} has no NAME=VALUE form", f"Write it as {flag} NAME=VALUE.")
    return {name.strip(): value for name, _, value in pairs}
