"""The old version, where the user names it by a git revision."""

import json
import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from rewardaudit.audits.diff.checkout import check_out, files_of, link_missing, root_of
from rewardaudit.core.errors import InputError
from rewardaudit.rewards import Calling
from rewardaudit.workers import naming
from rewardaudit.workers.runtime.revision import MARKER

_FILE_ENDINGS = (".py", ".toml")
_MODULE = re.compile(r"[^\W\d][\w.]*")


class OldVersion(NamedTuple):
    # A reward, a contract or an environment, as an audit takes it.
    subject: Any
    # The folder that a revision was checked out into.
    checkout: Path | None = None

    def reachable_by(self, calling: Calling) -> Calling:
        if self.checkout and calling.get("ray"):
            remedy = "Leave --ray out, or check the revision out and name its file as OLD."
            raise InputError("a whole git revision cannot be sent to a Ray cluster", remedy)
        if self.checkout and calling.get("sandbox"):
            return calling | {"expose": [*calling.get("expose", ()), self.checkout]}
        return calling


def is_revision(old: Any) -> bool:
    """Whether `old` is `REVISION` or `REVISION:FILE[:NAME]`, and not a file, a URL or `module:name`."""
    if not isinstance(old, str) or "://" in old:
        return False
    first, colon, rest = old.partition(":")
    if first.endswith(_FILE_ENDINGS) or os.path.isfile(first) or os.path.isfile(old):
        return False
    return not colon or rest.partition(":")[0].endswith(_FILE_ENDINGS)


@contextmanager
def old_version(old: Any, new: Any, named_files: Sequence[Any]) -> Iterator[OldVersion]:
    """`named_files` are arguments that may name a file which git does not know and the old version reads."""
    if not is_revision(old):
        yield OldVersion(old)
        return
    revision, _, renamed = old.partition(":")
    members = naming.members(renamed or new)
    if not all(isinstance(member, str) for member in members):
        raise InputError("a function in memory has no git revision", "Name NEW as file.py:name.")
    homes = [naming.parse(member).home for member in members]
    first_file = next((home for home in homes if home.endswith(_FILE_ENDINGS)), "any")
    root = root_of(next(folder for folder in Path(first_file).resolve().parents if folder.is_dir()))
    versioned = files_of(root, revision)
    files = [_file_in_revision(home, root, revision, versioned) for home in homes]
    if not any(files):
        raise InputError(f"{homes[0]} is not in revision {revision}", "Name NEW as a file of the repository.")

    with tempfile.TemporaryDirectory(prefix="rewardaudit-") as scratch:
        # Under the same name, for code that finds its root by it.
        copy = Path(scratch).resolve() / root.name
        check_out(root, revision, copy)
        link_missing(root, copy, _inside(root, named_files))
        (copy / MARKER).write_text(json.dumps({"working_tree": str(root)}))
        if Path.cwd().is_relative_to(root):
            (copy / Path.cwd().relative_to(root)).mkdir(parents=True, exist_ok=True)
        moved = []
        for member, home, file in zip(members, homes, files, strict=True):
            moved.append(f"{copy / file}{member.strip().removeprefix(home)}" if file else member)
        try:
            yield OldVersion(",".join(moved), copy)
        except InputError as error:
            raise _in_users_terms(error, copy, revision) from None


def _file_in_revision(home: str, root: Path, revision: str, versioned: list[str]) -> str | None:
    """None for what the repository does not hold: a URL, or another project's file or module."""
    if "://" in home:
        return None
    if home.endswith(_FILE_ENDINGS):
        names = _inside(root, [home])
        if names and names[0] not in versioned:
            raise InputError(f"is not in revision {revision}", "Name a revision that has it.", file=names[0])
        return next(iter(names), None)
    if not _MODULE.fullmatch(home):
        return None
    endings = tuple(f"/{home.replace('.', '/')}{ending}" for ending in (".py", "/__init__.py"))
    return min((name for name in versioned if f"/{name}".endswith(endings)), key=len, default=None)


def _inside(root: Path, arguments: Sequence[Any]) -> list[str]:
    """Those of `arguments` that are paths within `root`, as git names them."""
    names = []
    for argument in arguments:
        if isinstance(argument, str | os.PathLike) and (
            os.path.exists(argument) or str(argument).endswith(_FILE_ENDINGS)
        ):
            path = Path(argument).expanduser().resolve()
            if path.is_relative_to(root):
                names.append(path.relative_to(root).as_posix())
    return names


def _in_users_terms(error: InputError, copy: Path, revision: str) -> InputError:
    if str(copy) not in str(error):
        return error
    message = str(error).replace(f"{copy}/", f"{revision}:")
    if "NotFound" in message:
        message += " The old version sees only files that its revision holds or that git ignores."
    return InputError(message)
