"""Wording that the terminal and the reports share. It imports only the standard library."""

import json
import shlex
from collections.abc import Mapping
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
