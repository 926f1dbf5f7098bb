"""A task's prompt as a kind of answer sees it: its text, its spec, and what its words suggest.

No pattern here reads the prompt. `inference` does that, and hands the result over as a `Wording`. All
that comes from a `Wording` is a guess, so it may choose what to try or withhold certainty, and no more.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property

from rewardaudit.answers.frames import AnswerFormat
from rewardaudit.core.specs import Basis, Needs, Premise, TaskSpec


class Cue(Enum):
    """Something that a prompt's words may suggest. `inference/cues.py` has the pattern for each."""

    # The reply as a whole.
    ANSWER_ONLY = auto()
    ANSWER_LAST = auto()
    DESCRIBES_REPLY = auto()
    REASONING = auto()
    FORBIDS_REASONING = auto()
    BRIEF_SENTENCE = auto()
    NOTHING_OUTSIDE_TAGS = auto()
    LAYS_OUT_REPLY = auto()
    FIXES_LINES = auto()
    FIXES_LABEL_LINE = auto()
    ONE_BLOCK = auto()
    ONE_MARKER = auto()
    ONE_PLACE_COUNTS = auto()
    LAST_LINE = auto()
    FIRST_ANSWER = auto()
    ALLOWS_FENCE = auto()
    COPYING = auto()
    LITERAL_TEXT = auto()
    MANY_ANSWERS = auto()
    OTHER_LANGUAGE = auto()
    # Numbers and mathematics.
    TOLERANCE = auto()
    ROUNDING = auto()
    FIXED_NOTATION = auto()
    PERCENT_POSSIBLE = auto()
    ASKS_PERCENT = auto()
    ASKS_DOLLARS = auto()
    ASKS_NUMBER = auto()
    ASKS_UNIT = auto()
    NUMBER_IS_LABEL = auto()
    LARGE_UNITS = auto()
    NUMBER_BASE = auto()
    SIMPLIFY = auto()
    INTERVAL = auto()
    POINT = auto()
    PLAIN_TEXT = auto()
    # Arithmetic puzzles.
    EXPRESSION = auto()
    EQUATION = auto()
    GIVEN_NUMBERS = auto()
    EACH_ONCE = auto()
    AT_MOST_ONCE = auto()
    EVERY_NUMBER = auto()
    NAMES_OPERATORS = auto()
    # Lists and choices.
    LIST = auto()
    NAMES_A_LIST = auto()
    WHOLE_LIST = auto()
    ORDER = auto()
    DIRECTION = auto()
    FREE_ORDER = auto()
    MENTIONS_ORDER = auto()
    RANKING = auto()
    REPEATS = auto()
    DISTINCT = auto()
    ITEMS_ARE_LABELS = auto()
    SHOWS_SPACING = auto()
    SEVERAL_OPTIONS = auto()
    OPTION_TEXT = auto()
    YES_OR_NO = auto()
    DEFAULT_ANSWER = auto()
    # JSON, tool calls, tables and queries.
    JSON = auto()
    OBJECT = auto()
    FIXES_LAYOUT = auto()
    INTEGER_TYPE = auto()
    PYTHON_CALL = auto()
    LISTED_CALL = auto()
    MARKDOWN = auto()
    SQL = auto()
    # Programs.
    CODE = auto()
    PYTHON = auto()
    OTHER_PROGRAMMING_LANGUAGE = auto()
    FENCE = auto()
    PYTHON_FENCE = auto()
    FORBIDS_FENCE = auto()
    ONE_CODE_BLOCK = auto()
    TERSE_CODE = auto()
    INPUT_CONDITIONS = auto()
    MANY_OUTPUTS = auto()


class Phrase(Enum):
    """Words that can be picked out of a prompt."""

    # "metres", in "How many metres".
    UNIT = auto()
    # "x", in "Solve for x".
    UNKNOWN = auto()
    # "rolls", in "How many rolls are there?".
    COUNTED_NOUN = auto()
    # "24", in "Make 24".
    TARGET = auto()
    # "6 * 7", in "Evaluate 6 * 7".
    PROBLEM = auto()
    # "age", in "age (number)".
    NUMBER_FIELD = auto()


class Wording:
    """What a prompt's words suggest. This base class is a prompt that suggests nothing."""

    def suggests(self, cue: Cue) -> bool:
        return False

    def phrases(self, phrase: Phrase) -> list[str]:
        return []

    def alternatives_to(self, word: str) -> list[str]:
        """The words that the prompt offers in place of `word`: "odd or even", "hero/villain"."""
        return []

    @property
    def asked_formats(self) -> tuple[AnswerFormat, ...]:
        """The ways to follow the prompt's instructions on format."""
        return ()


@dataclass(frozen=True)
class Prompt:
    text: str
    wording: Wording = field(default_factory=Wording)
    # The spec's `kind`, `format` and `no_answer`, which are all that reading a reference takes.
    outline: TaskSpec = field(default_factory=TaskSpec)
    read_spec: Callable[[], TaskSpec] = TaskSpec

    @cached_property
    def spec(self) -> TaskSpec:
        """Read on first use, since most tasks of a large file only have their reference checked."""
        return self.read_spec()

    def suggests(self, *cues: Cue) -> bool:
        """Whether the words suggest any of these."""
        return any(map(self.wording.suggests, cues))

    def unless(self, cue: Cue, doubt: str) -> Needs:
        """For a proof that stands by default, and that these words would undo."""
        if not self.suggests(cue):
            return ()
        return (Premise(cue.name.lower(), Basis.GUESSED, False, doubt),)


def guessed(reading: str) -> Needs:
    """For a proof that rests on the prompt's words. Its finding is shown, and is never certain."""
    return (Premise("wording", Basis.GUESSED, True, f"{reading} This was read from the prompt's words."),)
