"""`rewardaudit report`: a saved run as HTML, Markdown, JUnit or SARIF."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from rewardaudit.cli.flags import check_endings


def command(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run that was saved with --out FILE.json.")],
    out: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE",
            help="Write a report (.html, .md, .xml, .sarif), the run (.json) or its findings as cases"
            " (.jsonl, .csv). Repeatable. Default: RUN as .html.",
            callback=check_endings,
        ),
    ] = None,
    json: Annotated[bool, typer.Option("--json", help="Print the run as JSON, and nothing else.")] = False,
    fail_on: Annotated[
        Literal["low", "medium", "high", "never"],
        typer.Option(help="The severity that the report shows as failing the build."),
    ] = "medium",
) -> None:
    """Turn a saved run into a report: HTML, Markdown, JUnit or SARIF."""
    from rewardaudit.cli.destinations import check_arguments
    from rewardaudit.cli.outdating import UNFINISHED, outdate
    from rewardaudit.cli.output import print_withheld, write_outputs
    from rewardaudit.cli.streams import print_error, unwritten_output
    from rewardaudit.core.earned import conclude
    from rewardaudit.core.run import Run
    from rewardaudit.render.wording import visible

    if not (out or json):
        out = [run.with_suffix(".html")]
        check_arguments({"run": run, "out": out})
    outdate(out or [], "report", UNFINISHED)
    loaded = conclude(Run.load(run))
    written = write_outputs(loaded, out or [], str(run), fail_on)
    for path in written.paths:
        print(f"Wrote {visible(str(path))}", file=sys.stderr)
    if json:
        print(loaded.to_json(), flush=True)
    print_withheld(loaded)
    errors = [*written.errors, *unwritten_output()]
    for error in errors:
        print_error(error)
    if errors:
        raise typer.Exit(2)
