"""Writing a run as a report, in the form that the file's ending names."""

from importlib import import_module
from os import PathLike
from pathlib import Path

from rewardaudit.core.destinations import check_destinations
from rewardaudit.core.errors import InputError
from rewardaudit.core.files import write_text
from rewardaudit.core.run import Run
from rewardaudit.render import ENDINGS
from rewardaudit.render.forms.outline import outline_of


def write_report(
    run: Run, path: str | PathLike[str], *, run_path: str | None = None, fail_on: str = "medium"
) -> None:
    """`run_path` is where the run is saved, for the replay commands. `fail_on` is a severity or "never"."""
    path = Path(path)
    if path.suffix.lower() not in ENDINGS:
        raise InputError(
            "names no form of report", "End it in .html, .md, .xml (JUnit) or .sarif.", file=path
        )
    check_destinations({"the report": path}, [run, run_path])
    form = import_module(f"rewardaudit.render.forms.{ENDINGS[path.suffix.lower()]}")
    write_text(path, form.render(outline_of(run, run_path, fail_on)))
