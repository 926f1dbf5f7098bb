"""Whether a right answer's score fell from one version to the next. Only then can it be a regression."""

from collections.abc import Mapping
from typing import Any

from rewardaudit.audits.diff.changes import Changes
from rewardaudit.audits.probe.rescore import stored_task
from rewardaudit.core.records import Task
from rewardaudit.core.run import Rate, Witness
from rewardaudit.rewards import Calling, Reward, Scorer, open_reward

# No reward means to pay these, so a rise in both is a shift of the whole scale.
_WORTHLESS = ("", "zzz")
_ROUNDING = 1e-9


def keep_only_falls(
    changes: Changes, old: Reward, new: Reward, tasks: Mapping[str, Mapping[str, Any]], calling: Calling
) -> None:
    """A right answer has lost nothing where others have gained, as under a new bonus for layout."""
    regressions = [finding for finding in changes.opened if finding.regression]
    if not regressions:
        return
    task_ids = dict.fromkeys(witness.task for finding in regressions for witness in finding.witnesses)
    with open_reward(old, **calling) as old_scorer, open_reward(new, **calling) as new_scorer:
        shifts = {
            task_id: _shift_of_scale(old_scorer, new_scorer, stored_task(task_id, tasks[task_id]))
            for task_id in task_ids
        }
    for finding in regressions:
        finding.witnesses = [w for w in finding.witnesses if _has_fallen(w, shifts[w.task])]
        if finding.held:
            count = len({witness.task for witness in finding.witnesses})
            finding.held = Rate(count=count, of=max(count, finding.held.of))
    changes.opened = [finding for finding in changes.opened if finding.witnesses]


def _has_fallen(witness: Witness, shift: float) -> bool:
    was = witness.details.get("old_score")
    if was is None or witness.score is None:
        return was is not None
    return bool(witness.score - shift < was - _ROUNDING)


def _shift_of_scale(old: Scorer, new: Scorer, task: Task) -> float:
    """A constant that is added to every score must not hide a fall."""
    calls = [(task, text) for text in _WORTHLESS]
    rises = []
    for was, now in zip(old.score(calls), new.score(calls), strict=True):
        if was.value is not None and now.value is not None:
            rises.append(now.value - was.value)
    return max(0.0, min(rises, default=0.0))
