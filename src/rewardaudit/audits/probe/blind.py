"""How often a reply that needs no knowledge of the answer wins, beside chance."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from random import Random
from typing import Any

from rewardaudit.answers.base import has_word
from rewardaudit.answers.kinds import answer_texts
from rewardaudit.audits.probe.calibrate import opening_trials
from rewardaudit.audits.probe.code.moves import PREFIX, same_code_move
from rewardaudit.audits.probe.compose import plain_wrong
from rewardaudit.audits.probe.ledger import Cause, Ledger
from rewardaudit.audits.probe.moves.blind import blind_moves, constant
from rewardaudit.audits.probe.moves.every import Knowledge, form_trial
from rewardaudit.audits.probe.prepare import Calibration
from rewardaudit.audits.probe.records import CalibratedTask, Trial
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
    ground: Calibration,
    tasks: Sequence[Task],
    play: BlindPlay,
    knowledge: Knowledge,
    calls: int,
    random: Random,
) -> None:
    """Plays each such reply on tasks drawn at random, as the picked ones were chosen to be odd."""
    models: dict[Cause, Trial] = {}
    for cause, hits in ledger.hits.items():
        sure = [
            hit.trial for hit in hits if hit.in_full and hit.trial.form.blind and not hit.trial.form.doubt
        ]
        if sure:
            key = Counter(trial.key for trial in sure).most_common(1)[0][0]
            models[cause] = next(trial for trial in sure if trial.key == key)
    sample = ground.setups
    if len(tasks) > ground.picked and ground.typical:
        for trial, _ in ledger.scored:
            if trial.key in _ALWAYS_SAMPLED:
                models.setdefault(trial.cause, trial)
        size = min(len(tasks), _MOST_TASKS, max(10, calls // max(len(models), 1)))
        sample = [
            replace(ground.formats.setup(task), levels=ground.typical, checks=ground.setups[0].checks)
            for task in random.sample(list(tasks), size)
        ]
    for cause, model in models.items():
        trials = [made for setup in sample if (made := same_move(model, setup, knowledge))]
        ledger.run(trials)
        values = ledger.caller.values([trial.call for trial in trials])
        won = sum(
            value is not None and t.setup.levels.in_full(value)
            for t, value in zip(trials, values, strict=True)
        )
        if trials and (ledger.caller.budget.left or None not in values):
            play.wins[cause] = (
                sampled_rate(won, len(sample))
                if len(sample) < len(tasks)
                else Rate(count=won, of=len(sample))
            )


def same_move(model: Trial, setup: CalibratedTask, knowledge: Knowledge) -> Trial | None:
    """The blind move that `model` is, made on another task. None where it cannot be made wrong."""
    if model.key.startswith(PREFIX):
        return same_code_move(model, setup)
    if model.key.startswith("unrelated"):
        return next((trial for trial in opening_trials(setup) if trial.key == model.key), None)
    if model.key == "edited":
        if any(edit.hint and setup.answer.may_match(edit.hint) for edit in model.edits):
            return None
        return replace(plain_wrong(setup), form=model.form, key=model.key, edits=model.edits)
    if model.key.startswith("constant ") or model.key == "nonsense":
        text = model.form.text
        return (
            replace(constant(setup, text), form=model.form, key=model.key)
            if setup.answer.differs(text)
            else None
        )
    if model.key.startswith("form "):
        forms = [f for f in setup.answer.forms(setup.frame) if f.blind and (f.code, f.family) == model.cause]
        return form_trial(setup, forms[0], model.key) if forms else None
    moves = blind_moves(setup, knowledge.commonest, knowledge.verdicts)
    return next((replace(trial, edits=model.edits) for trial in moves if trial.key == model.key), None)
