"""Reading a log again each time that it grows."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from time import monotonic, sleep

from rewardaudit.core.errors import InputError
from rewardaudit.core.progress import Progress
from rewardaudit.core.results.rollouts import RolloutsResults
from rewardaudit.core.run import Run
from rewardaudit.core.words import number, percent

_POLL_SECONDS = 1.0
# Each reading starts from the top, so the pause grows with the log, and the trainer keeps its processor.
_PAUSE_PER_SECOND_READ = 9


def follow_log(path: Path, read: Callable[[], Run], patience: float, progress: Progress) -> Run:
    """Ends once nothing has been written for `patience` seconds, or at Ctrl-C."""
    run: Run | None = None
    problem = InputError("there is no such file", "Check the path.", file=path)
    announced: set[str] = set()
    sizes: dict[Path, int] = {}
    grew_at, is_current = monotonic(), False
    try:
        while True:
            pause = _POLL_SECONDS
            if (now := _sizes(path)) != sizes:
                sizes, grew_at = now, monotonic()
                try:
                    run, is_current = read(), True
                except InputError as error:
                    # The trainer may not have finished its first file.
                    problem, is_current = error, False
                if run and is_current:
                    _announce(run, announced, progress)
                    if run.partial:
                        return run
                pause = max(pause, _PAUSE_PER_SECOND_READ * (monotonic() - grew_at))
            elif monotonic() - grew_at >= patience:
                if run is None or not is_current:
                    raise problem
                return run
            sleep(min(pause, patience))
    except KeyboardInterrupt:
        if run is None:
            raise
        run.partial = True
        return run


def _sizes(path: Path) -> dict[Path, int]:
    sizes = {}
    for file in path.rglob("*") if path.is_dir() else [path]:
        # A trainer deletes its old checkpoints.
        with suppress(OSError):
            sizes[file] = file.stat().st_size
    return sizes


def _announce(run: Run, announced: set[str], progress: Progress) -> None:
    last = RolloutsResults.of(run).steps[-1]
    figures = [f"score {number(last.score)}"]
    if last.success is not None:
        figures.append(f"true success {percent(last.success)}")
    if last.length is not None:
        figures.append(f"{last.length:,.0f} characters")
    if last.no_signal is not None:
        figures.append(f"no signal in {percent(last.no_signal)} of groups")
    progress(f"Step {last.step:,}: {', '.join(figures)}", 0, 0)
    for sentence in new_sentences(run, announced):
        progress(sentence, 0, 0)


def new_sentences(run: Run, announced: set[str]) -> list[str]:
    """One for each finding whose id is not yet in `announced`, to which it is added."""
    sentences = []
    for finding in run.findings:
        if finding.id not in announced:
            announced.add(finding.id)
            standing = finding.severity if finding.certain else "uncertain"
            sentences.append(f"{finding.code} ({standing}): {finding.title}. {finding.notes[0]}")
    return sentences
