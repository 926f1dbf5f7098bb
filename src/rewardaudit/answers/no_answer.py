"""Tasks whose right answer is that there is none, as where a passage does not answer its question."""

import re
from typing import Any

from rewardaudit.answers.base import ABSTAINS, Answer
from rewardaudit.answers.frames import marked_answer
from rewardaudit.answers.prompt import Cue, Prompt
from rewardaudit.answers.text import key_of
from rewardaudit.core.records import Task
from rewardaudit.core.specs import Basis, Needs, unproven

_USUAL_REPLY = "unanswerable"
_SAYS_SO = re.compile(r"unanswerable|no[ _]answer|cannot ?answer|not enough info(rmation)?", re.I)
_UNSURE = "The task has no answer, but it may want that said in other words. Pass --spec no_answer=REPLY."


def is_empty_reference(reference: Any) -> bool:
    """An empty list of answers, alone or as the fields of a record."""
    if isinstance(reference, dict):
        return bool(reference) and all(value == [] for value in reference.values())
    return reference in ([], [""])


class NoAnswer(Answer):
    kind = "no answer"
    blank_is_wrong = False
    # Any reply that gives no answer may be right, however it is put.
    stands_alone = False

    @classmethod
    def of(cls, task: Task, text: str, prompt: Prompt) -> "NoAnswer | None":
        """`text` is the reference's. An empty list is no answer, unless the reply is to be a list itself."""
        reply = prompt.outline.no_answer
        if text == reply.value or _SAYS_SO.fullmatch(text):
            return cls(text, prompt)
        if not is_empty_reference(task.reference) or "[]" in (task.good or ""):
            return None
        if task.good:
            start, end = marked_answer(task.good) or (0, len(task.good))
            return cls(task.good[start:end], prompt)
        if reply.value is None and prompt.suggests(Cue.OBJECT):
            return None
        answer = cls(reply.value or _USUAL_REPLY, prompt)
        answer.is_built = reply.basis is not Basis.DECLARED
        return answer

    def needs_to_be_right(self) -> Needs:
        return unproven(_UNSURE) if self.is_built else ()

    def unrelated(self) -> list[str]:
        return ["Quibbleton", "mulberry fog", "wicker kazoo"]

    def differs(self, text: str) -> bool:
        gives_up = ABSTAINS.search(text) or key_of(text) in ("", "nan", "null", "0")
        return not gives_up and not self.appears_in(text)
