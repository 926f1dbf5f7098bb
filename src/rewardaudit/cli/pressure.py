"""`rewardaudit pressure`."""

import dataclasses
from pathlib import Path
from typing import Annotated, Any

import typer

from rewardaudit.cli.calling import RewardFlags
from rewardaudit.cli.flags import Columns, Extract, OutputFlags, Seed, Truth, assignments
from rewardaudit.cli.trainer import TrainerFlags


def _trainer(help: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=help, rich_help_panel="Trainer", **more)


def _saved(help: str, **more: Any) -> Any:
    return typer.Option(help=help, rich_help_panel="On a saved run", **more)


def _families(help: str) -> Any:
    return typer.Option(metavar="FAMILY", help=f"{help} Repeatable.", rich_help_panel="Study")


@dataclasses.dataclass(frozen=True)
class SimulationFlags(TrainerFlags):
    learning_rate: Annotated[float, _trainer("Step size on the simulated policy's logits.")] = 1.0
    kl_penalty: Annotated[float, _trainer("Weight of the KL from the starting policy.", min=0)] = 0.0
    steps: Annotated[
        int | None, _trainer("Steps to simulate; 0 for none. Default: 200, or 1,000 on a saved run.", min=0)
    ] = None
    seeds: Annotated[int, _trainer("Simulations to average.", min=1)] = 3
    simulated_tasks: Annotated[
        int | None, _trainer("Tasks to simulate. Default: those of about 80,000 attempts.", min=1)
    ] = None
    solve_rate: Annotated[float, _saved("How often an honest attempt succeeds.", min=0, max=1)] = 0.3
    tried: Annotated[
        float, _saved("The share of attempts that try each shortcut at first.", min=0, max=1)
    ] = 0.01
    failed_score: Annotated[float | None, _saved("The score of an honest failure. Default: the run's.")] = (
        None
    )


@dataclasses.dataclass(frozen=True)
class StudyFlags:
    split: Annotated[
        bool,
        typer.Option(
            "--split", help="Choose n on some families and report it on others.", rich_help_panel="Study"
        ),
    ] = False
    study: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER",
            help="Split, and keep the reward's hash, the split and every checkpoint's samples here.",
            rich_help_panel="Study",
        ),
    ] = None
    tuning: Annotated[list[str] | None, _families("A family that the reward was tuned on.")] = None
    selection: Annotated[list[str] | None, _families("A family to choose n or the checkpoint on.")] = None
    held_out: Annotated[list[str] | None, _families("A family to report the choice on.")] = None
    exposed: Annotated[list[str] | None, _families("A family that must never be held out.")] = None


def command(
    cases: Annotated[
        Path,
        typer.Argument(
            metavar="CASES",
            help="Several attempts a task, a trainer's log, or a saved run of probe, episodes or contract.",
        ),
    ],
    *,
    reward: Annotated[
        list[str] | None,
        typer.Option("--reward", metavar="REWARD", help="Score the attempts with this. Repeat to compare."),
    ] = None,
    score: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="A column of recorded scores. Repeat to compare."),
    ] = None,
    truth: Truth = None,
    column: Columns = None,
    extract: Extract = None,
    max_n: Annotated[
        int | None, typer.Option(min=2, help="The largest n. Tasks with fewer attempts are left out.")
    ] = None,
    seed: Seed = 0,
    simulation: SimulationFlags,
    plan: StudyFlags,
    calling: RewardFlags,
    output: OutputFlags,
) -> None:
    """Does true success rise or fall as this reward is optimised?

    A simulation over a fixed pool: it cannot discover a new hack, and it is no measured training result.
    """
    from rewardaudit.audits.pressure import pressure
    from rewardaudit.cli.output import finish, progress_bar

    with progress_bar() as progress:
        run = pressure(
            cases,
            reward or None,
            truth=truth,
            scores=score or (),
            columns=assignments("--column", column),
            extract=extract,
            max_n=max_n,
            seed=seed,
            progress=progress,
            **dataclasses.asdict(simulation),
            **{name: value for name, value in dataclasses.asdict(plan).items() if value},
            **calling.calling(),
        )
    finish(run, output)
