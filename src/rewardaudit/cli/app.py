"""The entry point: the list of commands, and how an error ends one."""

import sys
from importlib import import_module
from importlib.util import find_spec

import typer

from rewardaudit.cli.flags import expand_groups
from rewardaudit.core.errors import AuditError

# Each is a module of this package with a function `command`, whose docstring is its help.
COMMANDS = (
    "demo",
    "probe",
    "bench",
    "diff",
    "pairs",
    "pressure",
    "score",
    "contract",
    "episodes",
    "replay",
    "report",
    "explain",
)

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False)
for name in COMMANDS:
    if find_spec(f"rewardaudit.cli.{name}"):
        app.command(name)(expand_groups(import_module(f"rewardaudit.cli.{name}").command))


@app.callback()
def start(context: typer.Context) -> None:
    """Show what a reward pays for, before the training run."""


def main(arguments: list[str] | None = None) -> None:
    try:
        app(arguments, prog_name="rewardaudit")
    except AuditError as error:
        print(f"rewardaudit: {error}", file=sys.stderr)
        sys.exit(2)
