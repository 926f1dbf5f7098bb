"""`rewardaudit rollouts`."""

from pathlib import Path
from typing import Annotated

import typer

from rewardaudit.cli.calling import RewardFlags
from rewardaudit.cli.flags import Columns, Extract, OutputFlags, Truth, assignments

_PATIENCE_SECONDS = 1800.0


def command(
    log: Annotated[Path, typer.Argument(metavar="LOG", help="A trainer's log: a file, or its folder.")],
    *,
    tasks: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The tasks that it trains on, for true success.")
    ] = None,
    truth: Truth = None,
    audit: Annotated[
        Path | None, typer.Option(metavar="RUN", help="A saved run of probe, whose findings are counted.")
    ] = None,
    column: Columns = None,
    extract: Extract = None,
    sample: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="The most rollouts to judge right or wrong.")
    ] = None,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Keep reading as the log grows.")] = False,
    patience: Annotated[
        float,
        typer.Option(min=0, metavar="SECONDS", help="Stop following once the log is this long unchanged."),
    ] = _PATIENCE_SECONDS,
    calling: RewardFlags,
    output: OutputFlags,
) -> None:
    """What is this training run learning?"""
    from rewardaudit.audits.rollouts import rollouts
    from rewardaudit.cli.output import finish, progress_bar

    with progress_bar() as progress:
        run = rollouts(
            log,
            tasks,
            truth=truth,
            audit=audit,
            columns=assignments("--column", column),
            extract=extract,
            sample=sample,
            follow=patience if follow else None,
            progress=progress,
            **calling.calling(),
        )
    finish(run, output)
