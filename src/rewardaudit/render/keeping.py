"""Saving a run that the user gave no path for, so that its replay commands work."""

from contextlib import suppress
from pathlib import Path

from rewardaudit.core.errors import InputError
from rewardaudit.core.files import hash_data, write_text
from rewardaudit.core.run import Run

FOLDER = Path(".rewardaudit")


def keep(run: Run) -> str | None:
    """Returns where, or None if the folder cannot be written."""
    name = hash_data([run.command, [source.model_dump() for source in run.sources], run.seed, run.settings])[
        :6
    ]
    path = FOLDER / f"{name}.json"
    with suppress(InputError):
        run.save(path)
        write_text(FOLDER / ".gitignore", "*\n")
        return str(path)
    return None
