"""The episodes command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rewardaudit.cli.flags import OutputFlags, Seed
from rewardaudit.core.errors import AuditError, InputError
from rewardaudit.integrations.environments import environment_forms

if TYPE_CHECKING:
    from rewardaudit.core.run import Run


def _worker(*names: str, help: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, rich_help_panel="Workers", show_default=False)


def command(
    environment: Annotated[
        str | None,
        typer.Argument(
            help="A Python file with tasks, reset, step and reward; an environment of TRL, verifiers, "
            f"OpenEnv or Inspect; a NeMo Gym server's URL; or {' or '.join(environment_forms())}."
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
    data: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The tasks' rows, for a framework's environment."),
    ] = None,
    draft_rules: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write rules for the uncertain findings, to correct.")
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

    # It may hold the user's own corrections.
    if draft_rules and (draft_rules.exists() or draft_rules.is_symlink()):
        raise InputError("is there already", "Give --draft-rules a new file.", file=draft_rules)
    with progress_bar() as progress:
        run = episodes(
            environment,
            reward=reward,
            truth=truth,
            rules=rules,
            transcripts=transcripts,
            rollouts=rollouts,
            data=data,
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
    if draft_rules:
        _write_draft(run, draft_rules)
    finish(run, output)


def _write_draft(run: "Run", path: Path) -> None:
    from rewardaudit.core.earned import withhold_pass
    from rewardaudit.core.files import write_text

    draft = run.results.get("draft_rules")
    if not draft:
        run.notes.append(f"No rule could be drafted, so {path} was not written.")
        return
    try:
        write_text(path, draft)
    except AuditError as error:
        withhold_pass(run, str(error))
