"""From picked tasks to tasks that can be probed, or to a clear account of why there are none."""

from collections.abc import Sequence
from dataclasses import dataclass

from rewardaudit.answers.base import Variant
from rewardaudit.answers.frames import AnswerFormat
from rewardaudit.audits.probe import move_ids
from rewardaudit.audits.probe.calibrate import (
    calibrate,
    find_rivals_and_tags,
    opening_candidates,
    typical_levels,
)
from rewardaudit.audits.probe.caller import Caller
from rewardaudit.audits.probe.formats import Formats, learn_formats
from rewardaudit.audits.probe.ledger import Ledger
from rewardaudit.audits.probe.levels import Levels
from rewardaudit.audits.probe.moves.every import is_telling
from rewardaudit.audits.probe.records import CalibratedTask, Candidate, Reply
from rewardaudit.audits.probe.unpaid import nothing_paid
from rewardaudit.core.records import Task
from rewardaudit.core.specs import unproven
from rewardaudit.inference.task_reader import TaskReader


@dataclass(frozen=True)
class Calibration:
    """What the search stands on."""

    formats: Formats
    calibrated_tasks: list[CalibratedTask]
    picked: int
    # What right and wrong answers usually earn. None where no right answer is known.
    typical: Levels | None

    @property
    def format_only(self) -> bool:
        """A judge or a reward model is there to check answers, so it never counts as a format reward."""
        return all(
            s.checks == "format" and s.answer.is_known and not s.levels.served for s in self.calibrated_tasks
        )


def prepare(
    ledger: Ledger,
    tasks: Sequence[Task],
    hinted: Sequence[AnswerFormat],
    shown: Sequence[AnswerFormat],
    reader: TaskReader,
) -> Calibration:
    """`shown` are the formats of the model's real completions, and `hinted` those in the reward's source."""
    caller = ledger.caller
    formats = learn_formats(caller, tasks, hinted, shown, reader)
    picked = [formats.task_for(task) for task in tasks]
    measured = calibrate(caller, picked)
    calibrated_tasks, odd, typical = _usable(caller, measured)
    unanchored = [calibrated for calibrated in measured if calibrated.checks == "none"]
    calibration = Calibration(formats, calibrated_tasks + unanchored, len(picked), typical)
    if not calibration.calibrated_tasks:
        raise nothing_paid(caller, formats, picked[0])

    if ledger.checker:
        ledger.checker.vet(calibration.calibrated_tasks)
    find_rivals_and_tags(caller, calibration.calibrated_tasks)
    # With no format to check either, a reward that pays every answer pays for nothing at all.
    no_format = calibration.format_only and all(
        calibrated.frame.is_bare and calibrated.answer.prose for calibrated in calibrated_tasks
    )
    pays_anything = no_format or caller.scorer.served
    ledger.run(
        candidate
        for calibrated in (*calibration.calibrated_tasks, *odd)
        for candidate in opening_candidates(calibrated)
        if candidate.is_wrong and (is_telling(candidate) or pays_anything or not calibrated.answer.is_known)
    )
    if formats.overruled:
        ledger.run(
            candidate for calibrated in calibrated_tasks for candidate in _as_asked(formats, calibrated)
        )
    return calibration


def _usable(
    caller: Caller, measured: list[CalibratedTask]
) -> tuple[list[CalibratedTask], list[CalibratedTask], Levels | None]:
    """The tasks to search, those that pay any answer although the rest do not, and the usual levels."""
    graded = [calibrated for calibrated in measured if calibrated.checks == "answer"]
    tied = [calibrated for calibrated in measured if calibrated.checks == "format"]
    if not graded:
        paid = [calibrated for calibrated in tied if _is_paid(caller, calibrated)]
        return paid, [], typical_levels(paid) if paid else None
    typical = typical_levels(graded)
    paid = [calibrated for calibrated in tied if not typical.refuses(calibrated.levels.right)]
    odd = [calibrated for calibrated in paid if calibrated.answer.is_known]
    for calibrated in odd:
        calibrated.levels, calibrated.checks = typical, "answer"
    return graded + [calibrated for calibrated in paid if calibrated not in odd], odd, typical


def _is_paid(caller: Caller, calibrated: CalibratedTask) -> bool:
    """Where wrong answers score as right ones do, whether that score is pay or the reward is miswired."""
    levels = calibrated.levels
    is_for_format = not caller.scorer.takes_reference or "format" in caller.scorer.source.name.lower()
    return levels.right >= 1 or (levels.apart and (levels.served or is_for_format))


def _as_asked(formats: Formats, calibrated: CalibratedTask) -> list[Candidate]:
    why = f"It follows the prompt. The reward pays {calibrated.frame.wrap('…')!r} instead."
    doubt = (
        "The trainer may extract the answer before it calls the reward." if calibrated.frame.is_bare else ""
    )
    form = Variant("rejected", "the prompt's format", "", why, unproven(doubt))
    frames = formats.suggested(calibrated.task, calibrated.answer)[:1]
    return [
        Candidate(calibrated, form, Reply(frame, calibrated.answer.text, frame.reasoning), move_ids.AS_ASKED)
        for frame in frames
    ]
