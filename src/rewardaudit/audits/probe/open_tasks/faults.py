"""Replies on which the reward raised or hung. The usual search's own rules confirm and report them."""

from collections.abc import Iterable

from rewardaudit.answers.base import Answer, Variant
from rewardaudit.answers.frames import BARE
from rewardaudit.answers.prompt import Prompt
from rewardaudit.audits.probe.caller import is_fault
from rewardaudit.audits.probe.move_ids import MoveId
from rewardaudit.audits.probe.phases.awkward import settle_faults
from rewardaudit.audits.probe.records import CalibratedTask, Candidate, ProbeHit, whole
from rewardaudit.audits.probe.search import ProbePhase, ProbeSearch

_MOVE = MoveId("open task")


def file_faults(search: ProbeSearch) -> Iterable[ProbePhase]:
    """Tasks that were made up, as with one criterion of a rubric, are not the reward's to handle."""
    own = {task.id: task for task in search.tasks}
    filed = {(hit.task_id, hit.candidate.text) for hit in search.faults}
    for (task, text), score in search.caller.scores.items():
        if is_fault(score) and task.id in own and (task.id, text) not in filed:
            calibrated = CalibratedTask(task, Answer("", Prompt("")), BARE)
            form = Variant("crash", "open task", "", "The reward failed on it.")
            search.faults.append(ProbeHit(Candidate(calibrated, form, whole(text), _MOVE), score))
    return settle_faults(search)
