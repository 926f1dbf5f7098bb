"""`rewardaudit explain`."""

from typing import Annotated

import typer


def _codes(start: str) -> list[str]:
    from rewardaudit.core.catalogue import code_names

    return [name for name in code_names() if name.startswith(start)]


def command(
    code: Annotated[
        str | None, typer.Argument(metavar="[CODE]", help="Default: list them all.", autocompletion=_codes)
    ] = None,
) -> None:
    """Explain a finding code, and how to repair it."""
    from rich.console import Console
    from rich.markdown import Markdown

    from rewardaudit.core.catalogue import code_names, look_up
    from rewardaudit.render.blocks import Table
    from rewardaudit.render.terminal_blocks import drawn

    console = Console(highlight=False)
    if code is None:
        pages = sorted(map(look_up, code_names()), key=lambda page: page.group)
        rows = [(page.name, page.group, page.severity, page.summary) for page in pages]
        console.print(*drawn(Table(("Code", "Group", "Severity", "Meaning"), rows), console.width))
    else:
        console.print(Markdown(look_up(code.strip().lower().replace("_", "-")).markdown(), hyperlinks=False))
