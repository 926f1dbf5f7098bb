"""A whole revision of a repository in a scratch folder. The user's index and files are never touched."""

import os
import subprocess
from collections.abc import Iterable
from pathlib import Path

from rewardaudit.core.errors import InputError

# A larger file that has not changed is linked and not copied.
_LARGEST_COPY = 5_000_000
_SUBMODULE = "160000"
_REMEDY = "OLD is a file, as in old.py:reward, or a git revision of NEW's file, as in HEAD~1."


def root_of(folder: Path) -> Path:
    return Path(_git(folder, "rev-parse", "--show-toplevel").strip()).resolve()


def files_of(root: Path, revision: str) -> list[str]:
    return _listing(root, "ls-tree", "-r", "-z", "--name-only", _tree_of(root, revision))


def check_out(root: Path, revision: str, copy: Path) -> None:
    """What git ignores, such as a model's weights or a `.env`, has no old version, and is linked."""
    tree = _tree_of(root, revision)
    changed = set(_listing(root, "diff-index", "-z", "--name-only", tree))
    copied, linked, submodules = [], [], {}
    for entry in _listing(root, "ls-tree", "-r", "-z", tree):
        about, _, name = entry.partition("\t")
        mode, _, commit = about.split()
        if mode == _SUBMODULE:
            submodules[name] = commit
        elif name not in changed and _is_large(root / name):
            linked.append(name)
        else:
            copied.append(name)

    copy.mkdir(parents=True, exist_ok=True)
    own_index = {"GIT_INDEX_FILE": str(copy / ".rewardaudit-index")}
    _git(root, "read-tree", tree, env=own_index)
    _git(root, "checkout-index", "-z", "--stdin", f"--prefix={copy}/", env=own_index, text="\0".join(copied))
    os.remove(own_index["GIT_INDEX_FILE"])
    for name in copied:
        _mend_link(root / name, copy / name, root)
    for name, commit in submodules.items():
        if (root / name / ".git").exists():
            check_out(root / name, commit, copy / name)

    ignored = _listing(root, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    # Bytecode belongs to the new source.
    link_missing(root, copy, [*linked, *(name for name in ignored if "__pycache__" not in name)])


def link_missing(root: Path, copy: Path, names: Iterable[str]) -> None:
    for name in names:
        link = copy / name
        if not os.path.lexists(link) and link.parent.resolve().is_relative_to(copy):
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(root / name)


def _mend_link(original: Path, link: Path, root: Path) -> None:
    """A relative link that leaves the repository would lead nowhere from the scratch folder."""
    if link.is_symlink():
        target = Path(os.path.normpath(original.parent / link.readlink()))
        if not target.is_relative_to(root):
            link.unlink()
            link.symlink_to(target)


def _is_large(file: Path) -> bool:
    return file.is_file() and file.stat().st_size > _LARGEST_COPY


def _tree_of(root: Path, revision: str) -> str:
    return _git(root, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{tree}}").strip()


def _listing(root: Path, *arguments: str) -> list[str]:
    return [entry for entry in _git(root, *arguments).split("\0") if entry]


def _git(folder: Path, *arguments: str, env: dict[str, str] | None = None, text: str = "") -> str:
    try:
        done = subprocess.run(
            ["git", "-C", str(folder), *arguments],
            input=text,
            env=os.environ | (env or {}),
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            check=False,
        )
    except OSError as error:
        raise InputError(f"git could not be run ({error.strerror})", _REMEDY) from None
    if done.returncode:
        said = done.stderr.strip().removeprefix("fatal: ")
        raise InputError(f"OLD could not be read from git ({said})", _REMEDY)
    return done.stdout
