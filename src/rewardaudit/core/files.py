"""Hashing, reading and writing files."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from rewardaudit.core.errors import InputError

# A run takes about ten times its size in memory once it is parsed.
LARGEST_RUN_BYTES = 256 * 2**20


def hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def hash_data(data: Any) -> str:
    """A hash of plain data that ignores the order of keys."""
    return hashlib.sha256(json.dumps(data, sort_keys=True, default=str).encode()).hexdigest()


def read_text(path: Path) -> str:
    """A small file that a user wrote, such as settings or a prompt."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror})", "Check the path.", file=path) from None
    except UnicodeDecodeError:
        raise InputError("is not UTF-8 text", "Save it as UTF-8.", file=path) from None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a path to write. It becomes `path` at the end, so no reader ever sees half a file."""
    # A link is written through, or the file that it points to would look current and not be.
    target = Path(os.path.realpath(path))
    # Short, since the name itself may be as long as a name can be. Some writers go by the ending.
    draft = target.with_name(f".{os.getpid()}.{target.name[-40:]}")
    try:
        if target.exists() and not target.is_file():
            # A pipe or a device cannot be replaced.
            yield target
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        draft.replace(target)
    except OSError as error:
        raise InputError(f"cannot be written ({error.strerror})", "Choose another path.", file=path) from None
    finally:
        with suppress(OSError):
            draft.unlink()


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", errors="backslashreplace")
