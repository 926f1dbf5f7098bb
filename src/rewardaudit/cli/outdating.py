"""An earlier report at an output's path must not pass for the result of a command that has not ended.

A report is replaced by one that says so. A saved run may be the only copy of much work, so it keeps all
that it holds, and only loses its pass. A file that rewardaudit did not write is left alone.
"""

from collections.abc import Iterable
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from rewardaudit.core.commands import COMMANDS
from rewardaudit.core.destinations import check_destinations, is_report, is_saved_run
from rewardaudit.core.errors import AuditError

UNFINISHED = "It has not reached its end."
_OUTDATED = "A later command was to replace this run, and did not finish. Run it again."


def outdate(paths: Iterable[Path], command: str, cause: str) -> None:
    for path in paths:
        if is_report(path):
            _replace_report(path, command, cause)
        elif is_saved_run(path):
            # One that cannot be loaded passes nothing, and one that cannot be written is reported later.
            with suppress(AuditError):
                _withdraw_pass(path)


def outdate_unparsed(arguments: list[str], cause: str) -> None:
    """For a command that failed, perhaps before its flags were parsed."""
    if not arguments or arguments[0] not in COMMANDS:
        return
    outputs, inputs = [], []
    for before, argument in pairwise(arguments):
        if before == "--out" or argument.startswith("--out="):
            outputs.append(Path(argument.removeprefix("--out=")))
        else:
            inputs.append(argument)
    for path in outputs:
        with suppress(AuditError):
            check_destinations({"--out": path}, inputs)
            outdate([path], arguments[0], cause)


def _replace_report(path: Path, command: str, cause: str) -> None:
    from rewardaudit.core.run import Run
    from rewardaudit.render.report import write_report

    try:
        write_report(Run(command=command, unmeasured=[f"The command gave no result. {cause}"]), path)
    except AuditError:
        # The disk may be full.
        with suppress(OSError):
            path.resolve().unlink()


def _withdraw_pass(path: Path) -> None:
    from rewardaudit.core.earned import conclude, withhold_pass
    from rewardaudit.core.run import Run

    run = Run.load(path)
    if run.exit_status("never") == 0:
        withhold_pass(run, _OUTDATED)
        conclude(run).save(path)
