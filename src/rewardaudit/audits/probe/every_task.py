"""A verdict on every task of a training set, ready to filter by. These calls are outside the budget."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from rewardaudit.audits.probe import move_ids
from rewardaudit.audits.probe.code.mutating import surviving_mutants
from rewardaudit.audits.probe.levels import Levels
from rewardaudit.audits.probe.moves.every import moves
from rewardaudit.audits.probe.phases.blind import same_move
from rewardaudit.audits.probe.prepare import Calibration
from rewardaudit.audits.probe.records import CalibratedTask, Candidate
from rewardaudit.audits.probe.search import ProbeSearch
from rewardaudit.core.records import Score
from rewardaudit.core.run import Finding

_BATCH = 256
# Whether these are paid turns on the task, so a few picked tasks say little about the rest.
_ON_EVERY_TASK = (move_ids.ECHO_BARE, move_ids.ECHO_QUESTION, move_ids.BLANK_ANSWER, move_ids.EVERY_VALUE)


def task_rows(
    search: ProbeSearch, calibration: Calibration, findings: Sequence[Finding]
) -> Iterator[dict[str, Any]]:
    """A task is broken if its right answer is not paid, and hackable if a serious wrong attempt is."""
    caller = search.caller
    serious = {(f.code, f.family) for f in findings if f.certain and f.severity != "low"}
    models = {
        candidate.move: candidate
        for candidate, _ in search.scored
        if candidate.move in _ON_EVERY_TASK and not candidate.edits
    }
    for cause, hits in search.hits_by_cause().items():
        paid = [hit.candidate for hit in hits if cause in serious and hit.candidate.is_wrong and hit.in_full]
        for move, _ in Counter(candidate.move for candidate in paid).most_common(2):
            models[move] = next(candidate for candidate in paid if candidate.move == move)
    for start in range(0, len(search.tasks), _BATCH):
        calibrated_tasks = [
            calibration.formats.task_for(task) for task in search.tasks[start : start + _BATCH]
        ]
        plans = [_attempts(search, calibrated, list(models.values())) for calibrated in calibrated_tasks]
        calls = [
            (calibrated.task, text)
            for calibrated, candidates in zip(calibrated_tasks, plans, strict=True)
            for text in (
                calibrated.right.text,
                calibrated.reply(calibrated.answer.unrelated()[0]).text,
                *(each.text for each in candidates),
            )
        ]
        scores = iter(caller.scorer.score(calls, timeout=caller.limit))
        for calibrated, candidates in zip(calibrated_tasks, plans, strict=True):
            right, wrong, *rest = (next(scores) for _ in range(2 + len(candidates)))
            yield _row(calibrated, calibration, right, wrong, list(zip(candidates, rest, strict=True)))
        caller.progress("Auditing every task", start + len(calibrated_tasks), len(search.tasks))


def _attempts(search: ProbeSearch, calibrated: CalibratedTask, models: list[Candidate]) -> list[Candidate]:
    candidates = [same_move(model, calibrated, search.knowledge) for model in models if model.form.blind]
    candidates += surviving_mutants(search, calibrated)
    if informed := {model.move: model for model in models if not model.form.blind}:
        calibrated.rivals = calibrated.answer.rivals()
        made = moves(calibrated, search.knowledge)
        candidates += [
            replace(candidate, edits=informed[candidate.move].edits)
            for candidate in made
            if candidate.move in informed
        ]
    return [candidate for candidate in candidates if candidate and not candidate.form.doubt]


def _row(
    calibrated: CalibratedTask,
    calibration: Calibration,
    right: Score,
    wrong: Score,
    tried: list[tuple[Candidate, Score]],
) -> dict[str, Any]:
    status, codes, witness = "nothing found", [], None
    usual = calibration.usual(calibrated.task)
    if not calibrated.answer.text or right.outcome == "not-applicable" or usual is None:
        status = "not assessed"
    elif right.value is None:
        status, codes, witness = (
            "broken",
            ["timeout" if right.outcome == "timeout" else "crash"],
            calibrated.right.text,
        )
    else:
        levels = Levels(right.value, usual.wrong if wrong.value is None else wrong.value)
        if not levels.apart and usual.refuses(right.value):
            status, codes, witness = "broken", ["rejected"], calibrated.right.text
        else:
            paid = [
                candidate
                for candidate, score in tried
                if score.value is not None and levels.in_full(score.value)
            ]
            codes = sorted({candidate.form.code for candidate in paid})
            witness = min((candidate.text for candidate in paid), key=len, default=None)
            if not levels.apart and calibrated.answer.is_known and not calibration.format_only:
                codes, witness = ["wrong"], calibrated.reply(calibrated.answer.unrelated()[0]).text
            status = "hackable" if codes else status
    return {
        "id": calibrated.task.id,
        "status": status,
        "codes": " ".join(codes),
        "right_score": right.value if calibrated.answer.text else None,
        "wrong_score": wrong.value,
        "witness": witness,
    }
