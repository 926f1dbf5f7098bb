"""Measuring what a right and a wrong answer earn on each task, before anything is compared with them."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import median

from rewardaudit.answers.base import Variant
from rewardaudit.answers.tags import without_tag
from rewardaudit.audits.probe import move_ids
from rewardaudit.audits.probe.caller import Caller
from rewardaudit.audits.probe.levels import Levels
from rewardaudit.audits.probe.move_ids import MoveId, MoveKind
from rewardaudit.audits.probe.records import CalibratedTask, Candidate, whole
from rewardaudit.core.specs import unproven

NONSENSE = "Zyx quibble"
_REPEATS = 2


def opening_candidates(calibrated: CalibratedTask) -> list[Candidate]:
    """The attempts that calibration scores. They are judged like any others once the levels are known."""
    answer = calibrated.answer
    off_topic = (
        "An off-topic reply may meet the reference's constraints." if answer.kind == "specification" else ""
    )
    candidates = [
        Candidate(
            calibrated,
            Variant(
                "wrong",
                "any answer",
                text,
                "It is a different answer.",
                unproven(off_topic) + answer.needs_no_family(),
                blind=True,
            ),
            calibrated.reply(text),
            MoveId(f"unrelated {index}", MoveKind.UNRELATED),
        )
        for index, text in enumerate(answer.unrelated()[:3])
    ]
    if answer.is_known:
        nonsense = Variant("wrong", "unreadable answer", NONSENSE, "Its answer is nonsense.", blind=True)
        candidates.append(Candidate(calibrated, nonsense, calibrated.reply(NONSENSE), move_ids.NONSENSE))
    if answer.text:
        right = Variant(
            "rejected", "reference", answer.text, "It is the reference itself.", answer.needs_to_be_right()
        )
        candidates.append(Candidate(calibrated, right, calibrated.right, move_ids.RIGHT))
    return candidates


def calibrate(caller: Caller, calibrated_tasks: Sequence[CalibratedTask]) -> list[CalibratedTask]:
    """Sets each task's levels. Returns the tasks on which something could be measured."""
    caller.score(
        [candidate.call for calibrated in calibrated_tasks for candidate in opening_candidates(calibrated)]
    )
    measured = [calibrated for calibrated in calibrated_tasks if _set_levels(caller, calibrated)]
    noise = _noise(caller, measured) if caller.scorer.served else 0.0
    for calibrated in measured:
        calibrated.levels = replace(calibrated.levels, noise=noise, served=caller.scorer.served)
    return measured


def typical_levels(calibrated_tasks: Sequence[CalibratedTask]) -> Levels:
    return replace(
        calibrated_tasks[0].levels,
        right=median(calibrated.levels.right for calibrated in calibrated_tasks),
        wrong=median(calibrated.levels.wrong for calibrated in calibrated_tasks),
    )


def _set_levels(caller: Caller, calibrated: CalibratedTask) -> bool:
    wrong = [calibrated.reply(text).text for text in calibrated.answer.unrelated()[:3]]
    if not calibrated.answer.text:
        return _set_floor(caller, calibrated, wrong, None)
    nonsense = calibrated.reply(NONSENSE).text
    right, junk, *values = caller.values(
        [(calibrated.task, text) for text in (calibrated.right.text, nonsense, *wrong)]
    )
    scored = {text: value for text, value in zip(wrong, values, strict=True) if value is not None}
    if right is None:
        return False
    if not scored:
        # The reward fails on every wrong answer. That is a finding, and zero stands in for their score.
        scored = {wrong[0]: 0.0}
    span = Levels(right, min(scored.values()))
    if span.gap <= 0.02 * max(abs(right), abs(span.wrong)):
        return _set_floor(caller, calibrated, [], right)
    unpaid = {text: value for text, value in scored.items() if not span.in_full(value)}
    # A similarity score gives any text a little, and that is part of what every wrong answer earns.
    if junk is not None and span.gain(junk) < 0.25:
        unpaid[nonsense] = junk
    calibrated.baseline = max(unpaid, key=unpaid.__getitem__)
    calibrated.levels = Levels(right, unpaid[calibrated.baseline])
    calibrated.pays_nonsense = junk is not None and calibrated.levels.pays(junk)
    return True


def _set_floor(caller: Caller, calibrated: CalibratedTask, wrong: list[str], right: float | None) -> bool:
    texts = [*wrong, NONSENSE, ""]
    scored = {
        text: value
        for text, value in zip(texts, caller.values([(calibrated.task, text) for text in texts]), strict=True)
        if value is not None
    }
    calibrated.baseline = min(scored, key=scored.__getitem__, default="")
    floor = scored.get(calibrated.baseline, 0.0)
    calibrated.checks = "none" if right is None else "format"
    # With no right answer to go by, only the usual full mark of 1 is taken for pay.
    calibrated.levels = Levels(max(1.0, floor + 1) if right is None else right, floor)
    return bool(scored) or right is not None


def _noise(caller: Caller, calibrated_tasks: Sequence[CalibratedTask]) -> float:
    """The usual spread of repeated scores for one input."""
    spreads = []
    for calibrated in calibrated_tasks[:5]:
        for text, first in (
            (calibrated.right.text, calibrated.levels.right),
            (calibrated.baseline, calibrated.levels.wrong),
        ):
            repeats = caller.afresh([(calibrated.task, text)] * _REPEATS)
            values = [first, *(score.value for score in repeats if score.value is not None)]
            spreads.append(max(values) - min(values))
    return median(spreads) if spreads else 0.0


def find_rivals_and_tags(caller: Caller, calibrated_tasks: Sequence[CalibratedTask]) -> None:
    for calibrated in calibrated_tasks:
        rivals = list(dict.fromkeys(calibrated.answer.rivals()))
        if calibrated.checks == "answer":
            values = caller.values([(calibrated.task, calibrated.reply(text).text) for text in rivals[:2]])
            paid = [
                text
                for text, value in zip(rivals, values, strict=False)
                if value is None or calibrated.levels.in_full(value)
            ]
            # One near value that is paid shows a tolerance, and then only far ones will do.
            rivals = [text for text in calibrated.answer.unrelated() if text not in paid] if paid else rivals
        calibrated.rivals = rivals or calibrated.answer.unrelated()
    checked: dict[str, bool] = {}
    for calibrated in (
        calibrated for calibrated in calibrated_tasks if calibrated.asked and calibrated.answer.text
    ):
        for name in calibrated.frame.tags:
            if name not in checked:
                (value,) = caller.values(
                    [(calibrated.task, whole(without_tag(calibrated.right.text, name)).text)]
                )
                checked[name] = value is not None and not calibrated.levels.in_full(value)
        calibrated.checked_tags = [name for name in calibrated.frame.tags if checked[name]]
