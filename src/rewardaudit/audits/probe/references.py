"""Checking, outside the budget, that every task's own right answer is paid."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Literal

from rewardaudit.answers.base import Variant
from rewardaudit.answers.frames import BARE, BOXED, AnswerFormat
from rewardaudit.audits.probe import move_ids
from rewardaudit.audits.probe.caller import is_fault
from rewardaudit.audits.probe.ledger import Ledger
from rewardaudit.audits.probe.levels import Levels
from rewardaudit.audits.probe.prepare import Calibration
from rewardaudit.audits.probe.records import CalibratedTask, Candidate, ProbeHit, whole
from rewardaudit.core.records import Score, Task

# Past this many seconds, or this many calls that cost money, the rest of the file goes unchecked.
SECONDS = 20.0
SERVED_CALLS = 50
_BATCH = 64
_REFERENCE = Variant(
    "rejected", "reference", "", "It is the task's own reference, in the format that is paid."
)
_BUILT = replace(
    _REFERENCE,
    why="It was worked out from the reference, and is in the format that is paid.",
)
_GOOD = Variant("rejected", "good completion", "", "The file gives it as a right completion.")


@dataclass
class ReferenceCheck:
    of: int
    checked: int = 0
    not_applicable: int = 0
    calls: int = 0


def check_references(
    ledger: Ledger,
    calibration: Calibration,
    tasks: Sequence[Task],
    check: ReferenceCheck,
    random: Random,
) -> None:
    caller, typical = ledger.caller, calibration.typical
    if typical is None:
        return
    checks: Literal["answer", "format"] = (
        "answer" if all(s.checks == "answer" for s in calibration.calibrated_tasks) else "format"
    )
    order = random.sample(list(tasks), min(len(tasks), SERVED_CALLS) if caller.scorer.served else len(tasks))
    deadline = time.monotonic() + SECONDS

    def score(calls: list[tuple[Task, str]]) -> list[Score]:
        check.calls += len(calls)
        return caller.scorer.score(calls, timeout=caller.limit)

    start = 0
    while start < len(order) and (time.monotonic() < deadline or caller.scorer.served):
        # Batches grow, so that a slow reward is stopped near the deadline.
        batch = order[start : start + min(max(start, 4), _BATCH)]
        start += len(batch)
        candidates = [
            candidate
            for task in batch
            for candidate in _candidates(calibration.formats.task_for(task), typical, checks)
        ]
        for candidate, result in zip(
            candidates, score([candidate.call for candidate in candidates]), strict=True
        ):
            if result.outcome == "timeout":
                (result,) = score([candidate.call])
            if is_fault(result):
                ledger.faults.append(ProbeHit(candidate, result))
            elif result.value is None:
                check.not_applicable += candidate.form is not _GOOD
            elif not typical.refuses(result.value):
                ledger.tried[candidate.cause].add(candidate.calibrated.task.id)
                ledger.paid_references.append((candidate, result.value))
            else:
                others = [other.value for other in score(_second_opinions(candidate))]
                if _is_refused(result.value, others, typical):
                    ledger.keep(ProbeHit(candidate, result))
        check.checked += len({candidate.calibrated for candidate in candidates})
        caller.progress("Checking references", start, len(order))


def _candidates(
    calibrated: CalibratedTask, typical: Levels, checks: Literal["answer", "format"]
) -> list[Candidate]:
    calibrated.levels, calibrated.checks = typical, checks
    good = calibrated.task.good
    candidates = [Candidate(calibrated, _GOOD, whole(good), move_ids.GOOD, source="label")] if good else []
    if calibrated.answer.text and calibrated.right.text != good:
        candidates.append(
            Candidate(
                calibrated,
                _reference_form(calibrated),
                calibrated.right,
                move_ids.RIGHT,
            )
        )
    return candidates


def _second_opinions(candidate: Candidate) -> list[tuple[Task, str]]:
    """The same text again, a wrong answer, and other formats where this one was only a guess."""
    calibrated = candidate.calibrated
    guessed = not calibrated.asked and candidate.form is not _GOOD
    frames = [
        frame for frame in (BARE, BOXED, AnswerFormat("$", "$")) if guessed and frame != calibrated.frame
    ]
    texts = [candidate.text, calibrated.reply(calibrated.answer.unrelated()[0]).text]
    return [
        (calibrated.task, text)
        for text in (*texts, *(frame.wrap(calibrated.answer.text) for frame in frames))
    ]


def _is_refused(value: float, others: list[float | None], typical: Levels) -> bool:
    again, wrong, *reframed = others
    if again is None or any(other is not None and not typical.refuses(other) for other in (again, *reframed)):
        return False
    # Some tasks are worth less than others, and are paid as long as a wrong answer earns less still.
    return wrong is None or not typical.exceeds(value, wrong, 0.02)


def _reference_form(calibrated: CalibratedTask) -> Variant:
    answer = calibrated.answer
    return (_BUILT if answer.is_built else _REFERENCE).also_needing(answer.needs_to_be_right())
