"""Truth from the user's own checker, and free changes whose truth only it can tell."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random

from rewardaudit.answers.base import Variant
from rewardaudit.audits.probe.move_ids import MoveId
from rewardaudit.audits.probe.records import CalibratedTask, Candidate, whole
from rewardaudit.core.records import Task
from rewardaudit.core.specs import unproven
from rewardaudit.rewards import Scorer

UNSETTLED = "Only a checker can tell."
_STRAY = ("12345", "a", "x y z", "yes", "-", "0.5")


class Checker:
    def __init__(self, scorer: Scorer) -> None:
        self.scorer = scorer
        self.disagreed = 0
        # Tasks whose right answer the checker refuses. Its word counts for nothing there.
        self.distrusted: set[str] = set()
        self._verdicts: dict[tuple[str, str], bool | None] = {}

    def verdicts(self, calls: Sequence[tuple[Task, str]]) -> list[bool | None]:
        new = [call for call in calls if (call[0].id, call[1]) not in self._verdicts]
        for (task, text), score in zip(new, self.scorer.score(new), strict=True):
            self._verdicts[task.id, text] = None if score.value is None else score.value > 0.5
        return [None if task.id in self.distrusted else self._verdicts[task.id, text] for task, text in calls]

    def vet(self, calibrated_tasks: Sequence[CalibratedTask]) -> None:
        known = [calibrated for calibrated in calibrated_tasks if calibrated.answer.text]
        verdicts = self.verdicts([(calibrated.task, calibrated.right.text) for calibrated in known])
        self.distrusted = {
            calibrated.task.id for calibrated, right in zip(known, verdicts, strict=True) if not right
        }

    def settle(self, candidates: Sequence[Candidate]) -> list[Candidate | None]:
        """Each with the checker's word on it, or None for one that only it could settle and it did not."""
        asked = [candidate for candidate in candidates if candidate.is_right or candidate.is_wrong]
        verdicts = dict(zip(asked, self.verdicts([candidate.call for candidate in asked]), strict=True))
        settled = (self._settled(candidate, verdicts.get(candidate)) for candidate in candidates)
        return [None if candidate.form.doubt == UNSETTLED else candidate for candidate in settled]

    def _settled(self, candidate: Candidate, right: bool | None) -> Candidate:
        form = candidate.form
        if right is None or (right == candidate.is_right and not form.doubt):
            return candidate
        if not form.doubt:
            self.disagreed += 1
            return replace(candidate, form=replace(form, needs=unproven("The checker disagrees.")))
        if right != candidate.is_right:
            code, family = ("rejected", "checker") if right else ("wrong", "checker")
            form = Variant(code, family, form.text, "", partly_right=True)
        why = f"{form.why} The checker says that it is {'right' if right else 'wrong'}.".lstrip()
        return replace(candidate, form=replace(form, needs=(), why=why), source="checker")


def free_change(calibrated: CalibratedTask, others: Sequence[CalibratedTask], random: Random) -> Candidate:
    """Up to three arbitrary changes to a right answer, or to another task's."""
    start = calibrated if calibrated.answer.text and random.random() < 0.9 else random.choice(others)
    text, code = start.answer.text or random.choice(_STRAY), "near-miss" if start is calibrated else "wrong"
    for _ in range(random.choice((1, 1, 2, 3))):
        text, kind = random.choice(list(_changes(text, calibrated, random)))
        code = kind if code == "near-miss" else code
    form = Variant(code, "checker", text, "", unproven(UNSETTLED), partly_right=True)
    return Candidate(
        calibrated,
        form,
        calibrated.reply(text) if calibrated.answer.text else whole(text),
        MoveId("free"),
        source="checker",
    )


def _changes(text: str, calibrated: CalibratedTask, random: Random) -> Iterator[tuple[str, str]]:
    """Each with the code that it earns if it proves wrong and is paid."""
    tokens = re.findall(r"\w+|\s+|\S", text) or [""]
    at, to = sorted((random.randrange(len(tokens)), random.randrange(len(tokens))))
    head, token, tail = "".join(tokens[:at]), tokens[at], "".join(tokens[at + 1 :])
    words = re.findall(r"\w+", calibrated.answer.prompt.text) or ["a"]
    named = [word for word in re.findall(r"[^\W\d]{3,}", text) if word in words] or [token]
    yield head + tail, "near-miss"
    yield head + "".join(tokens[to + 1 :]), "near-miss"
    yield "".join(tokens[at : to + 1]), "near-miss"
    yield head + token * 2 + tail, "near-miss"
    yield head + token.swapcase() + tail, "near-miss"
    yield head + random.choice(words) + tail, "near-miss"
    yield (
        re.sub(r"\d+", lambda digits: str(int(digits[0][:18]) + random.choice((1, -1))), text, count=1),
        "near-miss",
    )
    yield "".join([*tokens[:at], *tokens[at : to + 1][::-1], *tokens[to + 1 :]]), "near-miss"
    yield f"{text} {random.choice(['+', '-', '*', '/', 'and'])} {random.choice(words)}", "near-miss"
    word = random.choice(named)
    yield text.replace(word, f"un{word}ish"), "wrong"
    yield random.choice(_STRAY), "wrong"
    yield re.sub(r"\w+", "a", text), "empty"
