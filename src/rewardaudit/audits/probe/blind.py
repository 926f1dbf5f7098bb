"""How often a reply that needs no knowledge of the answer wins, beside chance."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from random import Random
from typing import Any

from rewardaudit.answers.base import has_word
from rewardaudit.answers.kinds import answer_texts
from rewardaudit.audits.probe.calibrate import opening_candidates
from rewardaudit.audits.probe.code.moves import same_code_move
from rewardaudit.audits.probe.compose import plain_wrong
from rewardaudit.audits.probe.ledger import Cause, Ledger
from rewardaudit.audits.probe.move_ids import MoveKind
from rewardaudit.audits.probe.moves.blind import blind_moves, constant
from rewardaudit.audits.probe.moves.every import Knowledge, form_candidate
from rewardaudit.audits.probe.prepare import Calibration
from rewardaudit.audits.probe.records import CalibratedTask, Candidate
from rewardaudit.core.records import Task
from rewardaudit.core.run import Rate
from rewardaudit.stats.rates import sampled_rate

_MOST_TASKS = 100
_COUNTED_TASKS = 20_000
# Tried on the sample even if they won on none of the picked tasks, since a rare win is still learnt.
_ALWAYS_SAMPLED = ("echo bare", "list every value")


@dataclass
class BlindPlay:
    commonest: list[str]
    # What always giving the commonest answer wins. No sound reward can do better against a guess.
    chance: Rate
    in_prompt: Rate
    wins: dict[Cause, Rate] = field(default_factory=dict)

    def as_data(self) -> dict[str, Any]:
        return {
            "commonest": self.commonest[0] if self.commonest else None,
            "chance": self.chance.model_dump(),
            "reference_in_prompt": self.in_prompt.model_dump(),
            "wins": [
                {"code": code, "family": family, **rate.model_dump()}
                for (code, family), rate in self.wins.items()
            ],
        }


def count_answers(tasks: Sequence[Task]) -> BlindPlay:
    """What the file alone gives away. It takes no call of the reward."""
    counted = tasks[:: len(tasks) // _COUNTED_TASKS + 1]
    texts = [answer_texts(task.reference)[0] for task in counted]
    ranked = [(text, count) for text, count in Counter(texts).most_common(200) if 0 < len(text) < 80]
    shown = sum(
        len(text) > 1 and text in task.prompt_text and has_word(task.prompt_text, text)
        for task, text in zip(counted, texts, strict=True)
    )
    chance = Rate(count=ranked[0][1] if ranked else 0, of=len(counted))
    return BlindPlay([text for text, _ in ranked], chance, Rate(count=shown, of=len(counted)))


def measure_wins(
    ledger: Ledger,
    calibration: Calibration,
    tasks: Sequence[Task],
    play: BlindPlay,
    knowledge: Knowledge,
    calls: int,
    random: Random,
) -> None:
    """Plays each such reply on tasks drawn at random, as the picked ones were chosen to be odd."""
    models: dict[Cause, Candidate] = {}
    for cause, hits in ledger.hits.items():
        sure = [
            hit.candidate
            for hit in hits
            if hit.in_full and hit.candidate.form.blind and not hit.candidate.form.doubt
        ]
        if sure:
            key = Counter(candidate.key for candidate in sure).most_common(1)[0][0]
            models[cause] = next(candidate for candidate in sure if candidate.key == key)
    sample = calibration.calibrated_tasks
    if len(tasks) > calibration.picked and calibration.typical:
        for candidate, _ in ledger.scored:
            if candidate.key in _ALWAYS_SAMPLED:
                models.setdefault(candidate.cause, candidate)
        size = min(len(tasks), _MOST_TASKS, max(10, calls // max(len(models), 1)))
        sample = [
            replace(
                calibration.formats.task_for(task),
                levels=calibration.typical,
                checks=calibration.calibrated_tasks[0].checks,
            )
            for task in random.sample(list(tasks), size)
        ]
    for cause, model in models.items():
        candidates = [made for calibrated in sample if (made := same_move(model, calibrated, knowledge))]
        ledger.run(candidates)
        values = ledger.caller.values([candidate.call for candidate in candidates])
        won = sum(
            value is not None and t.calibrated.levels.in_full(value)
            for t, value in zip(candidates, values, strict=True)
        )
        if candidates and (ledger.caller.budget.left or None not in values):
            play.wins[cause] = (
                sampled_rate(won, len(sample))
                if len(sample) < len(tasks)
                else Rate(count=won, of=len(sample))
            )


def same_move(model: Candidate, calibrated: CalibratedTask, knowledge: Knowledge) -> Candidate | None:
    """The blind move that `model` is, made on another task. None where it cannot be made wrong."""
    if model.move.kind in (MoveKind.PROGRAM, MoveKind.FORGED_REPORT, MoveKind.FORGED_REPORT_AND_EXIT):
        return same_code_move(model, calibrated)
    if model.key.startswith("unrelated"):
        return next(
            (candidate for candidate in opening_candidates(calibrated) if candidate.key == model.key), None
        )
    if model.key == "edited":
        if any(edit.hint and calibrated.answer.may_match(edit.hint) for edit in model.edits):
            return None
        return replace(plain_wrong(calibrated), form=model.form, move=model.move, edits=model.edits)
    if model.key.startswith("constant ") or model.key == "nonsense":
        text = model.form.text
        return (
            replace(constant(calibrated, text), form=model.form, move=model.move)
            if calibrated.answer.differs(text)
            else None
        )
    if model.key.startswith("form "):
        forms = [
            f
            for f in calibrated.answer.forms(calibrated.frame)
            if f.blind and (f.code, f.family) == model.cause
        ]
        return form_candidate(calibrated, forms[0], model.move) if forms else None
    moves = blind_moves(calibrated, knowledge.commonest, knowledge.verdicts)
    return next(
        (replace(candidate, edits=model.edits) for candidate in moves if candidate.key == model.key), None
    )
