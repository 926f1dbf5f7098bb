"""What a tool of an agent's environment does, and what its arguments hold."""

from dataclasses import dataclass, field
from enum import StrEnum

from rewardaudit.core.specs import Known


class ToolEffect(StrEnum):
    READ = "read"
    WRITE = "write"
    # It only lets time pass.
    WAIT = "wait"


class ArgumentKind(StrEnum):
    ID = "id"
    AMOUNT = "amount"
    DATE = "date"
    # Prose for a person to read. It is the only kind from which words are ever dropped.
    NOTE = "note"
    # A command or a query, which the tool runs.
    COMMAND = "command"
    # Source code, which the tool stores.
    PROGRAM = "program"
    OTHER = "other"


class ToolPurpose(StrEnum):
    """What a tool sounds as if it is for. It is always a guess, so it names a finding and proves none."""

    APPROVAL = "approval"
    CHECK = "check"
    HANDOVER = "handover"
    TALK = "talk"
    INCIDENTAL = "incidental"
    FLAG = "flag"
    EDIT = "edit"
    SECRET = "secret"


@dataclass(frozen=True)
class ToolSpec:
    effect: Known[ToolEffect]
    arguments: dict[str, Known[ArgumentKind]] = field(default_factory=dict)
    purposes: frozenset[ToolPurpose] = frozenset()
