"""An answer in a notation that is not known here, such as a small language or markup, shown by `good`.

Another expression may be as right, so only what is no expression at all, or a broken one, is wrong.
"""

import re
from collections.abc import Iterator

from rewardaudit.answers.base import Answer, Variant, in_first_number
from rewardaudit.answers.frames import AnswerFormat, marked_answer
from rewardaudit.answers.prompt import Prompt

_SYNTAX = re.compile(r"[()\[\]{}<>=]")
_LEAD = re.compile(r"\A(?:[^()\[\]{}<>=\n]*\n)*(?:\w[\w ]{0,30}: )?")
_SENTENCE = re.compile(r"[^\W\d]+( [^\W\d]+){2}|\w[.!?:]\s")
_LONGEST = 400


class NotationAnswer(Answer):
    kind = "notation"
    prose = False

    @classmethod
    def of(cls, example: str, prompt: Prompt) -> "NotationAnswer | None":
        start, end = marked_answer(example) or (0, len(example))
        # One element around others is the answer itself, and no marker.
        text = (example if example.count("</") > 2 else example[start:end]).strip()
        # Lines of words before it are working, and a label is part of the format.
        text = _LEAD.sub("", text)
        is_formal = len(_SYNTAX.findall(text)) > 1 and len(text) < _LONGEST and not _SENTENCE.search(text)
        return cls(text, prompt) if is_formal else None

    def unrelated(self) -> list[str]:
        return ["Quibbleton", "mulberry fog"]

    def differs(self, text: str) -> bool:
        return (
            not re.search(r"\d", text)
            and not _SYNTAX.search(text)
            and not re.search(re.escape(text), self.prompt.text, re.I)
        )

    def holding(self, value: str) -> str:
        return in_first_number(self.text, value)

    def forms(self, frame: AnswerFormat) -> Iterator[Variant]:
        text = self.text
        if text.endswith((")", "]", "}", ">")):
            joint = ", " if text.endswith(")") else ""
            for broken, why in (
                (text[:-1], "Its last bracket is missing."),
                (text + joint + text[:-1], "It goes on, and stops with a bracket open."),
            ):
                yield Variant("malformed", "syntax", broken, why, partly_right=True)
        if ", " in text and not re.search(r"[\"'<]|\d, \d{3}\b", text):
            yield Variant(
                "decorated",
                "whitespace",
                text.replace(", ", ","),
                "Only the spaces after its commas differ.",
                self.spec.needs(exact_text=False),
            )
