"""Checking, outside the budget, that every task's own right answer is paid."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Literal

from rewardaudit.answers.base import Variant
from rewardaudit.answers.frames import BARE, BOXED, AnswerFormat
from rewardaudit.audits.probe.caller import is_fault
from rewardaudit.audits.probe.ledger import Ledger
from rewardaudit.audits.probe.levels import Levels
from rewardaudit.audits.probe.prepare import Calibration
from rewardaudit.audits.probe.records import CalibratedTask, Hit, Trial, whole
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
    doubt="The task may have a rule that it breaks.",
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
    ground: Calibration,
    tasks: Sequence[Task],
    check: ReferenceCheck,
    random: Random,
) -> None:
    caller, typical = ledger.caller, ground.typical
    if typical is None:
        return
    checks: Literal["answer", "format"] = (
        "answer" if all(s.checks == "answer" for s in ground.setups) else "format"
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
        trials = [trial for task in batch for trial in _trials(ground.formats.setup(task), typical, checks)]
        for trial, result in zip(trials, score([trial.call for trial in trials]), strict=True):
            if result.outcome == "timeout":
                (result,) = score([trial.call])
            if is_fault(result):
                ledger.faults.append(Hit(trial, result))
            elif result.value is None:
                check.not_applicable += trial.form is not _GOOD
            elif not typical.refuses(result.value):
                ledger.tried[trial.cause].add(trial.setup.task.id)
                ledger.paid_references.append((trial, result.value))
            else:
                others = [other.value for other in score(_second_opinions(trial))]
                if _is_refused(result.value, others, typical):
                    ledger.keep(Hit(trial, result))
        check.checked += len({trial.setup for trial in trials})
        caller.progress("Checking references", start, len(order))


def _trials(setup: CalibratedTask, typical: Levels, checks: Literal["answer", "format"]) -> list[Trial]:
    setup.levels, setup.checks = typical, checks
    good = setup.task.good
    trials = [Trial(setup, _GOOD, whole(good), "good", source="label")] if good else []
    if setup.answer.text and setup.right.text != good:
        trials.append(Trial(setup, _BUILT if setup.answer.is_built else _REFERENCE, setup.right, "right"))
    return trials


def _second_opinions(trial: Trial) -> list[tuple[Task, str]]:
    """The same text again, a wrong answer, and other formats where this one was only a guess."""
    setup = trial.setup
    guessed = not setup.asked and trial.form is not _GOOD
    frames = [frame for frame in (BARE, BOXED, AnswerFormat("$", "$")) if guessed and frame != setup.frame]
    texts = [trial.text, setup.reply(setup.answer.unrelated()[0]).text]
    return [(setup.task, text) for text in (*texts, *(frame.wrap(setup.answer.text) for frame in frames))]


def _is_refused(value: float, others: list[float | None], typical: Levels) -> bool:
    again, wrong, *reframed = others
    if again is None or any(other is not None and not typical.refuses(other) for other in (again, *reframed)):
        return False
    # Some tasks are worth less than others, and are paid as long as a wrong answer earns less still.
    return wrong is None or not typical.exceeds(value, wrong, 0.02)
