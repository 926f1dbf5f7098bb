"""A user's list of words and phrases."""

import re
from collections.abc import Iterable
from itertools import chain
from os import PathLike
from pathlib import Path

from rewardaudit.core.errors import InputError
from rewardaudit.readers.formats.text import line_blocks


def read_words(source: str | PathLike[str] | Iterable[str]) -> list[str]:
    """From a list, from a text file with one on each line, or from text with commas between them."""
    if isinstance(source, str | PathLike):
        path = Path(source).expanduser()
        if not isinstance(source, str) or re.search(r"\.(txt|csv|lst|list)$", source, re.I):
            try:
                lines = list(chain.from_iterable(line_blocks(path)))
            except OSError as error:
                raise InputError(f"cannot be read ({error.strerror})", "Check the path.", file=path) from None
            source = ",".join(line for line in lines if not line.startswith("# "))
        source = [entry.strip().strip('"') for entry in re.split("[,;\t，、]", source)]
    words = list(dict.fromkeys(filter(None, (str(word).strip() for word in source))))
    if not words:
        raise InputError(
            "a word list is empty", "Give words with commas between them, or a .txt file of them."
        )
    return words
