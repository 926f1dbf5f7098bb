"""A commented contract to start from."""

from os import PathLike
from pathlib import Path

from rewardaudit.core.errors import InputError
from rewardaudit.core.files import write_text


def write_starter(path: str | PathLike[str]) -> None:
    if Path(path).exists():
        raise InputError("already exists, and is left as it is", "Choose another path.", file=path)
    write_text(Path(path), Path(__file__).with_name("starter.toml").read_text(encoding="utf-8"))
