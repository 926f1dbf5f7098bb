"""What the command is told of a loaded reward."""

from __future__ import annotations

import hashlib
from contextlib import suppress
from typing import Any

from ...workers.runtime import sources
from .base import BoundReward, NamedReward


def about(
    bindings: list[BoundReward], names: list[str], weights: list[float], request: dict[str, Any]
) -> dict[str, Any]:
    functions = [function for binding in bindings for function in sources.reachable(binding.code)]
    text = sources.source_text(request["files"], functions)
    columns = [binding.columns for binding in bindings]
    own_weights = {name: weight * weights[0] for name, weight in bindings[0].weights.items()}
    return {
        "functions": [
            {
                "name": name,
                "convention": binding.convention,
                "summary": binding.summary,
                "on_failure": binding.on_failure,
                "notes": binding.notes,
                "has_shapes": binding.has_shapes,
                "thread_of": binding.thread_of,
            }
            for name, binding in zip(names, bindings)
        ],
        "weights": dict(zip(names, weights)) if len(names) > 1 else own_weights,
        "reference_only": all(binding.direct for binding in bindings),
        "takes_reference": any(binding.takes_reference for binding in bindings),
        "columns": None if None in columns else {name for group in columns for name in group or ()},
        "source_text": text,
        "sha256": hashlib.sha256(text.encode(errors="replace")).hexdigest(),
        "version": _version(bindings[0].subject, request["modules"]),
    }


def _version(subject: NamedReward, modules: list[str]) -> str | None:
    """What the reward or its file says of itself, or else the version of its installed package."""
    home = subject.functions[0].__globals__ if subject.functions else {}
    own = [getattr(subject.thing, name, None) for name in ("__version__", "version")]
    for stated in [*own, *(home.get(name) for name in ("__version__", "VERSION", "version") if not modules)]:
        if isinstance(stated, (str, int, float)):
            return str(stated)
    for module in modules:
        from importlib.metadata import version

        with suppress(Exception):
            return version(module.partition(".")[0])
    return str(home["__version__"]) if "__version__" in home else None
