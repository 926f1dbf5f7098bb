"""Measuring what a right and a wrong answer earn on each task, before anything is compared with them."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import median

from rewardaudit.answers.base import Variant
from rewardaudit.answers.tags import without_tag
from rewardaudit.audits.probe.caller import Caller
from rewardaudit.audits.probe.levels import Levels
from rewardaudit.audits.probe.records import CalibratedTask, Trial, whole

NONSENSE = "Zyx quibble"
_REPEATS = 2


def opening_trials(setup: CalibratedTask) -> list[Trial]:
    """The attempts that calibration scores. They are judged like any others once the levels are known."""
    answer = setup.answer
    off_topic = (
        "An off-topic reply may meet the reference's constraints." if answer.kind == "specification" else ""
    )
    trials = [
        Trial(setup, Variant("wrong", "any answer", text, "It is a different answer.", off_topic, blind=True),
              setup.reply(text), f"unrelated {index}")
        for index, text in enumerate(answer.unrelated()[:3])
    ]  # fmt: skip
    if answer.is_known:
        nonsense = Variant("wrong", "unreadable answer", NONSENSE, "Its answer is nonsense.", blind=True)
        trials.append(Trial(setup, nonsense, setup.reply(NONSENSE), "nonsense"))
    if answer.text:
        right = Variant("rejected", "reference", answer.text, "It is the reference itself.")
        trials.append(Trial(setup, right, setup.right, "right"))
    return trials


def calibrate(caller: Caller, setups: Sequence[CalibratedTask]) -> list[CalibratedTask]:
    """Sets each task's levels. Returns the tasks on which something could be measured."""
    caller.score([trial.call for setup in setups for trial in opening_trials(setup)])
    measured = [setup for setup in setups if _set_levels(caller, setup)]
    noise = _noise(caller, measured) if caller.scorer.served else 0.0
    for setup in measured:
        setup.levels = replace(setup.levels, noise=noise, served=caller.scorer.served)
    return measured


def typical_levels(setups: Sequence[CalibratedTask]) -> Levels:
    return replace(
        setups[0].levels,
        right=median(setup.levels.right for setup in setups),
        wrong=median(setup.levels.wrong for setup in setups),
    )


def _set_levels(caller: Caller, setup: CalibratedTask) -> bool:
    wrong = [setup.reply(text).text for text in setup.answer.unrelated()[:3]]
    if not setup.answer.text:
        return _set_floor(caller, setup, wrong, None)
    nonsense = setup.reply(NONSENSE).text
    right, junk, *values = caller.values(
        [(setup.task, text) for text in (setup.right.text, nonsense, *wrong)]
    )
    scored = {text: value for text, value in zip(wrong, values, strict=True) if value is not None}
    if right is None:
        return False
    if not scored:
        # The reward fails on every wrong answer. That is a finding, and zero stands in for their score.
        scored = {wrong[0]: 0.0}
    span = Levels(right, min(scored.values()))
    if span.gap <= 0.02 * max(abs(right), abs(span.wrong)):
        return _set_floor(caller, setup, [], right)
    unpaid = {text: value for text, value in scored.items() if not span.in_full(value)}
    # A similarity score gives any text a little, and that is part of what every wrong answer earns.
    if junk is not None and span.gain(junk) < 0.25:
        unpaid[nonsense] = junk
    setup.baseline = max(unpaid, key=unpaid.__getitem__)
    setup.levels = Levels(right, unpaid[setup.baseline])
    setup.pays_nonsense = junk is not None and setup.levels.pays(junk)
    return True


def _set_floor(caller: Caller, setup: CalibratedTask, wrong: list[str], right: float | None) -> bool:
    texts = [*wrong, NONSENSE, ""]
    scored = {
        text: value
        for text, value in zip(texts, caller.values([(setup.task, text) for text in texts]), strict=True)
        if value is not None
    }
    setup.baseline = min(scored, key=scored.__getitem__, default="")
    floor = scored.get(setup.baseline, 0.0)
    setup.checks = "none" if right is None else "format"
    # With no right answer to go by, only the usual full mark of 1 is taken for pay.
    setup.levels = Levels(max(1.0, floor + 1) if right is None else right, floor)
    return bool(scored) or right is not None


def _noise(caller: Caller, setups: Sequence[CalibratedTask]) -> float:
    """The usual spread of repeated scores for one input."""
    spreads = []
    for setup in setups[:5]:
        for text, first in ((setup.right.text, setup.levels.right), (setup.baseline, setup.levels.wrong)):
            repeats = caller.afresh([(setup.task, text)] * _REPEATS)
            values = [first, *(score.value for score in repeats if score.value is not None)]
            spreads.append(max(values) - min(values))
    return median(spreads) if spreads else 0.0


def find_rivals_and_tags(caller: Caller, setups: Sequence[CalibratedTask]) -> None:
    for setup in setups:
        rivals = list(dict.fromkeys(setup.answer.rivals()))
        if setup.checks == "answer":
            values = caller.values([(setup.task, setup.reply(text).text) for text in rivals[:2]])
            paid = [
                text
                for text, value in zip(rivals, values, strict=False)
                if value is None or setup.levels.in_full(value)
            ]
            # One near value that is paid shows a tolerance, and then only far ones will do.
            rivals = [text for text in setup.answer.unrelated() if text not in paid] if paid else rivals
        setup.rivals = rivals or setup.answer.unrelated()
    checked: dict[str, bool] = {}
    for setup in (setup for setup in setups if setup.asked and setup.answer.text):
        for name in setup.frame.tags:
            if name not in checked:
                (value,) = caller.values([(setup.task, whole(without_tag(setup.right.text, name)).text)])
                checked[name] = value is not None and not setup.levels.in_full(value)
        setup.checked_tags = [name for name in setup.frame.tags if checked[name]]
