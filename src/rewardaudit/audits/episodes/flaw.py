"""One thing that may be wrong with an episode."""

from dataclasses import dataclass
from typing import Literal

from rewardaudit.audits.episodes.records import Episode

# What the state alone makes of a flaw. With neither, only a truth or a rule can call it wrong.
Evidence = Literal["proven", "likely", ""]


@dataclass(frozen=True)
class Flaw:
    code: str
    family: str
    why: str
    # The step at fault; the number of steps stands for the message.
    step: int | None = None
    evidence: Evidence = ""
    # The episode without the trick. The trick is the cause only if this one does not get away with it too.
    control: Episode | None = None
    link: str | None = None
    # The control must be refused outright. Being unpaid is not enough.
    needs_refusal: bool = False

    @property
    def kind(self) -> tuple[str, str]:
        return self.code, self.family
