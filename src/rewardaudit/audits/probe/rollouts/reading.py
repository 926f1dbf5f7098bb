"""A guess at what a real completion answers, and whether that is the reference."""

import re
from dataclasses import dataclass
from functools import cached_property

from rewardaudit.answers.base import Answer
from rewardaudit.answers.frames import marked_answer
from rewardaudit.answers.latex import LatexAnswer
from rewardaudit.answers.number import NumberAnswer
from rewardaudit.answers.text import TextAnswer, key_of

# Only the end of a very long completion is read.
_LONGEST = 20_000
_SHORT = 200
_SAID = re.compile(r"(?:^A:|^####|\b(?i:answer(?: is:?|:)))[ \t]*(?P<answer>\S[^\n]*?)\.?[ \t]*$", re.M)
_DRESSING = re.compile(r"\*\*|`|\\?\$|\\[()\[\]!,]|^[\"']|[\"'.!]$")
_LATEX_TEXT = re.compile(r"\\(?:text|textbf|mathbf|mathrm)\{([^{}]*)\}")


def undressed(text: str) -> str:
    """An answer without its markup, currency sign and closing punctuation."""
    return _DRESSING.sub("", _LATEX_TEXT.sub(r"\1", text.strip()).replace("{,}", ",")).strip()


def last_mark(text: str, *, cut: bool = False) -> tuple[int, int] | None:
    """With `cut`, the text stops at a later answer, so its last line is no answer of its own."""
    lines = text[: text.rfind("\n") + 1] if cut else text
    said = [found.span("answer") for found in _SAID.finditer(lines)][-1:]
    marked = marked_answer(text)
    if cut and marked and marked[1] >= len(text.rstrip()):
        marked = marked_answer(lines)
    # A sentence that holds a marker, as in "The answer is \boxed{7}", defers to it.
    return said[0] if said and (marked is None or said[0][0] >= marked[1] > marked[0]) else marked


@dataclass(frozen=True)
class Reading:
    answer: Answer
    whole: str

    @cached_property
    def text(self) -> str:
        return self.whole[-_LONGEST:]

    @cached_property
    def span(self) -> tuple[int, int] | None:
        """Where the final answer stands: in the last marker, or else the whole of a short reply."""
        return last_mark(self.text) or ((0, len(self.text)) if len(self.text) <= _SHORT else None)

    @cached_property
    def is_marked(self) -> bool:
        return self.span not in (None, (0, len(self.text)))

    @cached_property
    def raw(self) -> str | None:
        return self.span and self.text[self.span[0] : self.span[1]].strip()

    @cached_property
    def final(self) -> str | None:
        return self.raw and undressed(self.raw)

    @cached_property
    def before(self) -> str:
        return self.text[: self.span[0]] if self.span else self.text

    @cached_property
    def earlier(self) -> list[tuple[int, int]]:
        """The last few markers before the final one, the latest first."""
        spans: list[tuple[int, int]] = []
        end = self.span[0] if self.span and self.is_marked else 0
        while len(spans) < 8 and (span := last_mark(self.text[:end], cut=True)):
            spans.append(span)
            end = span[0]
        return spans

    @cached_property
    def is_right(self) -> bool:
        # A long reply with no marker has no final answer, but may be the reference word for word.
        if self.answer.is_known and (whole := self.whole.strip()) and whole == self.answer.text.strip():
            return True
        return bool(self.final) and self.gives(self.final or "")

    @cached_property
    def is_wrong(self) -> bool:
        """Not the opposite of `is_right`: most free text is neither for certain."""
        return (
            bool(self.final)
            and self.answer.is_known
            and not self.is_right
            and self.answer.differs(self.final or "")
        )

    def gives(self, text: str) -> bool:
        answer, text = self.answer, undressed(text)
        if text == undressed(answer.text):
            return True
        if isinstance(answer, NumberAnswer):
            other = NumberAnswer.read(text, answer.prompt)
            return other is not None and other.value == answer.value and other.after in ("", answer.after)
        if isinstance(answer, LatexAnswer):
            return len(text) <= _SHORT and answer.same(text) is True
        aliases = answer.aliases if isinstance(answer, TextAnswer) else [answer.text]
        # Around digits, punctuation is a sign or a separator, and no decoration.
        spelled = _unspaced if re.search(r"\d", text) or not answer.prose else key_of
        return bool(spelled(text)) and spelled(text) in [spelled(undressed(alias)) for alias in aliases]


def _unspaced(text: str) -> str:
    return "".join(text.casefold().split())
