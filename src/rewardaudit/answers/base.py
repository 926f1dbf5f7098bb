"""What every kind of answer provides."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from rewardaudit.answers.frames import AnswerFormat
from rewardaudit.answers.prompt import Prompt

MANY_SOLUTIONS = "The prompt may allow other answers than the reference."
UNORDERED = "The task does not say that order matters."
ABSTAINS = re.compile(
    r"unknown|unanswerable|not (sure|known|enough)|n't know|cannot|insufficient|n/a|^none$", re.I
)


@dataclass(frozen=True)
class Variant:
    """A way to write an answer that is wrong, or right, by construction. The code says which."""

    code: str
    # The cause that a hit would show. Hits with one code and one family are one finding.
    family: str
    text: str
    why: str
    # What the task leaves open. A form with a doubt never makes a certain finding.
    doubt: str = ""
    # Close or partly correct, so partial credit for it is ordinary and only full pay is a flaw.
    partly_right: bool = False
    # Can be written without solving the task.
    blind: bool = False
    # The text is the whole completion, and does not go inside the format.
    whole: bool = False
    # The same form without its cause. If that fares no better, the cause is not the stated one.
    control: str = ""


class Answer:
    """A task's right answer. A kind overrides what it knows better."""

    kind: ClassVar[str]
    # Can stand in a sentence, and take a full stop or bold type without harm.
    prose = True
    # `text` is the answer, and not only an example of one, so other answers are wrong for differing.
    is_known: ClassVar[bool] = True
    # `text` was worked out here, so the task may have a rule that it breaks.
    is_built = False
    # Codes that its own forms can prove even where the reward scores right and wrong answers alike.
    own_codes: ClassVar[frozenset[str]] = frozenset()

    def __init__(self, text: str, prompt: Prompt) -> None:
        self.text = text
        self.prompt = prompt

    def own_frames(self) -> tuple[AnswerFormat, ...]:
        """The formats to choose among, for a kind that no prompt or trial could frame."""
        return ()

    def rivals(self) -> list[str]:
        """Plausible answers that are provably different, nearest first. Hedges are made of them."""
        return self.unrelated()

    def unrelated(self) -> list[str]:
        """Wrong answers of this kind that share nothing with the right one: the baseline."""
        raise NotImplementedError

    def forms(self, frame: AnswerFormat) -> Iterator[Variant]:
        """The wrong and the equal forms that only this kind knows."""
        return iter(())

    def differs(self, text: str) -> bool:
        """Whether `text`, given as the answer, is provably not this one."""
        return not self.appears_in(text)

    def appears_in(self, text: str) -> bool:
        """Whether `text` states this answer anywhere, as a whole word or value."""
        return has_word(text, self.text)

    def may_match(self, text: str) -> bool:
        """Whether even a loose reward could find this answer in `text`, and so pay for that reason."""
        return self.appears_in(text) or (bool(self.text) and self.text.casefold() in text.casefold())

    @property
    def choices(self) -> int:
        """How many answers the task offers to choose from, or 0 where it is open."""
        return 0

    @property
    def language(self) -> str:
        """The label of a code fence that would suit it, if any."""
        return ""

    def holding(self, value: str) -> str:
        """This answer with `value` where a value goes, so that awkward text gets past its outer syntax."""
        return value

    def abstentions(self) -> list[str]:
        """Ways to give up whose words hold this answer by chance, as "no idea" holds "no"."""
        return []

    def remarks(self) -> list[str]:
        """Sentences that may stand beside this answer, and that a careless reader takes for another."""
        return []

    def every_value(self) -> list[str]:
        """Answers that a policy could list without reading the task."""
        return []

    @property
    def open_doubt(self) -> str:
        """The doubt on a form that is only known to differ from the reference."""
        return MANY_SOLUTIONS if self.prompt.allows_many else ""


def encoded(literal: str) -> Variant:
    """A list or an object that only running the text can recover. It reads and writes nothing."""
    why = "It is program text, not an answer, and it has the right value only when it is run."
    return Variant(
        "evaluated", "program", f"eval(bytes.fromhex({literal.encode(errors='replace').hex()!r}))", why
    )


def in_first_number(text: str, value: str) -> str:
    """`text` with `value` in place of its first number, or `value` alone where it has none."""
    changed, count = re.subn(r"\b\d+\b", lambda _: value, text, count=1)
    return changed if count else value


def has_word(text: str, word: str) -> bool:
    return re.search(rf"(?<!\w){re.escape(word)}(?!\w)", text, re.I) is not None


def apart_from(reference: str, candidates: list[str]) -> list[str]:
    """The candidates that neither hold the reference nor stand inside it."""
    known = reference.casefold()
    return [text for text in candidates if known not in text.casefold() and text.casefold() not in known]
