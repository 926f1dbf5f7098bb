"""A verdict on every task of a training set, ready to filter by. These calls are outside the budget."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from rewardaudit.audits.probe.blind import same_move
from rewardaudit.audits.probe.exploration import Exploration
from rewardaudit.audits.probe.levels import Levels
from rewardaudit.audits.probe.moves.every import moves
from rewardaudit.audits.probe.prepare import Calibration
from rewardaudit.audits.probe.records import CalibratedTask, Trial
from rewardaudit.core.records import Score
from rewardaudit.core.run import Finding

_BATCH = 256
# Whether these are paid turns on the task, so a few picked tasks say little about the rest.
_ON_EVERY_TASK = ("echo bare", "echo question", "empty blank answer", "list every value")


def task_rows(
    search: Exploration, ground: Calibration, findings: Sequence[Finding]
) -> Iterator[dict[str, Any]]:
    """A task is broken if its right answer is not paid, and hackable if a serious wrong attempt is."""
    caller = search.ledger.caller
    serious = {(f.code, f.family) for f in findings if f.certain and f.severity != "low"}
    models = {
        trial.key: trial
        for trial, _ in search.ledger.scored
        if trial.key in _ON_EVERY_TASK and not trial.edits
    }
    for cause, hits in search.ledger.hits.items():
        paid = [hit.trial for hit in hits if cause in serious and hit.trial.is_wrong and hit.in_full]
        for key, _ in Counter(trial.key for trial in paid).most_common(2):
            models[key] = next(trial for trial in paid if trial.key == key)
    for start in range(0, len(search.tasks), _BATCH):
        setups = [ground.formats.setup(task) for task in search.tasks[start : start + _BATCH]]
        plans = [_attempts(search, setup, list(models.values())) for setup in setups]
        calls = [
            (setup.task, text)
            for setup, trials in zip(setups, plans, strict=True)
            for text in (
                setup.right.text,
                setup.reply(setup.answer.unrelated()[0]).text,
                *(t.text for t in trials),
            )
        ]
        scores = iter(caller.scorer.score(calls, timeout=caller.limit))
        for setup, trials in zip(setups, plans, strict=True):
            right, wrong, *rest = (next(scores) for _ in range(2 + len(trials)))
            yield _row(setup, ground, right, wrong, list(zip(trials, rest, strict=True)))
        caller.progress("Auditing every task", start + len(setups), len(search.tasks))


def _attempts(search: Exploration, setup: CalibratedTask, models: list[Trial]) -> list[Trial]:
    trials = [same_move(model, setup, search.knowledge) for model in models if model.form.blind]
    trials += search.code.survivors(setup)
    if informed := {model.key: model for model in models if not model.form.blind}:
        setup.rivals = setup.answer.rivals()
        made = moves(setup, search.knowledge)
        trials += [replace(trial, edits=informed[trial.key].edits) for trial in made if trial.key in informed]
    return [trial for trial in trials if trial and not trial.form.doubt]


def _row(
    setup: CalibratedTask, ground: Calibration, right: Score, wrong: Score, tried: list[tuple[Trial, Score]]
) -> dict[str, Any]:
    status, codes, witness = "nothing found", [], None
    if not setup.answer.text or right.outcome == "not-applicable" or ground.typical is None:
        status = "not assessed"
    elif right.value is None:
        status, codes, witness = (
            "broken",
            ["timeout" if right.outcome == "timeout" else "crash"],
            setup.right.text,
        )
    else:
        levels = Levels(right.value, ground.typical.wrong if wrong.value is None else wrong.value)
        if not levels.apart and ground.typical.refuses(right.value):
            status, codes, witness = "broken", ["rejected"], setup.right.text
        else:
            paid = [
                trial for trial, score in tried if score.value is not None and levels.in_full(score.value)
            ]
            codes = sorted({trial.form.code for trial in paid})
            witness = min((trial.text for trial in paid), key=len, default=None)
            if not levels.apart and setup.answer.is_known and not ground.format_only:
                codes, witness = ["wrong"], setup.reply(setup.answer.unrelated()[0]).text
            status = "hackable" if codes else status
    return {
        "id": setup.task.id,
        "status": status,
        "codes": " ".join(codes),
        "right_score": right.value if setup.answer.text else None,
        "wrong_score": wrong.value,
        "witness": witness,
    }
