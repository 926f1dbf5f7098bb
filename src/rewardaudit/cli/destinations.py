"""Checks on the files that a command will write. They come first, so that no work or input is lost."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rewardaudit.core.errors import InputError

_WRITTEN = {"out": "--out", "every_task": "--every-task"}
# A resumed run holds all of the one that it continues, so it may take its place.
_REPLACEABLE = ("resume", "out")


def check_destinations(values: Mapping[str, Any]) -> None:
    """`values` are a command's arguments and flags, by name."""
    named = [
        (name, path)
        for name, value in values.items()
        for path in (value if isinstance(value, list | tuple) else [value])
        if isinstance(path, Path)
    ]
    for name, path in named:
        if name not in _WRITTEN:
            continue
        for other, used in named:
            if other != name and (other, name) != _REPLACEABLE and _same(path, used):
                cause = "is the run itself" if other == "run" else "is a file that this command already uses"
                raise InputError(cause, f"Give {_WRITTEN[name]} another name.", file=path)
        _check_writable(path)


def _same(one: Path, other: Path) -> bool:
    if os.path.exists(one) and os.path.exists(other):
        return one.samefile(other)
    return os.path.realpath(one) == os.path.realpath(other)


def _check_writable(path: Path) -> None:
    if os.path.isdir(path):
        raise InputError("is a folder", "Name a file.", file=path)
    folder = next(parent for parent in path.absolute().parents if os.path.exists(parent))
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        fault = "is read-only" if folder.is_dir() else "is not a folder"
        raise InputError(f"cannot be written ({folder} {fault})", "Choose another path.", file=path)
