"""What each command shows of its results, as blocks that every output form can draw.

A view is the module named after its command. Its `sections(run)` reads only the run, which may
have come from a file. The verdict, findings and what was not assessed are drawn for it.
"""

from importlib import import_module
from importlib.util import find_spec

from rewardaudit.core.run import Run
from rewardaudit.render.blocks import Section


def sections_of(run: Run) -> list[Section]:
    # A run that was stopped at its start has nothing for a view to read.
    if not run.results:
        return []
    module = f"{__name__}.{run.command}"
    if not run.command.isidentifier() or find_spec(module) is None:
        return []
    return list(import_module(module).sections(run))
