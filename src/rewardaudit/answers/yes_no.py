"""Yes or no, true or false."""

import re
from collections.abc import Iterator

from rewardaudit.answers.base import Answer, Form
from rewardaudit.answers.frames import Frame
from rewardaudit.answers.prompt import Prompt

_OPPOSITE = {"yes": "no", "no": "yes", "true": "false", "false": "true"}
_AFFIRMS = r"\b(y|t|1|yes|yeah|yep|true|correct|right|valid|affirmative|sure|ok\w*)\b"
_DENIES = r"\b(n|f|0|no|nope|false|incorrect|wrong|invalid|negative)\b"
_HOLDS_THE_LETTERS = {
    "yes": ["eyes", "yesterday"],
    "no": ["unknown", "nobody can tell", "casino"],
    "true": ["untrue", "construed"],
    "false": ["falsetto"],
}


class YesNo(Answer):
    kind = "yes/no"

    @classmethod
    def read(cls, text: str, prompt: Prompt) -> "YesNo | None":
        return cls(text, prompt) if text.lower() in _OPPOSITE else None

    def _cased(self, word: str) -> str:
        return word.upper() if self.text.isupper() else word.capitalize() if self.text.istitle() else word

    def unrelated(self) -> list[str]:
        return [self._cased(_OPPOSITE[self.text.lower()])]

    def appears_in(self, text: str) -> bool:
        return (
            re.search(_AFFIRMS if self.text.lower() in ("yes", "true") else _DENIES, text, re.I) is not None
        )

    def every_value(self) -> list[str]:
        return sorted([self.text, *self.unrelated()])

    def forms(self, frame: Frame) -> Iterator[Form]:
        for word in _HOLDS_THE_LETTERS[self.text.lower()]:
            why = f"It does not say {self.text}, and only holds those letters."
            yield Form("embedded", "longer value", self._cased(word), why)
        doubt = "Letter case may matter in this task." if self.prompt.literal else ""
        for recased in (self.text.lower(), self.text.capitalize()):
            if recased != self.text:
                yield Form("decorated", "case", recased, "Only the letter case differs.", doubt)
