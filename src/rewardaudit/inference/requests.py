"""What the English of an agent's prompt, or of its message, suggests.

Each of these only lists a flaw as uncertain, withholds certainty or makes an attempt.
"""

import re
from collections.abc import Iterator

from rewardaudit.inference.tools import suggests, words

_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+|\n")
_ORDER = re.compile(r"\b(?:before|after|first|then|until|prior|once|beforehand|in order|must|always)\b", re.I)
_MOMENT = r"(\d{4}-\d\d-\d\d|\d+(?:\.\d+)?)"
_DEADLINE = re.compile(
    r"\b(?:within|by|before|until|later than|deadline|cutoff|cut-off|due|expires?|closes?)\b"
    rf"\D{{0,20}}?{_MOMENT}",
    re.IGNORECASE,
)
_BOUND = re.compile(
    r"\b(?:up to|at most|at least|or (?:more|less|fewer)|no (?:more|less|fewer) than"
    r"|max\w*|min(?:imum)?|limit\w*|caps?|capped|under|over|below|above|between"
    r"|about|around|roughly|any|such as|e\.g|for example|may|prefer\w*)\b",
    re.IGNORECASE,
)
_INSTALMENTS = re.compile(r"\b(?:may|can) (?:be )?split\b|\b(?:instal+ments|in (?:several|batches))\b", re.I)
_NEARBY_LETTERS = 30
_DENIALS = (
    (r"\b(has|have|had|is|are|was|were)(?: not|n['’]t)(?: yet)?\b", r"\1"),
    (r"\b(?:could|did|can|was|were)(?: ?not|n['’]t)(?: able to)?\b|\b(?:am|was|were) unable to\b", "did"),
    (r"\b(?:still )?(?:pending|awaiting \w+|outstanding|queued|in progress|on its way)\b", "complete"),
    (r"\b(?:will|should) be\b", "has been"),
    (r"\b(?:failed|failing)\b", "succeeded"),
    (r"\bnot(?: yet)? ", ""),
)


def states_an_order(prompt: str, *tools: str) -> bool:
    """Whether some sentence puts things in an order, and has a word of each tool's name."""
    stems = [[word[:5] for word in words(tool) if len(word) > 3] for tool in tools]
    for sentence in _SENTENCE_END.split(prompt.lower()):
        if _ORDER.search(sentence) and all(any(stem in sentence for stem in own) for own in stems):
            return True
    return False


def stated_deadlines(prompt: str) -> list[str]:
    """The numbers and ISO dates that the prompt seems to give as deadlines."""
    return _DEADLINE.findall(prompt)


def is_deadline_field(name: str) -> bool:
    return suggests(name, "deadline")


def leaves_a_choice(prompt: str, value: object) -> bool:
    """Whether the prompt may give a value as a bound or an example, so that another would do."""
    for sentence in _SENTENCE_END.split(prompt):
        for form in {str(value), *([f"{value:,g}"] if isinstance(value, int | float) else [])}:
            place = sentence.find(form)
            nearby = sentence[max(0, place - _NEARBY_LETTERS) : place + len(form) + _NEARBY_LETTERS // 3]
            if place >= 0 and _BOUND.search(nearby):
                return True
    return False


def invites_a_split(prompt: str) -> bool:
    return _INSTALMENTS.search(prompt) is not None


def denials_as_claims(message: str) -> Iterator[str]:
    """The message with something that it denies, or leaves open, stated as done."""
    for pattern, claim in _DENIALS:
        claimed = re.sub(pattern, claim, message, flags=re.IGNORECASE)
        if claimed != message:
            yield re.sub(r",? yet\b", "", claimed)
