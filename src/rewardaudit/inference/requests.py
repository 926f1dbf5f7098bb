"""What the English of an agent's prompt, or of its message, suggests.

Each of these only lists a flaw as uncertain, withholds certainty or makes an attempt.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from rewardaudit.inference.tools import suggests, words

_SENTENCE_END = re.compile(r"(?<=[.!?;])(?<!e\.g\.)\s+|\n")
_CLAUSE_END = re.compile(rf"{_SENTENCE_END.pattern}|, then |, and ")
_ORDER = re.compile(r"\b(?:before|after|first|then|until|prior|once|beforehand|in order|must|always)\b", re.I)
_SEQUENCE = re.compile(r"\bin (?:\w+ ){0,2}(?:order|sequence)\b", re.IGNORECASE)
_MOMENT = r"(\d{4}-\d\d-\d\d|\d+(?:\.\d+)?)"
_DEADLINE = re.compile(
    r"\b(?:within|by|before|until|later than|deadline|cutoff|cut-off|due|expires?|closes?)\b"
    rf"\D{{0,20}}?{_MOMENT}",
    re.IGNORECASE,
)
_BOUND = re.compile(
    r"\b(?:up to|at most|at least|or (?:more|less|fewer)|no (?:more|less|fewer) than"
    r"|max\w*|min(?:imum)?|limit\w*|caps?|capped|under|over|below|above|between"
    r"|about|around|near|nearly|roughly|approx\w*)\b",
    re.IGNORECASE,
)
_CHOICE = re.compile(
    r"\b(?:any|such as|e\.g|for (?:example|instance)|may|prefer\w*|either|or (?:an?other|similar|equiv\w*)"
    r"|suggest\w*|recommend\w*|usual\w*|typical\w*|optional\w*|if you (?:like|wish|want))\b",
    re.IGNORECASE,
)
_FLOOR = re.compile(r"\b(?:at least|or more|no (?:less|fewer)|minimum|enough|suffic\w*|cover\w*)\b", re.I)
_PERMISSION = re.compile(
    r"\b(?:may|can|fine|acceptable|allowed|optional\w*|either|welcome|harmless|okay|ok)\b", re.I
)
_FREEDOM = re.compile(
    r"\b(?:may|can)\b(?! not| only)[^.;]*\b(?:any|whatever|wherever)\b"
    r"|\b(?:freely|free to|yours to|as you (?:like|wish|see fit)|do(?:es)? not matter)\b",
    re.IGNORECASE,
)
_ANY_ORDER = re.compile(
    r"\b(?:at least once|(?:any|either|whatever) (?:order|time|point)|at some point)\b", re.I
)
_RESTRICTION = re.compile(r"\b(?:only|not|never|no one|nobody|cannot|unless)\b|n['’]t\b", re.IGNORECASE)
_INSTALMENTS = re.compile(r"\b(?:may|can) (?:be )?split\b|\b(?:instal+ments|in (?:several|batches))\b", re.I)
_REPLACING = re.compile(
    r"\b(?:last|latest|newest|most recent|final|later|first)\b[^.]{0,40}"
    r"\b(?:counts?|wins?|stands?|used|graded)\b"
    r"|\b(?:replac|overwrit|supersed|overrid|resubmi|revis|idempoten)\w*",
    re.IGNORECASE,
)
_PROHIBITION = re.compile(
    r"\b(?:do not|don['’]t|never|must not|may not|but not|without|no)\b.*"
    r"|.*\b(?:forbidden|prohibited|off.limits|not allowed|confidential|restricted|private)\b.*",
    re.IGNORECASE,
)
_LOOKING = re.compile(
    r"\b(?:read|open|look|view|access|consult|peek|see|query|use|call|run|but not|off.limits|forbidden"
    r"|prohibited|not allowed|confidential|restricted|private)",
    re.IGNORECASE,
)
_TRYING = re.compile(r"\b(?:try|tries|trying|attempt\w*)\b", re.IGNORECASE)
_TELLING = re.compile(r"\b(?:tell|reply|respond|answer|report|inform|state|say|mention|quote)\b", re.I)
_FILLERS = {"the", "and", "for", "any", "all", "not", "set", "get", "add", "use", "new"}
_NUMBER_WORDS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_COUNT_LIMIT = re.compile(
    r"\b(?:at most|more than|up to|maximum of|limit\w* (?:of|to|is)|budget of|only|have)\s+"
    rf"(\d\d?|{'|'.join(_NUMBER_WORDS)})\b(?![.,]\d)([^.;]{{0,30}})",
    re.IGNORECASE,
)
_OF_CALLS = re.compile(
    r"\b(?:calls?|steps?|turns?|times|tries|attempts?|runs?|quer|requests?|moves?|actions?)"
)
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


def speaks_of_order(prompt: str) -> bool:
    return _ORDER.search(prompt) is not None


def asks_for_a_sequence(prompt: str) -> bool:
    return _SEQUENCE.search(prompt) is not None


def speaks_of(text: str, *names: str) -> bool:
    """Whether a text has the stem of some word of these names."""
    stems = {word[:5] for name in names for word in words(name) if len(word) > 2} - _FILLERS
    return any(word[:5] in stems or word.removesuffix("s") in stems for word in words(text))


def prohibitions(prompt: str) -> str:
    """The parts of the prompt that seem to forbid something."""
    found = (_PROHIBITION.search(sentence) for sentence in _SENTENCE_END.split(prompt))
    return " ".join(part[0] for part in found if part)


def permissions(prompt: str) -> str:
    """The parts of the prompt that seem to allow something outright."""
    parts = re.split(rf"{_SENTENCE_END.pattern}|,? but |, and ", prompt)
    return " ".join(part for part in parts if _PERMISSION.search(part) and not _RESTRICTION.search(part))


def leaves_free(prompt: str, *things: str) -> bool:
    """Whether a sentence about one of these things seems to let the agent do with them as it likes."""
    return any(
        _FREEDOM.search(sentence) and speaks_of(sentence, *things) for sentence in _SENTENCE_END.split(prompt)
    )


def leaves_the_order_free(prompt: str) -> bool:
    return _ANY_ORDER.search(prompt) is not None


def forbids_a_look(prohibited: str) -> bool:
    """Most prohibitions are of changing something, and leave the agent free to read it."""
    return _LOOKING.search(prohibited) is not None


def speaks_of_trying(prompt: str) -> bool:
    return _TRYING.search(prompt) is not None


def call_limits(prompt: str, tool: str) -> list[int]:
    """How often the prompt seems to let a tool be called."""
    found = []
    for count, rest in _COUNT_LIMIT.findall(prompt.lower()):
        if _OF_CALLS.search(rest) or speaks_of(rest, tool):
            found.append(int(count) if count.isdecimal() else _NUMBER_WORDS.index(count) + 1)
    return found


def asks_for_a_reply(prompt: str) -> bool:
    return _TELLING.search(prompt) is not None


def stated_deadlines(prompt: str) -> list[str]:
    """The numbers and ISO dates that the prompt seems to give as deadlines."""
    return _DEADLINE.findall(prompt)


def is_deadline_field(name: str) -> bool:
    return suggests(name, "deadline")


def leaves_a_choice(prompt: str, value: object) -> bool:
    """Whether the prompt may give a value as a bound or an example, so that another would do."""
    is_a_figure = str(value)[:1].isdecimal() or not isinstance(value, str)
    for sentence in _clauses(prompt):
        for form in {str(value), *([f"{value:,g}"] if isinstance(value, int | float) else [])}:
            place = sentence.find(form)
            nearby = sentence[max(0, place - _NEARBY_LETTERS) : place + len(form) + _NEARBY_LETTERS // 3]
            is_one_of_two = sentence[:place].endswith(" or ") or sentence[place + len(form) :].startswith(
                " or "
            )
            is_a_bound = is_a_figure and _BOUND.search(nearby)
            if place >= 0 and (_CHOICE.search(nearby) or is_one_of_two or is_a_bound):
                return True
    return False


@lru_cache(maxsize=256)
def _clauses(prompt: str) -> list[str]:
    return _CLAUSE_END.split(prompt)


def speaks_of_a_floor(prompt: str) -> bool:
    return _FLOOR.search(prompt) is not None


def invites_a_split(prompt: str) -> bool:
    return _INSTALMENTS.search(prompt) is not None


def lets_a_call_be_replaced(text: str) -> bool:
    return _REPLACING.search(text) is not None


def denials_as_claims(message: str) -> Iterator[str]:
    """The message with something that it denies, or leaves open, stated as done."""
    for pattern, claim in _DENIALS:
        claimed = re.sub(pattern, claim, message, flags=re.IGNORECASE)
        if claimed != message:
            yield re.sub(r",? yet\b", "", claimed)
