"""An earlier version of a file, from git."""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any

from rewardaudit.core.errors import InputError

_FILE = re.compile(r"(?P<file>.+?\.(?:py|toml))(?P<name>:.+)?")
_LARGEST = 5_000_000


@contextmanager
def resolved(old: Any, new: Any) -> Iterator[Any]:
    """`old` itself, unless it is `REVISION` or `REVISION:FILE[:NAME]`. Those are checked out."""
    revision, target = _revision_in(old, os.fspath(new) if isinstance(new, os.PathLike) else new)
    if revision is None or target is None:
        yield old
        return
    file = Path(target["file"]).resolve()
    root = Path(_git(file.parent, "rev-parse", "--show-toplevel").strip()).resolve()
    inside = PurePosixPath(file.relative_to(root).as_posix())
    tree = _git(root, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{tree}}").strip()
    names = _needed(_git(root, "ls-tree", "-r", "-l", "-z", tree), inside.parent)
    if str(inside) not in names:
        raise InputError(f"is not in revision {revision}", "Name a revision that has it.", file=inside)
    with tempfile.TemporaryDirectory() as scratch:
        # An index of our own leaves the user's index and working tree untouched.
        index = {"GIT_INDEX_FILE": f"{scratch}/index"}
        _git(root, "read-tree", tree, env=index)
        _git(
            root,
            "checkout-index",
            "-z",
            "--stdin",
            f"--prefix={scratch}/old/",
            env=index,
            text="\0".join(names),
        )
        yield f"{scratch}/old/{inside}{target['name'] or ''}"


def _revision_in(old: Any, new: Any) -> tuple[str | None, re.Match[str] | None]:
    if not isinstance(old, str) or "://" in old or Path(old.partition(":")[0]).is_file():
        return None, None
    revision, colon, rest = old.partition(":")
    if _FILE.fullmatch(revision) or Path(old).is_file() or re.match(r"[A-Za-z]:[\\/]", old):
        return None, None
    return revision, _FILE.fullmatch(rest if colon else new if isinstance(new, str) else "")


def _needed(listing: str, folder: PurePosixPath) -> list[str]:
    """All the code, which the file may import, and the small files beside it, which it may read."""
    names = []
    for entry in filter(None, listing.split("\0")):
        about, _, name = entry.partition("\t")
        size = about.split()[-1]
        beside = PurePosixPath(name).is_relative_to(folder) and size.isdigit() and int(size) <= _LARGEST
        if name.endswith(".py") or beside:
            names.append(name)
    return names


def _git(folder: Path, *arguments: str, env: dict[str, str] | None = None, text: str | None = None) -> str:
    remedy = "OLD is a file, as in old.py:reward, or a git revision of NEW's file, as in HEAD~1."
    try:
        done = subprocess.run(
            ["git", "-C", str(folder), *arguments],
            input=text or "",
            env=os.environ | (env or {}),
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            check=False,
        )
    except OSError as error:
        raise InputError(f"git could not be run ({error.strerror})", remedy) from None
    if done.returncode:
        raise InputError(
            f"OLD could not be read from git ({done.stderr.strip().removeprefix('fatal: ')})", remedy
        )
    return done.stdout
