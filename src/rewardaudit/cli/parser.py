"""The Typer application: each line of the table of commands, with the steps that all commands share."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from importlib import import_module
from typing import Annotated, Any

import typer

from rewardaudit import __version__
from rewardaudit.cli.destinations import check_arguments
from rewardaudit.cli.flags import OutputFlags
from rewardaudit.cli.help import CommandsByInput, GroupedHelp
from rewardaudit.cli.interrupts import uninterrupted, was_interrupted
from rewardaudit.cli.outdating import UNFINISHED, outdate, outdate_unparsed
from rewardaudit.core.commands import COMMANDS
from rewardaudit.core.destinations import is_same_file

parser = typer.Typer(
    cls=CommandsByInput,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


class _Subcommand(GroupedHelp):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        arguments = [str(self.name), *args]
        try:
            return super().parse_args(ctx, args)
        except typer.Exit:
            raise
        except Exception:
            if not ctx.resilient_parsing:
                outdate_unparsed(arguments, "Its arguments were refused.")
            raise


def _print_version(asked: bool) -> None:
    if asked:
        print(f"rewardaudit {__version__}")
        raise typer.Exit


@parser.callback()
def start(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Show what a reward pays for, before the training run.

    Exit status: 1 for a finding that fails the build, 2 if too little was measured, otherwise 0.
    """


def _as_typer_command(name: str, command: Callable[..., None]) -> Callable[..., None]:
    """Lets a command take a dataclass of flags as one parameter. Typer sees the fields as flags."""
    parameters: list[inspect.Parameter] = []
    groups: dict[str, Any] = {}
    for parameter in inspect.signature(command).parameters.values():
        if isinstance(parameter.annotation, type) and dataclasses.is_dataclass(parameter.annotation):
            groups[parameter.name] = parameter.annotation
            parameters += inspect.signature(parameter.annotation).parameters.values()
        else:
            parameters.append(parameter)

    @functools.wraps(command)
    def expanded(**values: Any) -> None:
        check_arguments(values)
        for group_name, group in groups.items():
            flags = {field.name: values.pop(field.name) for field in dataclasses.fields(group)}
            values[group_name] = group(**flags)
        if "output" in values:
            _run_audit(name, command, values)
        else:
            command(**values)

    flat = [parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY) for parameter in parameters]
    expanded.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    expanded.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return expanded


def _run_audit(name: str, command: Callable[..., None], values: dict[str, Any]) -> None:
    output: OutputFlags = values["output"]
    resumed = values.get("resume")
    earlier = [path for path in output.out or [] if not (resumed and is_same_file(path, resumed))]
    try:
        # Before the work, since a process that is killed gets no later chance.
        with uninterrupted():
            outdate(earlier, name, UNFINISHED)
        command(**values)
    except typer.Exit:
        raise
    except (KeyboardInterrupt, Exception) as error:
        if not isinstance(error, KeyboardInterrupt) and not was_interrupted():
            raise
        with uninterrupted():
            from rewardaudit.cli.output import finish_unstarted
        finish_unstarted(name, output)


for _name in COMMANDS:
    _command = import_module(f"rewardaudit.cli.{_name}").command
    parser.command(_name, cls=_Subcommand)(_as_typer_command(_name, _command))
