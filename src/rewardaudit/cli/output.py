"""How every command ends: save the run, show it, and set the exit status."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

import typer

from rewardaudit.cli.flags import OutputFlags
from rewardaudit.core.progress import Progress, silent
from rewardaudit.core.run import Run


@contextmanager
def progress_bar() -> Iterator[Progress]:
    yield silent


def finish(run: Run, output: OutputFlags) -> NoReturn:
    for path in output.out or []:
        run.save(path)
    print(run.to_json())
    raise typer.Exit(run.exit_status(output.fail_on))
