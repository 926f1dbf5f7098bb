"""How every command ends: apply the gate, save the run, show it, and set the exit status."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

import typer
from rich import progress as bars
from rich.console import Console

from rewardaudit.cli.flags import CASE_ENDINGS, OutputFlags
from rewardaudit.core.commands import is_replayable
from rewardaudit.core.earned import conclude
from rewardaudit.core.progress import Progress
from rewardaudit.core.run import Run
from rewardaudit.core.settings import load_settings
from rewardaudit.core.waivers import apply_gate
from rewardaudit.render import ENDINGS
from rewardaudit.render.keeping import keep
from rewardaudit.render.terminal import show
from rewardaudit.render.wording import visible


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on standard error, where that is a terminal. A stage with no work is an announcement."""
    console = Console(stderr=True)
    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
    )
    with bars.Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        line = bar.add_task("Starting", total=None)

        def report(stage: str, done: int, total: int) -> None:
            if total:
                bar.update(line, description=visible(stage), completed=done, total=total)
            else:
                console.print(visible(stage), markup=False, highlight=False, emoji=False, soft_wrap=True)

        yield report


def finish(run: Run, output: OutputFlags, saved: str | None = None) -> NoReturn:
    """`saved` is a run file that already holds these findings, for the replay commands to name."""
    apply_gate(run, load_settings(output.config))
    conclude(run)
    paths = output.out or []
    saved = next((str(path) for path in paths if path.suffix.lower() == ".json"), saved)
    if saved is None and not output.json and (run.partial or (run.findings and is_replayable(run.command))):
        saved = keep(run)
    # Shown first, so that a path that cannot be written does not lose the result.
    if output.json:
        print(run.to_json())
    else:
        show(run, saved, fail_on=output.fail_on, verbose=output.verbose)
    for path in paths:
        if write_output(run, path, saved, output.fail_on) and str(path) != saved and not output.json:
            print(f"Wrote {visible(str(path))}")
    raise typer.Exit(run.exit_status(output.fail_on))


def write_output(run: Run, path: Path, saved: str | None, fail_on: str) -> bool:
    """Returns whether there was anything to write."""
    ending = path.suffix.lower()
    if ending in ENDINGS:
        from rewardaudit.render.report import write_report

        write_report(run, path, run_path=saved, fail_on=fail_on)
    elif ending in CASE_ENDINGS:
        from rewardaudit.readers.export import write_cases

        if not write_cases(run, path):
            print(
                f"No certain finding makes a case, so {visible(str(path))} was not written.", file=sys.stderr
            )
            return False
    else:
        run.save(path)
    return True
