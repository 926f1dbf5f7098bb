"""The run that is kept when Ctrl-C comes before an audit has a figure to show."""

import time

from rewardaudit.core.headline import INTERRUPTED
from rewardaudit.core.run import Run, RunSource
from rewardaudit.readers.rows import Data, path_of


def stopped_early(command: str, data: Data, started: float) -> Run:
    """`started` is from `time.monotonic`. The data is named and not hashed, as the user wants to stop."""
    run = Run(command=command, partial=True, verdict=INTERRUPTED)
    if path := path_of(data):
        run.sources.append(RunSource(role="data", name=str(path)))
    run.seconds = round(time.monotonic() - started, 3)
    return run
