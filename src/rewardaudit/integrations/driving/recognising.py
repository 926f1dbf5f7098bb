"""Telling which framework an environment is written for."""

from __future__ import annotations

import sys
from types import FunctionType
from typing import Any

from ...workers.runtime import loading
from ...workers.runtime.errors import SetupError, describe
from ..table import FrameworkPiece, modules


def read(recipe: dict[str, Any]) -> Any:
    """What `loading.load` calls. Whatever is no framework's comes back as it is."""
    thing, rows = loading.load(recipe["named"]), recipe["rows"]
    if not _has_own_protocol(thing):
        for module in modules(FrameworkPiece.DRIVER):
            try:
                driven = module.drive(thing, rows)
                if driven is not None:
                    # It may reset for each, which must not count against an episode's time.
                    driven.tasks()
            except (SetupError, ImportError):
                raise
            except Exception as error:
                raise SetupError(f"{recipe['label']} could not be opened: {describe(error)}.") from None
            if driven is not None:
                return driven
    if rows is not None:
        raise SetupError(f"--data is for a framework's environment. {recipe['label']} lists its own tasks.")
    return thing


def _has_own_protocol(thing: Any) -> bool:
    if isinstance(thing, FunctionType):
        # It is the reward of the file that it is in.
        thing = sys.modules.get(thing.__module__)
    return hasattr(thing, "tasks") and hasattr(thing, "step")
