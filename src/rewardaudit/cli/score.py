"""`rewardaudit score`."""

from pathlib import Path
from typing import Annotated

import typer

from rewardaudit.cli.flags import OutputFlags


def command(
    contract: Annotated[Path, typer.Argument(metavar="CONTRACT", help="The scoring scheme, as TOML.")],
    register: Annotated[Path, typer.Argument(metavar="REGISTER", help="The trusted record of the attempts.")],
    output: OutputFlags,
    key_file: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The register's key. Default: $REWARDAUDIT_REGISTER_KEY."),
    ] = None,
    head: Annotated[
        str | None,
        typer.Option(metavar="COUNT:HEX", help="The head that you kept elsewhere, to detect a rollback."),
    ] = None,
    now: Annotated[
        str | None, typer.Option(metavar="TIME", help="Judge deadlines as of this ISO date or time.")
    ] = None,
) -> None:
    """What does each attempt earn, from verified facts alone?"""
    from rewardaudit.audits.contract import score
    from rewardaudit.cli.output import finish, progress_bar

    with progress_bar() as progress:
        run = score(contract, register, key_file=key_file, head=head, now=now, progress=progress)
    finish(run, output)
