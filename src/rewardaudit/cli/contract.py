"""`rewardaudit contract`."""

from pathlib import Path
from typing import Annotated

import typer

from rewardaudit.cli.flags import OutputFlags, Seed


def command(
    file: Annotated[Path, typer.Argument(metavar="CONTRACT", help="A scoring scheme, as TOML.")],
    output: OutputFlags,
    starter: Annotated[
        bool, typer.Option("--starter", help="Write a commented contract to this new file, and stop.")
    ] = False,
    budget: Annotated[
        int | None,
        typer.Option(
            min=1, help="Behaviours to score, shrinking included. Default: the contract's, or 3000."
        ),
    ] = None,
    seed: Seed = 0,
) -> None:
    """Does this scoring scheme reward the wrong behaviour?"""
    from rewardaudit.audits.contract import contract, write_starter
    from rewardaudit.cli.output import finish, progress_bar

    if starter:
        write_starter(file)
        typer.echo(f"Wrote {file}. Edit it, then run this command on it without --starter.", err=output.json)
        return
    with progress_bar() as progress:
        run = contract(file, budget=budget, seed=seed, progress=progress)
    finish(run, output)
