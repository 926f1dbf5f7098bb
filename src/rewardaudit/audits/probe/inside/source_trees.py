"""The reward's own files, parsed and never run."""

import ast
from functools import lru_cache
from pathlib import Path

from rewardaudit.answers.code.syntax import parse

_EMPTY = ast.Module([], [])


def file_tree(path: str) -> ast.Module:
    """Empty where the file is not on this machine."""
    try:
        return _parsed(Path(path).read_text(errors="replace"))
    except OSError:
        return _EMPTY


# By its text, since a file can change between two audits in one process.
@lru_cache(maxsize=64)
def _parsed(source: str) -> ast.Module:
    return parse(source) or _EMPTY
