"""Finding the tasks under the paths that the user gave."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from rewardaudit.core.errors import InputError
from rewardaudit.core.terminal_tasks import TaskListing, TerminalTask
from rewardaudit.readers.terminal import harbor, terminal_bench
from rewardaudit.readers.terminal.repositories import RepositoryOptions, repository_task, row_tasks

# A folder that has one of these files is a task, and the function reads it.
_READERS: dict[str, Callable[[Path, str], TerminalTask]] = {
    "task.toml": harbor.read_task,
    "task.yaml": terminal_bench.read_task,
    "instruction.md": harbor.read_task,
}
# The subject of the finding that all tasks share, which no task may therefore be called.
HARNESS = "harness"


def find_tasks(paths: Sequence[Path], options: RepositoryOptions) -> list[TaskListing]:
    found: list[TaskListing] = []
    folders: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise InputError("there is no such file or folder", "Check the path.", file=path)
        if path.is_file() and path.name in _READERS:
            folders.setdefault(path.parent.resolve(), path.parent)
        elif path.is_file():
            found += row_tasks(path, options)
        elif options.patch is not None:
            found.append(repository_task(path, options))
        else:
            inside = list(_task_folders(path, set()))
            if not inside:
                remedy = (
                    "A task has task.toml or task.yaml. For a repository, give --patch, --test and --image."
                )
                raise InputError("holds no task", remedy, file=path)
            for folder in inside:
                folders.setdefault(folder.resolve(), folder)
    found += _listings(folders)
    repeated = [name for name, count in Counter(task.id for task in found).items() if count > 1]
    if repeated:
        raise InputError(f"two tasks have the id {repeated[0]!r}", "Give each its own, or audit them apart.")
    return found


def is_task_path(path: Path) -> bool:
    """Whether this is a task's folder, or a folder of them."""
    return path.is_dir() and any(_task_folders(path, set()))


def _listings(folders: dict[Path, Path]) -> Iterator[TaskListing]:
    """A task's id is its folder's name, with the folders above it where two have one name."""
    absolute = [Path(os.path.abspath(folder)) for folder in folders.values()]
    names = Counter(folder.name for folder in absolute)
    top = os.path.commonpath([folder.parent for folder in absolute]) if absolute else ""
    for folder, whole in zip(folders.values(), absolute, strict=True):
        name = whole.name
        if names[name] > 1:
            name = whole.relative_to(top).as_posix()
        if name == HARNESS:
            name = f"./{name}"
        marker = next(marker for marker in _READERS if (folder / marker).is_file())
        yield TaskListing(name, folder, partial(_READERS[marker], folder, name))


def _task_folders(folder: Path, seen: set[Path]) -> Iterator[Path]:
    if folder.resolve() in seen:
        return
    seen.add(folder.resolve())
    if _is_task(folder):
        yield folder
        return
    try:
        inside = sorted(folder.iterdir())
    except OSError as error:
        raise InputError(
            f"cannot be read ({error.strerror})", "Check its permissions.", file=folder
        ) from None
    for child in inside:
        if child.is_dir() and not child.name.startswith((".", "__MACOSX")):
            yield from _task_folders(child, seen)


def _is_task(folder: Path) -> bool:
    # One that has lost its task.toml must be reported, and not passed over.
    has_harbor_parts = (folder / "instruction.md").is_file() and (folder / "tests").is_dir()
    return has_harbor_parts or (folder / "task.toml").is_file() or (folder / "task.yaml").is_file()
