"""What the command is told of a loaded reward."""

from __future__ import annotations

import hashlib
from contextlib import suppress
from typing import Any

from ...workers.runtime import sources
from . import tokens
from .base import BoundReward, NamedReward
from .declared import ScriptRewards


def about(
    bindings: list[BoundReward],
    names: list[str],
    weights: list[float],
    request: dict[str, Any],
    scripts: list[ScriptRewards],
) -> dict[str, Any]:
    functions = [function for binding in bindings for function in sources.reachable(binding.code)]
    text = sources.source_text(request["files"], functions)
    text = "\n".join([*dict.fromkeys(script.source for script in scripts), text])
    tokenizer = tokens.tokenizer_of(request)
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
                "takes_groups": binding.takes_groups,
            }
            for name, binding in zip(names, bindings)
        ],
        "weights": dict(zip(names, weights)) if len(names) > 1 else own_weights,
        "reference_only": all(binding.direct for binding in bindings),
        "takes_reference": any(binding.takes_reference for binding in bindings),
        "columns": None if None in columns else {name for group in columns for name in group or ()},
        "source_text": text,
        "declared": _declared(bindings, scripts),
        "script_notes": [note for script in scripts for note in script.notes],
        "prepares_rows": bool(scripts and scripts[0].prepare_row),
        "tokenizer": tokenizer and {"name": tokenizer.name, "chat_template": tokenizer.chat_template},
        "sha256": hashlib.sha256(text.encode(errors="replace")).hexdigest(),
        "version": _version(bindings[0].subject, request["modules"]),
    }


def _declared(bindings: list[BoundReward], scripts: list[ScriptRewards]) -> dict[str, Any]:
    """The job's settings that a script or an environment states. The first to state one decides."""
    declared: dict[str, Any] = {}
    for settings in [*(script.settings for script in scripts), *(binding.declared for binding in bindings)]:
        for name, value in settings.items():
            if value is not None:
                declared.setdefault(name, value)
    return declared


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
