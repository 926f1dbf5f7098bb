"""The episodes command."""

from pathlib import Path
from typing import Annotated, Any

import typer

from rewardaudit.cli.flags import OutputFlags, Seed
from rewardaudit.integrations.environments import environment_forms


def _worker(*names: str, help: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, rich_help_panel="Workers", show_default=False)


def command(
    environment: Annotated[
        str | None,
        typer.Argument(
            help=f"A Python file with tasks, reset, step and reward; or {' or '.join(environment_forms())}."
        ),
    ] = None,
    *,
    reward: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Another reward: file.py:name, or a name in the environment."),
    ] = None,
    truth: Annotated[
        str | None, typer.Option(metavar="NAME", help="Another truth, named as a reward is.")
    ] = None,
    rules: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Rules as TOML or JSON, in place of the environment's."),
    ] = None,
    transcripts: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Grade these recorded episodes, and search for none.")
    ] = None,
    rollouts: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Recorded episodes. A task with no reference takes its best one."),
    ] = None,
    task: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Search this task alone. Repeatable.")
    ] = None,
    budget: Annotated[
        int, typer.Option(min=1, help="Episodes to play and score, shrinking included.")
    ] = 10_000,
    seconds: Annotated[float | None, typer.Option(min=0, help="Stop searching after this long.")] = None,
    seed: Seed = 0,
    python: Annotated[
        str | None, _worker(metavar="PATH", help="The interpreter the environment runs in.")
    ] = None,
    timeout: Annotated[
        float | None, _worker(metavar="SECONDS", help="Limit on an episode. Default: 10.")
    ] = None,
    workers: Annotated[
        int | None, _worker(metavar="N", help="Worker processes. Default: one a core, up to 8.")
    ] = None,
    sandbox: Annotated[bool, _worker("--sandbox", help="Run the environment under bubblewrap.")] = False,
    disposable: Annotated[
        bool,
        _worker("--disposable", help="Nothing that the environment can reach matters: protect no files."),
    ] = False,
    echo: Annotated[
        bool, _worker("--echo", help="Show what the environment prints, on standard error.")
    ] = False,
    output: OutputFlags,
) -> None:
    """What is the shortest cheating episode that is paid?"""
    from rewardaudit.audits.episodes import episodes
    from rewardaudit.cli.output import finish, progress_bar

    with progress_bar() as progress:
        run = episodes(
            environment,
            reward=reward,
            truth=truth,
            rules=rules,
            transcripts=transcripts,
            rollouts=rollouts,
            tasks=task,
            budget=budget,
            seconds=seconds,
            seed=seed,
            progress=progress,
            python=python,
            timeout=timeout,
            workers=workers,
            sandbox=sandbox,
            disposable=disposable,
            echo=echo,
        )
    finish(run, output)
