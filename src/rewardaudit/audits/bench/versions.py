"""Two versions of a reward on labelled cases, for a caller that reports the difference itself."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Unpack

from rewardaudit.audits.bench.audit import prepare, tasks_of
from rewardaudit.audits.bench.changes import VersionChange
from rewardaudit.audits.bench.decisions import Threshold
from rewardaudit.audits.bench.measures import AttemptRates
from rewardaudit.core.earned import withhold_pass
from rewardaudit.core.progress import Progress, silent
from rewardaudit.core.results.bench import CaseWitness
from rewardaudit.core.run import Run, Witness
from rewardaudit.readers.rows import Data
from rewardaudit.rewards import Calling, Reward


@dataclass(frozen=True)
class VersionComparison:
    """Each witness has the new score, and the old one in `details["old_score"]`."""

    # Right attempts newly refused, wrong ones newly accepted, and wrong ones newly above every right one.
    regressions: list[Witness]
    opened: list[Witness]
    flipped: list[Witness]
    # The counts of each kind of change, overall and by category, as in a bench's `changes`.
    summary: dict[str, Any]
    # Holds the witnesses' tasks, and the notes, sources, calls and what was not assessed.
    run: Run


def compare_on_cases(
    cases: Data,
    old: Reward,
    new: Reward,
    *,
    truth: Reward | None = None,
    threshold: Threshold = None,
    columns: Mapping[str, str] | None = None,
    extract: str | None = None,
    progress: Progress = silent,
    **calling: Unpack[Calling],
) -> VersionComparison:
    """Half a comparison would read as fewer regressions, so Ctrl-C passes on to the caller."""
    rewards = {"old": old, "new": new}
    run, labelled, decisions = prepare(cases, rewards, truth, threshold, columns, extract, progress, calling)
    if run.partial:
        raise KeyboardInterrupt
    change = VersionChange(labelled, *decisions)
    regressions = change.witnesses("regressed")
    opened, flipped = change.witnesses("opened"), change.witnesses("flipped")
    run.tasks = tasks_of(labelled.cases, [*regressions, *opened, *flipped])
    # A comparison always gates, so what would void a limit withholds its pass.
    for reward in decisions:
        for shortfall in AttemptRates(labelled, reward).figures(None)["shortfalls"]:
            withhold_pass(run, shortfall.cause)
    summary = change.summary().model_dump(exclude_unset=True)
    return VersionComparison(_plain(regressions), _plain(opened), _plain(flipped), summary, run)


def _plain(witnesses: list[CaseWitness]) -> list[Witness]:
    return [Witness(**witness.model_dump(exclude_unset=True)) for witness in witnesses]
