"""The flags that describe the user's trainer."""

import dataclasses
from typing import Annotated, Literal

import typer

_ADVANTAGES = "GRPO scaled by the group's spread, GRPO unscaled, or leave-one-out."


@dataclasses.dataclass(frozen=True)
class TrainerFlags:
    group_size: Annotated[
        int, typer.Option(min=2, max=256, help="Rollouts compared in a group.", rich_help_panel="Trainer")
    ] = 8
    advantage: Annotated[
        Literal["grpo", "unscaled", "loo"],
        typer.Option(help=_ADVANTAGES, rich_help_panel="Trainer"),
    ] = "grpo"


@dataclasses.dataclass(frozen=True)
class JobTrainerFlags:
    """The same flags, for a command that can take them from the job's config or script."""

    group_size: Annotated[
        int | None,
        typer.Option(
            min=2,
            max=256,
            help="Rollouts compared in a group. Default: the job's, or 8.",
            rich_help_panel="Trainer",
        ),
    ] = None
    advantage: Annotated[
        Literal["grpo", "unscaled", "loo"] | None,
        typer.Option(help=f"{_ADVANTAGES} Default: the job's, or grpo.", rich_help_panel="Trainer"),
    ] = None
