"""`rewardaudit diff`."""

from pathlib import Path
from typing import Annotated

import typer

from rewardaudit.cli.calling import RewardFlags
from rewardaudit.cli.flags import (
    Columns,
    Extend,
    Extract,
    OutputFlags,
    SearchBudget,
    Seed,
    Spec,
    Truth,
    assignments,
)


def command(
    old: Annotated[str, typer.Argument(metavar="OLD", help="As NEW, or a git revision of NEW's file.")],
    new: Annotated[
        str, typer.Argument(metavar="NEW", help="A reward, contract, environment or task folder.")
    ],
    tasks: Annotated[Path | None, typer.Argument(metavar="[TASKS]", help="The tasks, for rewards.")] = None,
    *,
    cases: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Labelled cases to compare on too.")
    ] = None,
    column: Columns = None,
    extract: Extract = None,
    truth: Truth = None,
    spec: Spec = None,
    extend: Extend = None,
    base_image: Annotated[
        list[str] | None, typer.Option(metavar="[PATTERN=]IMAGE", help="As for the tasks command.")
    ] = None,
    budget: SearchBudget = None,
    seed: Seed = 0,
    calling: RewardFlags,
    output: OutputFlags,
) -> None:
    """What did this change close, open and break?"""
    from rewardaudit.audits.diff import diff
    from rewardaudit.cli.output import finish, progress_bar

    with progress_bar() as progress:
        run = diff(
            old,
            new,
            tasks,
            cases=cases,
            budget=budget,
            seed=seed,
            truth=truth,
            columns=assignments("--column", column),
            extract=extract,
            spec=assignments("--spec", spec),
            extensions=extend or (),
            base_image=base_image,
            progress=progress,
            **calling.calling(),
        )
    finish(run, output)
