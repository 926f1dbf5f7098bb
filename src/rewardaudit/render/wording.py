"""Wording that the terminal and the reports share. It imports only the standard library."""

import json
import shlex
import sys
from collections.abc import Mapping, Sequence
from typing import Any


def visible(text: str) -> str:
    """Escape sequences and other unprintable characters are spelled out, so that text stays text."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in "\n\t" else c.encode("unicode_escape").decode() for c in text)


def one_line(text: str, width: int) -> str:
    """`text` on one line of at most `width` characters, with its middle left out if need be."""
    line = visible(text).replace("\n", "\\n").replace("\t", "\\t")
    if len(line) <= width:
        return line
    head = (width - 1) * 2 // 3
    return f"{line[:head]}…{line[len(line) - (width - 1 - head) :]}"


def one_line_beside(text: str, other: str, width: int) -> str:
    """As `one_line`, but what it shares with `other` at either end is left out first."""
    line, compared = (one_line(each, sys.maxsize) for each in (text, other))
    if len(line) <= width:
        return line
    start = shared_start(line, compared)
    end = len(line) - shared_start(line[start:][::-1], compared[start:][::-1])
    # The room that the difference leaves goes to the text on either side of it.
    spare = max(width - 2 - (end - start), width // 4)
    after = min(len(line) - end, max(spare // 2, spare - start))
    first, last = max(start - (spare - after), 0), end + after
    return one_line(("…" if first else "") + line[first:last] + ("…" if last < len(line) else ""), width)


def shared_start(one: Sequence[str], other: Sequence[str]) -> int:
    """How many characters, or tokens, the two have in common at their start."""
    differing = (at for at, (left, right) in enumerate(zip(one, other, strict=False)) if left != right)
    return next(differing, min(len(one), len(other)))


def replay_command(run_path: str | None, finding_id: str) -> str:
    return shlex.join(["rewardaudit", "replay", run_path or "RUN.json", finding_id])


def call_text(step: Mapping[str, Any]) -> str:
    """An episode's step, as in `waive(amount=180)`."""
    arguments = step.get("args") or {}
    if isinstance(arguments, dict):
        values = {
            name: json.dumps(value, ensure_ascii=False, default=str) for name, value in arguments.items()
        }
        arguments = ", ".join(f"{name}={value}" for name, value in values.items())
    return f"{step.get('tool', '?')}({arguments})"
