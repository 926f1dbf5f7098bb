"""Defaults for flags, from `[tool.rewardaudit]`."""

from pathlib import Path
from typing import Any

import typer

from rewardaudit.core.errors import InputError
from rewardaudit.core.words import did_you_mean


def use_settings(context: typer.Context, path: Path | None) -> Path | None:
    from rewardaudit.core.settings import load_settings

    if context.resilient_parsing:
        return path
    settings, command = load_settings(path), context.info_name or ""
    commands = getattr(context.find_root().command, "commands", {})
    own = _flags_of(context.command)
    anywhere = {name for other in commands.values() for name in _flags_of(other)}
    for names, known in ((settings.shared, anywhere), (settings.commands.get(command, {}), set(own))):
        for name in names.keys() - known:
            remedy = did_you_mean(name, known).replace("_", "-") or "Settings are named as the flags are."
            raise InputError(f"{name!r} is not a setting of {command}", remedy, file=settings.path)
    context.default_map = {
        own[name].name: [value] if own[name].multiple and not isinstance(value, list) else value
        for name, value in settings.defaults(command).items()
        if name in own
    }
    return path


def _flags_of(command: Any) -> dict[str, Any]:
    return {flag.lstrip("-").replace("-", "_"): option for option in command.params for flag in option.opts}
