"""How often each finding of an earlier `probe` occurs in the log. `probe --rollouts` counts the same way."""

from rewardaudit.audits.probe.rollouts.report import report_rollouts
from rewardaudit.audits.rollouts.table import RolloutTable
from rewardaudit.core.errors import InputError
from rewardaudit.core.records import Task
from rewardaudit.core.run import Run
from rewardaudit.readers.cases import CaseSet


def count_findings(run: Run, earlier: Run, table: RolloutTable) -> None:
    if earlier.command != "probe":
        raise InputError(f"a run of {earlier.command} cannot be counted in a log", "Give a run of probe.")
    counted = earlier.model_copy(deep=True, update={"notes": [], "not_assessed": []})
    report_rollouts(counted, _sampled_cases(run, table))
    run.results["rollouts"] = counted.results["rollouts"] | {"of": table.count}
    run.not_assessed += counted.not_assessed


def _sampled_cases(run: Run, table: RolloutTable) -> CaseSet:
    sample = table.sample
    keys = table.column("task")[[rollout.place for rollout in sample]].tolist()
    tasks: dict[int, Task] = dict(zip(keys, (rollout.task for rollout in sample), strict=True))
    places = {key: place for place, key in enumerate(tasks)}
    scores = [rollout.score for rollout in sample]
    return CaseSet(
        tasks=list(tasks.values()),
        task_index=[places[key] for key in keys],
        rows=[rollout.place + 1 for rollout in sample],
        completions=[rollout.completion for rollout in sample] if table.has("length") else None,
        labels=None,
        scores={"score": scores} if any(score is not None for score in scores) else {},
        categories=None,
        steps=[rollout.step for rollout in sample],
        groups=[str(table.column("group")[rollout.place]) for rollout in sample],
        exposed=None,
        paths={},
        notes=[],
        source=run.sources[0],
    )
