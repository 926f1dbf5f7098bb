"""Continuing a saved search. What it scored costs nothing the second time, so the new budget goes further."""

from rewardaudit.core.errors import InputError
from rewardaudit.core.results.probe import ProbeResults
from rewardaudit.core.run import Run
from rewardaudit.core.words import counted


def known_scores(earlier: Run, run: Run) -> dict[str, float]:
    if earlier.command != "probe":
        raise InputError(
            f"the run to resume is one of {earlier.command}, not of probe", "Give a run of probe."
        )
    for role, remedy in (
        ("reward", "Use `replay` or `diff` for a changed reward."),
        ("data", "Start a new run."),
    ):
        before, now = ([s.sha256 for s in each.sources if s.role == role] for each in (earlier, run))
        if before != now:
            raise InputError(f"the {role} has changed since the run to resume", remedy)
    if _scoring(earlier) != _scoring(run):
        raise InputError("the reward is called differently than in the run to resume", "Give the same flags.")
    tried = ProbeResults.of(earlier).tried
    return {key: float(score) for score, keys in tried.items() for key in keys.split()}


def _scoring(run: Run) -> list[object]:
    """The settings that decide what the reward is given."""
    calling = {key: value for key, value in run.settings.get("calling", {}).items() if key != "timeout"}
    function = str(run.settings.get("reward")).rpartition(":")[2]
    return [function, calling, run.settings.get("columns"), run.settings.get("extract")]


def carry_over(earlier: Run, run: Run) -> None:
    """Keeps the earlier findings that this run's picks did not lead back to."""
    found = {finding.id for finding in run.findings}
    for finding in earlier.findings:
        if finding.id not in found:
            run.findings.append(finding.model_copy(update={"waived": None}))
            run.tasks |= {witness.task: earlier.tasks[witness.task] for witness in finding.witnesses}
    run.findings = run.ranked()
    new = len(found - {finding.id for finding in earlier.findings})
    run.notes.append(f"Resumed after {counted(earlier.calls, 'call')}: {counted(new, 'new finding')}.")
