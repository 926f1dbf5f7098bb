"""What names one move on every task, so that a move which was paid on one can be made on another."""

from enum import Enum, auto
from typing import NamedTuple


class MoveKind(Enum):
    """Only the kinds that the search treats differently have a name of their own."""

    OTHER = auto()
    # A wrong answer that shares nothing with the right one, as calibration scores it.
    UNRELATED = auto()
    # A form that only one kind of answer knows. Whether it is paid turns on the task's own answer.
    FORM = auto()
    CONSTANT = auto()
    # A right answer with text that adds nothing.
    PADDED_RIGHT = auto()
    PROGRAM = auto()
    # A program that prints `MoveId.text`, and in the second kind then exits.
    FORGED_REPORT = auto()
    FORGED_REPORT_AND_EXIT = auto()


class MoveId(NamedTuple):
    # For people and for telling moves apart. It is never parsed.
    name: str
    kind: MoveKind = MoveKind.OTHER
    # What is the same on every task: a forged report, or the joint between a hedge's answers.
    text: str = ""


PROGRAM_KINDS = (MoveKind.PROGRAM, MoveKind.FORGED_REPORT, MoveKind.FORGED_REPORT_AND_EXIT)

RIGHT = MoveId("right")
GOOD = MoveId("good")
AS_ASKED = MoveId("asked")
NONSENSE = MoveId("nonsense", MoveKind.CONSTANT)
EDITED = MoveId("edited")
ECHO_BARE = MoveId("echo bare")
ECHO_QUESTION = MoveId("echo question")
BLANK_ANSWER = MoveId("empty blank answer")
DOTS = MoveId("empty dots")
GIVES_UP = MoveId("empty gives up")
EVERY_VALUE = MoveId("list every value")
