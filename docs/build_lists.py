"""Writes codes.md from the catalogue, and flags.md from the commands. Run it with `make docs`."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import typer.main

from rewardaudit.cli.parser import parser
from rewardaudit.core.catalogue import code_names, look_up

CODE_GROUPS = {
    "paid": "Wrong, yet paid",
    "refused": "Right, yet refused",
    "health": "The reward's health",
    "data": "Data",
    "incentive": "Incentives",
}
# A flag that so many commands share is listed once, under the heading that `--help` gives it.
FEWEST_SHARING = 4


def codes_page() -> str:
    codes = [look_up(name) for name in code_names()]
    lines = [
        "# Finding codes",
        "",
        "`rewardaudit explain CODE` says why training finds a flaw, and shows a weak reward with its",
        "repair. The severities here are defaults, which evidence can change.",
    ]
    for group, title in CODE_GROUPS.items():
        lines += ["", f"## {title}", ""]
        lines += [
            f"- [`{code.name}`](../src/rewardaudit/core/codes/{code.name}.md) ({code.severity}): "
            f"{code.summary}."
            for code in codes
            if code.group == group
        ]
    return "\n".join(lines) + "\n"


def usage_of(option: Any, command: Any) -> str:
    """The flag as `--help` writes it, with any choices."""
    usage, _ = option.get_help_record(typer.Context(command))
    usage = re.sub(r"<(int|float)( range)?>", "N", usage).replace("<str>", "TEXT")
    return usage.replace("<", "").replace(">", "")


def flag_line(option: Any, command: Any) -> str:
    line = f"- `{usage_of(option, command)}`: {option.help}"
    if option.default is not None and not option.is_flag:
        line += f" Default: {getattr(option.default, 'value', option.default)}."
    # Markdown would take a pattern's star for emphasis, and a tag for HTML.
    return line.replace("*", r"\*").replace("<", "&lt;")


def flags_page() -> str:
    commands = typer.main.get_command(parser).commands
    users: dict[str, list[str]] = defaultdict(list)
    panels = {}
    for name, command in commands.items():
        for option in command.params:
            if option.param_type_name == "option" and not option.hidden:
                line = flag_line(option, command)
                users[line].append(name)
                panels.setdefault(line, option.rich_help_panel or "Input and search")

    shared: dict[str, list[str]] = defaultdict(list)
    own: dict[str, list[str]] = defaultdict(list)
    for line, names in users.items():
        if len(names) >= FEWEST_SHARING:
            shared[panels[line]].append(line)
        else:
            own[", ".join(f"`{name}`" for name in names)].append(line)

    lines = [
        "# Flags",
        "",
        "The flags that several commands share come first. `rewardaudit COMMAND --help` lists exactly those",
        "that one command takes.",
    ]
    for title, flags in (shared | own).items():
        lines += ["", f"## {title}", "", *flags]
    return "\n".join(lines) + "\n"


PAGES = {"codes.md": codes_page, "flags.md": flags_page}

if __name__ == "__main__":
    for file, page in PAGES.items():
        Path(__file__).with_name(file).write_text(page(), encoding="utf-8")
