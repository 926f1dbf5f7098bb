"""`rewardaudit replay`."""

from pathlib import Path
from typing import Annotated

import typer

from rewardaudit.cli.calling import RewardFlags
from rewardaudit.cli.flags import OutputFlags


def command(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A saved run.")],
    finding: Annotated[
        str | None, typer.Argument(metavar="[FINDING]", help="An id or a code. Default: all.")
    ] = None,
    *,
    reward: Annotated[
        str | None, typer.Option(help="Another reward, contract or environment. Default: the run's own.")
    ] = None,
    calling: RewardFlags,
    output: OutputFlags,
) -> None:
    """Try a run's findings again, on the reward as it is now."""
    from rewardaudit.audits.replay import replay
    from rewardaudit.cli.output import finish

    replayed = replay(run, finding, reward=reward, **calling.calling())
    finish(replayed, output, None if reward else str(run))
