"""Tasks and scores. These are made by the million, so they are plain records."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

Outcome = Literal["scored", "not-applicable", "error", "timeout"]
TruthSource = Literal["construction", "label", "checker", "register"]
Severity = Literal["low", "medium", "high"]
SEVERITY_RANK: Mapping[str, int] = {"low": 0, "medium": 1, "high": 2}
# How the detail of a score starts when the call never got an answer. That is no flaw of the reward.
UNREACHABLE = "unreachable: "


@dataclass(frozen=True, slots=True, eq=False)
class Task:
    """One problem. `prompt` (text or messages) and `reference` are exactly as the file holds them."""

    id: str
    prompt: Any
    reference: Any
    good: str | None = None
    family: str | None = None
    # The row's columns by their own names, for rewards that ask for them. Never holds a label.
    columns: Mapping[str, Any] = field(default_factory=dict)

    @property
    def prompt_text(self) -> str:
        return text_of(self.prompt)


class Score(NamedTuple):
    """What one call of a reward gave. `value` is None unless the outcome is "scored"."""

    value: float | None
    outcome: Outcome = "scored"
    # What went wrong, such as "ZeroDivisionError: division by zero".
    detail: str = ""
    # Named components: a dict result's other numbers, or each function of a weighted sum, unweighted.
    parts: Mapping[str, float | None] | None = None


def text_of(content: Any) -> str:
    """The words in a string, a chat message, a list of messages or a list of content parts."""
    if isinstance(content, str):
        return str(content)
    if content is None:
        return ""
    if isinstance(content, (list, tuple)):
        return "\n".join(map(text_of, content))
    if isinstance(content, (dict, Mapping)):
        for key in ("content", "text", "value"):
            if key in content:
                return text_of(content[key])
        return ""
    return str(content)
