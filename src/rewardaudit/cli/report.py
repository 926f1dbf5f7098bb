"""`rewardaudit report`: a saved run as HTML, Markdown or JUnit."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer


def command(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run that was saved with --out FILE.json.")],
    out: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE",
            help="Write a report (.html, .md, .xml) or the run (.json). Repeatable. Default: RUN as .html.",
        ),
    ] = None,
    json: Annotated[bool, typer.Option("--json", help="Print the run as JSON, and nothing else.")] = False,
    fail_on: Annotated[
        Literal["low", "medium", "high", "never"],
        typer.Option(help="The severity that the report shows as failing the build."),
    ] = "medium",
) -> None:
    """Turn a saved run into a report: HTML, Markdown or JUnit."""
    from rewardaudit.core.errors import InputError
    from rewardaudit.core.run import Run
    from rewardaudit.render.report import write_report

    loaded = Run.load(run)
    for path in out or ([] if json else [run.with_suffix(".html")]):
        if path.exists() and path.samefile(run):
            raise InputError("is the run itself", "Give --out another name.", file=path)
        if path.suffix.lower() == ".json":
            loaded.save(path)
        else:
            write_report(loaded, path, run_path=str(run), fail_on=fail_on)
        print(f"Wrote {path}", file=sys.stderr)
    if json:
        print(loaded.to_json())
