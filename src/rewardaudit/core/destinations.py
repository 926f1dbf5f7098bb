"""The one guard on files that are about to be written: no output replaces an input.

It is called before the work starts, so that neither an input nor the work is lost. An input is a file that
was named, a file in a folder that was named, a file that a named run or TOML file names in turn, or a link
to any of these. Every command loads this before it starts, so it imports only the standard library.
"""

import json
import os
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from rewardaudit.core.errors import InputError
from rewardaudit.core.files import LARGEST_RUN_BYTES, hash_file

# How our own runs and reports begin.
_RUN_START = re.compile(rb'\{\s*"format": \d+,\s*"command": "')
_REPORT_START = re.compile(
    rb'# rewardaudit \w+: |<\?xml [^>]*>\s*<testsuites name="rewardaudit"'
    rb"|\s*<!doctype html>.*\xc2\xb7 rewardaudit \w+</title>"
    rb'|\{\s*"\$schema": "[^"]*sarif.*"name": "rewardaudit"',
    re.DOTALL,
)
_START_BYTES = 4096
_LONGEST_PATH = 4096


def check_destinations(outputs: Mapping[str, Any], inputs: Iterable[Any]) -> None:
    """Raises InputError for an output that is an input, is another output, or cannot be written.

    `outputs` maps a flag, such as "--out", to a path, a list of paths or None. `inputs` are arguments as
    the user gave them: paths, names of rewards, runs, and lists of those. Data in memory is passed over.
    """
    inputs = list(inputs)
    taken: list[tuple[str, Path]] = []
    for flag, given in outputs.items():
        paths = given if isinstance(given, list | tuple) else [given]
        for path in map(Path, filter(None, paths)):
            cause = _input_at(Path(os.path.realpath(path)), inputs)
            if any(other_flag != flag and is_same_file(path, other) for other_flag, other in taken):
                cause = "is a file that this command already uses"
            if cause:
                raise InputError(cause, f"Give {flag} another name.", file=path)
            _check_writable(path)
            taken.append((flag, path))


def is_same_file(one: Path, other: Path) -> bool:
    if os.path.exists(one) and os.path.exists(other):
        return one.samefile(other)
    return os.path.realpath(one) == os.path.realpath(other)


def is_saved_run(path: Path) -> bool:
    return bool(_RUN_START.match(_start_of(path)))


def is_report(path: Path) -> bool:
    return bool(_REPORT_START.match(_start_of(path)))


def _start_of(path: Path) -> bytes:
    if not os.path.isfile(path):
        return b""
    with suppress(OSError), path.open("rb") as file:
        return file.read(_START_BYTES)
    return b""


def _input_at(output: Path, inputs: Iterable[Any]) -> str:
    """Why `output` must not be replaced, or ""."""
    if not os.path.isfile(output):
        return ""
    for given in inputs:
        if isinstance(given, list | tuple):
            cause = _input_at(output, given)
        elif isinstance(given, str | os.PathLike):
            cause = _named_by_argument(output, os.fspath(given))
        elif type(given).__name__ == "Run":
            saved = given.model_dump(include={"sources", "settings"})
            cause = _named_by_run(output, saved, [Path()])
        else:
            continue
        if cause:
            return cause
    return ""


def _named_by_argument(output: Path, argument: str) -> str:
    if os.path.isdir(argument):
        # An earlier run or report may lie beside the data, and is there to be replaced.
        if not is_saved_run(output) and not is_report(output) and _is_inside(output, Path(argument)):
            return f"is in {argument}, which this command reads"
        return ""
    for file in _files_in(argument, Path()):
        if is_same_file(output, file):
            return "is the run itself" if is_saved_run(file) else "is a file that this command already uses"
        if _is_named_inside(output, file):
            return f"is a file that {file.name} names as its input"
    return ""


def _is_named_inside(output: Path, file: Path) -> bool:
    """A saved run names its sources, and a judge's TOML file names its prompt."""
    # A file that cannot be parsed is reported by its own reader.
    with suppress(OSError, ValueError, RecursionError):
        if is_saved_run(file) and file.stat().st_size <= LARGEST_RUN_BYTES:
            folders = [Path(), file.parent, file.absolute().parent.parent]
            return bool(_named_by_run(output, json.loads(file.read_bytes()), folders))
        if file.suffix == ".toml":
            texts = _texts_in(tomllib.loads(file.read_text(encoding="utf-8-sig")))
            return any(
                is_same_file(output, named) for text in texts for named in _files_in(text, file.parent)
            )
    return False


def _named_by_run(output: Path, saved: Mapping[str, Any], folders: list[Path]) -> str:
    """A run names its sources as they were typed, from a folder that it does not record."""
    cause = "is a source of this run"
    sources = [source for source in saved.get("sources") or [] if isinstance(source, dict)]
    for name in (str(source.get("name")) for source in sources):
        for folder in folders:
            if os.path.isdir(folder / name) and _named_by_argument(output, str(folder / name)):
                return cause
            for file in _files_in(name, folder):
                if is_same_file(output, file) or (file.suffix == ".toml" and _is_named_inside(output, file)):
                    return cause
    for text in _texts_in(saved.get("settings")):
        if any(is_same_file(output, file) for file in _files_in(text, Path())):
            return cause
    # Its hash finds a source from any other folder.
    hashes = {source.get("sha256") for source in sources} - {None}
    with suppress(OSError):
        if hashes and hash_file(output) in hashes:
            return cause
    return ""


def _files_in(argument: str, folder: Path) -> list[Path]:
    """The files that an argument such as `strict=a.py:f,b.py:g` names."""
    if len(argument) > _LONGEST_PATH:
        return []
    pieces = {argument, argument.partition("=")[2], argument.rpartition(":")[0], *re.split("[=:,]", argument)}
    paths = [folder / os.path.expanduser(piece) for piece in pieces if piece and "\0" not in piece]
    return [path for path in paths if os.path.isfile(path)]


def _texts_in(data: Any) -> Iterator[str]:
    if isinstance(data, str):
        yield data
    elif isinstance(data, Mapping):
        yield from _texts_in(list(data.values()))
    elif isinstance(data, list | tuple):
        for item in data:
            yield from _texts_in(item)


def _is_inside(output: Path, folder: Path) -> bool:
    if output.resolve().is_relative_to(folder.resolve()):
        return True
    # The folder may hold a link to the output, or to a folder around it.
    for parent, folders, files in os.walk(folder):
        for entry in (Path(parent, name) for name in (*folders, *files)):
            if entry.is_symlink() and output.resolve().is_relative_to(os.path.realpath(entry)):
                return True
    return False


def _check_writable(path: Path) -> None:
    if os.path.isdir(path):
        raise InputError("is a folder", "Name a file.", file=path)
    target = Path(os.path.realpath(path))
    if os.path.exists(target) and not target.is_file():
        # A pipe or a device is written in place.
        return
    folder = next(parent for parent in target.parents if os.path.exists(parent))
    if not folder.is_dir():
        raise InputError(f"cannot be written ({folder} is not a folder)", "Choose another path.", file=path)
    if not os.access(folder, os.W_OK):
        raise InputError(f"cannot be written ({folder} is read-only)", "Choose another path.", file=path)
