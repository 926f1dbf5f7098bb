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
    json: Annotated[
        bool, typer.Option("--json", help="Print the code's page, or a list of all, as JSON.")
    ] = False,
) -> None:
    """Explain a finding code, and how to repair it."""
    from dataclasses import asdict
    from json import dumps

    from rich.console import Console
    from rich.markdown import Markdown

    from rewardaudit.core.catalogue import code_names, look_up
    from rewardaudit.render.blocks import TableBlock
    from rewardaudit.render.terminal_blocks import drawn, print_trimmed

    console = Console(highlight=False)
    names = code_names() if code is None else [code.strip().lower().replace("_", "-")]
    pages = sorted(map(look_up, names), key=lambda page: page.group)
    if json:
        print(dumps(list(map(asdict, pages)) if code is None else asdict(pages[0]), indent=1))
    elif code is None:
        rows = [(page.name, page.group, page.severity, page.summary) for page in pages]
        for part in drawn(TableBlock(("Code", "Group", "Severity", "Meaning"), rows), console.width):
            print_trimmed(console, part)
    else:
        # This theme paints no background, and keeps to the terminal's own colours.
        print_trimmed(console, Markdown(pages[0].markdown(), code_theme="ansi_dark", hyperlinks=False))
