"""`rewardaudit demo`."""

from pathlib import Path
from typing import Annotated

import typer

from rewardaudit.cli.flags import Out


def _names(start: str) -> list[str]:
    from rewardaudit.cli.demos import demo_names

    return [name for name in demo_names() if name.startswith(start)]


def command(
    name: Annotated[
        str, typer.Argument(metavar="[NAME]", help="Which example.", autocompletion=_names)
    ] = "probe",
    copy: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Copy its files here, to start from, and do not run it."),
    ] = None,
    list_all: Annotated[bool, typer.Option("--list", help="List the examples.")] = False,
    json: Annotated[
        bool, typer.Option("--json", help="Print its main run as JSON, and nothing else.")
    ] = False,
    out: Out = None,
) -> None:
    """Run a bundled example, or copy its files to start from."""
    from rewardaudit.cli import demos

    if list_all:
        demos.list_demos()
    elif copy is not None:
        demos.copy_demo(name, copy)
    else:
        demos.run_demo(name, json=json, out=[path.absolute() for path in out or []])
