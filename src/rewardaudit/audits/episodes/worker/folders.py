"""A state that is a temporary folder, or names one, is seen as that folder's files."""

from __future__ import annotations

import os
import shutil
import tempfile
import zlib
from pathlib import PurePath
from typing import Any

_MOST_FILES = 2000
_LONGEST_TEXT = 1 << 16
_MOST_BYTES_COPIED = 1 << 24
_BY_PRODUCTS = ("__pycache__", ".pytest_cache", ".git")


def names_a_folder(view: Any, depth: int = 2) -> bool:
    if isinstance(view, dict) and depth:
        return any(names_a_folder(member, depth - 1) for member in view.values())
    return isinstance(view, str) and view.startswith(tempfile.gettempdir() + os.sep) and os.path.isdir(view)


def with_files(view: Any, depth: int = 2) -> Any:
    if isinstance(view, dict) and depth:
        return {key: with_files(member, depth - 1) for key, member in view.items()}
    return _files(view) if names_a_folder(view, 0) else view


def with_copied_folders(state: Any, copies: list[str], depth: int = 2) -> Any:
    """A copy of a path still leads to the live folder, where the start would change with every step."""
    if type(state) is dict and depth:
        return {key: with_copied_folders(member, copies, depth - 1) for key, member in state.items()}
    if not (isinstance(state, (str, PurePath)) and names_a_folder(str(state), 0) and _is_small(str(state))):
        return state
    copies.append(tempfile.mkdtemp())
    copy = os.path.join(copies[-1], os.path.basename(os.path.normpath(state)))
    try:
        shutil.copytree(state, copy, symlinks=True)
    except OSError:
        return state
    return type(state)(copy)


def _is_small(root: str) -> bool:
    sizes: list[int] = []
    for folder, _, names in os.walk(root):
        sizes += [os.lstat(os.path.join(folder, name)).st_size for name in names]
        if len(sizes) > _MOST_FILES or sum(sizes) > _MOST_BYTES_COPIED:
            return False
    return True


def _files(root: str) -> dict[str, str]:
    files = {}
    for folder, inner, names in os.walk(root):
        inner[:] = sorted(name for name in inner if name not in _BY_PRODUCTS)
        for name in sorted(names):
            path = os.path.join(folder, name)
            # A link may lead out of the folder, and a pipe would never end.
            if os.path.isfile(path) and not os.path.islink(path) and os.access(path, os.R_OK):
                files[os.path.relpath(path, root)] = _content(path)
        if len(files) > _MOST_FILES:
            break
    return files


def _content(path: str) -> str:
    with open(path, "rb") as file:
        data = file.read(_LONGEST_TEXT + 1)
    if len(data) > _LONGEST_TEXT or b"\0" in data:
        return f"({os.path.getsize(path)} bytes, {zlib.crc32(data):08x})"
    return data.decode(errors="replace")
