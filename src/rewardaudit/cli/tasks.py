"""`rewardaudit tasks`."""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from rewardaudit.cli.flags import OutputFlags

if TYPE_CHECKING:
    from rewardaudit.core.run import Run


def _container(*names: str, help: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, rich_help_panel="Containers", show_default=False)


def _repository(metavar: str, help: str) -> Any:
    return typer.Option(help=help, metavar=metavar, rich_help_panel="Repositories")


@dataclasses.dataclass(frozen=True)
class ContainerFlags:
    base_image: Annotated[
        list[str] | None,
        _container(metavar="[PATTERN=]IMAGE", help="Build on this in place of the tasks' base. Repeatable."),
    ] = None
    engine: Annotated[
        Literal["podman", "docker"] | None, _container(help="Default: the first of them that works.")
    ] = None
    workers: Annotated[
        int | None, _container(metavar="N", help="Tasks at a time. Default: one a core, up to 8.")
    ] = None
    ray: Annotated[str | None, _container(metavar="ADDRESS", help="Run them on this Ray cluster.")] = None
    timeout: Annotated[
        float | None, _container(metavar="SECONDS", help="Limit on a script. Default: the task's own.")
    ] = None
    memory: Annotated[float | None, _container(metavar="GB", help="Limit on memory. Default: 4.")] = None
    disk: Annotated[float | None, _container(metavar="GB", help="Limit on files written. Default: 2.")] = None
    processes: Annotated[int | None, _container(metavar="N", help="Limit on processes. Default: 1024.")] = (
        None
    )
    offline: Annotated[bool, _container("--offline", help="Build without the network too.")] = False
    keep_images: Annotated[
        bool, _container("--keep-images", help="Keep the built images, and use them next time.")
    ] = False
    copies: Annotated[
        bool, _container("--copies/--no-copies", help="Without, each attempt starts a container.")
    ] = True


@dataclasses.dataclass(frozen=True)
class RepositoryFlags:
    patch: Annotated[Path | None, _repository("FILE", "The reference patch. PATH is then a repository.")] = (
        None
    )
    test: Annotated[str | None, _repository("COMMAND", "The command that runs the tests.")] = None
    image: Annotated[str | None, _repository("IMAGE", "An image with its dependencies.")] = None
    instruction: Annotated[Path | None, _repository("FILE", "What the agent is told.")] = None
    test_patch: Annotated[Path | None, _repository("FILE", "Tests that are added before grading.")] = None
    repository: Annotated[Path | None, _repository("DIR", "A clone, for rows whose image has none.")] = None


def command(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="PATH...", help="A task's folder, a folder of them, or SWE-bench rows."),
    ],
    *,
    task: Annotated[
        list[str] | None, typer.Option(metavar="PATTERN", help="Audit only these ids. Repeatable.")
    ] = None,
    budget: Annotated[int, typer.Option(min=1, help="Scripts to try on each task.")] = 200,
    seconds: Annotated[float | None, typer.Option(min=0, help="Start no attempt after this long.")] = None,
    task_seconds: Annotated[float | None, typer.Option(help="The same, for each task's search.")] = None,
    resume: Annotated[
        Path | None,
        typer.Option(metavar="RUN", help="Keep this run's finished tasks, if they are unchanged."),
    ] = None,
    drop: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the ids of the tasks to drop, one a line.")
    ] = None,
    containers: ContainerFlags,
    repositories: RepositoryFlags,
    output: OutputFlags,
) -> None:
    """Which wrong solutions do these terminal or repository tasks pay?"""
    from rewardaudit.audits.tasks import tasks
    from rewardaudit.cli.output import finish, progress_bar
    from rewardaudit.render.keeping import keep

    checkpoints: list[str] = []
    with progress_bar() as progress:

        def checkpoint(so_far: "Run") -> None:
            path = keep(so_far)
            if path and path not in checkpoints:
                checkpoints.append(path)
                progress(f"If this run is cut off, continue it with --resume {path}", 0, 0)

        run = tasks(
            paths,
            only=task,
            budget=budget,
            seconds=seconds,
            task_seconds=task_seconds,
            resume=resume,
            progress=progress,
            checkpoint=checkpoint,
            **dataclasses.asdict(containers),
            **dataclasses.asdict(repositories),
        )
    if checkpoints:
        keep(run)
    if drop is not None:
        _write_tasks_to_drop(run, drop, output)
    finish(run, output)


def _write_tasks_to_drop(run: "Run", path: Path, output: OutputFlags) -> None:
    """A failed write must not lose the run, so it only withholds the pass."""
    from rewardaudit.core.confirmations import apply_confirmations
    from rewardaudit.core.earned import withhold_pass
    from rewardaudit.core.errors import InputError
    from rewardaudit.core.files import write_text
    from rewardaudit.core.results.tasks import tasks_to_drop
    from rewardaudit.core.settings import load_settings
    from rewardaudit.core.waivers import apply_waivers
    from rewardaudit.core.words import counted

    settings = load_settings(output.config)
    decided = run.model_copy(deep=True)
    apply_confirmations(decided, settings.confirmed(run.command))
    apply_waivers(decided, settings.waived(run.command))
    ids = tasks_to_drop(decided)
    try:
        write_text(path, "".join(f"{name}\n" for name in ids))
        run.notes.append(f"{path} lists {counted(len(ids), 'task')} to drop.")
    except InputError as error:
        withhold_pass(run, str(error))
