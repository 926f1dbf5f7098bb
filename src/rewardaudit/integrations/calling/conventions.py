"""The ways in which trainers call a reward, gathered from the table of frameworks."""

from __future__ import annotations

from ..table import FrameworkPiece, modules
from .base import BoundReward
from .plain import PlainCall

# The endings of a convention's name that settle whether completions are chat messages.
SHAPES = {"text": False, "chat": True}


def all_calls() -> list[type[BoundReward]]:
    """In the order in which they are asked to recognise a reward. Any function can be called plainly."""
    return [*(call for module in modules(FrameworkPiece.CALL) for call in module.CALLS), PlainCall]


def convention_names() -> list[str]:
    """What `--convention` takes."""
    names = set()
    for call in all_calls():
        names.add(call.convention)
        if call.has_shapes:
            names.update(f"{call.convention}-{shape}" for shape in SHAPES)
    return sorted(names)
