"""The entry point: the list of commands, and how an error ends one."""

import io
import signal
import sys
import threading
from importlib import import_module
from typing import Annotated, NoReturn

import typer

from rewardaudit import __version__
from rewardaudit.cli.flags import expand_groups
from rewardaudit.cli.help import GroupedHelp
from rewardaudit.cli.streams import STAND_INS, outliving_reader
from rewardaudit.core.commands import COMMANDS
from rewardaudit.core.errors import AuditError
from rewardaudit.render.wording import visible

_INTERRUPTED = 130

app = typer.Typer(
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for name in COMMANDS:
    app.command(name, cls=GroupedHelp)(expand_groups(import_module(f"rewardaudit.cli.{name}").command))


def _print_version(asked: bool) -> None:
    if asked:
        print(f"rewardaudit {__version__}")
        raise typer.Exit


@app.callback()
def start(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Show what a reward pays for, before the training run.

    New here? Run `rewardaudit demo`.

    Exit status: 1 for a finding that fails the build, 2 if nothing could be measured, otherwise 0.
    """


def main(arguments: list[str] | None = None) -> NoReturn:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors=STAND_INS)
    if arguments is None and threading.current_thread() is threading.main_thread():
        # A CI runner that cancels the job gets the partial run, as Ctrl-C does.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        sys.stdout, sys.stderr = outliving_reader(sys.stdout), outliving_reader(sys.stderr)
    sys.exit(run_command(arguments))


def run_command(arguments: list[str] | None) -> int:
    try:
        app(arguments, prog_name="rewardaudit")
    except AuditError as error:
        print(f"rewardaudit: {visible(str(error))}", file=sys.stderr)
        return 2
    except SystemExit as ended:
        if ended.code != _INTERRUPTED:
            return int(ended.code or 0)
        print("rewardaudit: interrupted, with no result to keep.", file=sys.stderr)
        return 2
    except MemoryError:
        print("rewardaudit: ran out of memory. Give it a smaller file, or more memory.", file=sys.stderr)
        return 2
    except Exception:
        # Python would exit 1, which a build would read as a finding.
        sys.excepthook(*sys.exc_info())
        print("rewardaudit: this is a fault in rewardaudit itself. Please report it.", file=sys.stderr)
        return 2
    return 0
