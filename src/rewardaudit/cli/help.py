"""Help in plain text, with the flags in their groups. Typer's drawn help takes twice as long to load."""

from collections import defaultdict
from typing import Any

from typer.core import TyperArgument, TyperCommand


class GroupedHelp(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        groups: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                usual = "Arguments" if isinstance(parameter, TyperArgument) else "Options"
                groups[getattr(parameter, "rich_help_panel", None) or usual].append(record)
        for title, records in groups.items():
            with formatter.section(title):
                formatter.write_dl(records, col_max=24)
