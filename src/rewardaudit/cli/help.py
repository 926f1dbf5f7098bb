"""Help in plain text, with the flags in their groups. Typer's drawn help takes twice as long to load."""

import re
from collections import defaultdict
from typing import Any

from typer.core import TyperArgument, TyperCommand, TyperGroup

from rewardaudit.core.commands import COMMAND_GROUPS

_VALUE_NAMES = {"int": "N", "float": "NUMBER", "str": "TEXT", "path": "PATH"}
_TYPE = re.compile(rf"<({'|'.join(_VALUE_NAMES)})(?: range)?>")


def _argument_name(argument: Any) -> str:
    name = (argument.metavar or argument.name.upper()).strip("[]")
    return str(name if argument.required else f"[{name}]")


class CommandsByInput(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for title, names in COMMAND_GROUPS.items():
            summaries = [(self.commands[name].help or "").partition("\n")[0] for name in names]
            with formatter.section(title):
                formatter.write_dl(list(zip((name.ljust(width) for name in names), summaries, strict=True)))


class GroupedHelp(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        arguments = [parameter for parameter in self.params if isinstance(parameter, TyperArgument)]
        return ["[OPTIONS]", *map(_argument_name, arguments)]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        groups: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for parameter in self.get_params(ctx):
            if not (record := parameter.get_help_record(ctx)):
                continue
            if isinstance(parameter, TyperArgument):
                groups["Arguments"].append((_argument_name(parameter), record[1].removesuffix("[required]")))
            else:
                flag = _TYPE.sub(lambda found: _VALUE_NAMES[found[1]], record[0])
                groups[getattr(parameter, "rich_help_panel", None) or "Options"].append((flag, record[1]))
        for title, records in groups.items():
            with formatter.section(title):
                formatter.write_dl(records, col_max=24)
