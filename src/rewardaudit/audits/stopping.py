"""The run that is kept when Ctrl-C comes before an audit has a figure to show."""

import time

from rewardaudit.core.run import Run, Source
from rewardaudit.readers.rows import Data, path_of

STOPPED_EARLY = "The run was interrupted before anything was measured."


def stopped_early(command: str, data: Data, started: float) -> Run:
    """`started` is from `time.monotonic`. The data is named and not hashed, as the user wants to stop."""
    run = Run(command=command, partial=True, verdict=STOPPED_EARLY)
    if path := path_of(data):
        run.sources.append(Source(role="data", name=str(path)))
    run.seconds = round(time.monotonic() - started, 3)
    return run
