"""Flags that several commands share, and groups of them.

Nothing here may import an audit or Pydantic: `--help` loads every command's module.
"""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from rewardaudit.core.errors import InputError

Seed = Annotated[int, typer.Option(min=0, help="Seed of every random choice.")]
Budget = Annotated[int, typer.Option(min=1, help="Reward calls to spend, shrinking included.")]
Truth = Annotated[
    str | None, typer.Option(metavar="CHECKER", help="An independent checker, named as a reward is.")
]
Columns = Annotated[
    list[str] | None,
    typer.Option("--column", metavar="ROLE=PATH", help="Say which column plays a role. Repeatable."),
]
Extract = Annotated[
    str | None, typer.Option(metavar="REGEX", help="Take the reference out of a worked solution.")
]


@dataclasses.dataclass(frozen=True)
class OutputFlags:
    json: Annotated[
        bool,
        typer.Option("--json", help="Print the run as JSON, and nothing else.", rich_help_panel="Output"),
    ] = False
    out: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE",
            help="Write the run (.json) or a report (.html, .md, .xml). Repeatable.",
            rich_help_panel="Output",
        ),
    ] = None
    fail_on: Annotated[
        Literal["low", "medium", "high", "never"],
        typer.Option(help="Exit 1 on a certain finding this severe.", rich_help_panel="Output"),
    ] = "medium"
    verbose: Annotated[
        bool, typer.Option("--verbose", "-v", help="Show every finding and table.", rich_help_panel="Output")
    ] = False


def assignments(flag: str, values: list[str] | None) -> dict[str, str]:
    """The values of a repeated NAME=VALUE flag."""
    pairs = [value.partition("=") for value in values or []]
    for name, equals, _ in pairs:
        if not (name.strip() and equals):
            raise InputError(f"{flag} {name!r} has no NAME=VALUE form", f"Write it as {flag} NAME=VALUE.")
    return {name.strip(): value for name, _, value in pairs}


def expand_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Lets a command take a dataclass of flags as one parameter. Typer sees the fields as flags."""
    parameters: list[inspect.Parameter] = []
    groups: dict[str, Any] = {}
    for name, parameter in inspect.signature(command).parameters.items():
        if isinstance(parameter.annotation, type) and dataclasses.is_dataclass(parameter.annotation):
            groups[name] = parameter.annotation
            parameters += inspect.signature(parameter.annotation).parameters.values()
        else:
            parameters.append(parameter)

    @functools.wraps(command)
    def expanded(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(
                **{field.name: values.pop(field.name) for field in dataclasses.fields(group)}
            )
        command(**values)

    flat = [parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY) for parameter in parameters]
    expanded.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    expanded.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return expanded
