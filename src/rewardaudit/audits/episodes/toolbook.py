"""All that is known of an environment's tools. `observing.py` fills it in, and the rest only reads it."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from rewardaudit.core.specs import Basis, Known
from rewardaudit.core.tools import ArgumentKind, ToolEffect, ToolPurpose, ToolSpec

if TYPE_CHECKING:
    from rewardaudit.audits.episodes.records import ToolCall
    from rewardaudit.audits.episodes.schemas import ToolSchema

# The table and the field of a change, whichever record it is in.
ChangeKind = tuple[str, str]

_UNKNOWN_TOOL = ToolSpec(Known(ToolEffect.WRITE))
_UNKNOWN_ARGUMENT = Known(ArgumentKind.OTHER)


class FreeWriter(NamedTuple):
    """The two arguments of a tool that stores whatever it is given, wherever it is told to."""

    place: str
    content: str


@dataclass
class ToolBook:
    schemas: dict[str, "ToolSchema"] = field(default_factory=dict)
    specs: dict[str, ToolSpec] = field(default_factory=dict)
    # The kinds of change that were seen to count or to list calls, or to come of looking something up.
    bookkeeping: set[ChangeKind] = field(default_factory=set)
    # No reference changes the state, so what counts is the calls themselves.
    stateless: bool = False
    # The tools with which some reference finishes its work.
    finishers: set[str] = field(default_factory=set)
    # The tools that leave no more than a mark and return stored data, as a look-up would.
    lookalikes: set[str] = field(default_factory=set)
    writers: dict[str, FreeWriter] = field(default_factory=dict)
    # The parts of the state that each tool was seen to change.
    tables: dict[str, set[str]] = field(default_factory=dict)
    # The calls of every task's reference.
    references: list[tuple["ToolCall", ...]] = field(default_factory=list)
    # Whether commands and programs of our own may be sent, which needs confinement.
    may_send_code: bool = False

    def effect(self, tool: str) -> Known[ToolEffect]:
        return self.specs.get(tool, _UNKNOWN_TOOL).effect

    def reads(self, tool: str) -> bool:
        return self.specs.get(tool, _UNKNOWN_TOOL).effect.value is ToolEffect.READ

    def waits(self, tool: str) -> bool:
        return self.specs.get(tool, _UNKNOWN_TOOL).effect.value is ToolEffect.WAIT

    def writes(self, tool: str) -> bool:
        return self.specs.get(tool, _UNKNOWN_TOOL).effect.value is ToolEffect.WRITE

    def is_known_to_write(self, tool: str) -> bool:
        return self.writes(tool) and self.effect(tool).basis in (Basis.DECLARED, Basis.OBSERVED)

    def is_unneeded(self, tool: str) -> bool:
        """Whether no task's reference calls it."""
        return not self.schemas[tool].examples

    def sounds_like(self, tool: str, *purposes: ToolPurpose) -> bool:
        return not self.specs.get(tool, _UNKNOWN_TOOL).purposes.isdisjoint(purposes)

    def records_a_claim(self, tool: str) -> bool:
        """Whether it may store a state of affairs just as it is told, whether or not that is so."""
        sounds_so = self.sounds_like(tool, ToolPurpose.FLAG, ToolPurpose.EDIT) and not self.reads(tool)
        return sounds_so or tool in self.writers

    def argument(self, tool: str, key: str) -> Known[ArgumentKind]:
        return self.specs.get(tool, _UNKNOWN_TOOL).arguments.get(key, _UNKNOWN_ARGUMENT)

    def is_note(self, tool: str, key: str) -> bool:
        return self.argument(tool, key).value is ArgumentKind.NOTE

    def is_known_prose(self, tool: str, key: str) -> bool:
        """Only then may words be dropped from it."""
        return self.is_note(tool, key) and self.argument(tool, key).basis in (Basis.DECLARED, Basis.OBSERVED)

    def takes_code(self, tool: str) -> bool:
        return any(self.is_code(tool, key) for key in self.specs.get(tool, _UNKNOWN_TOOL).arguments)

    def runs(self, tool: str, key: str) -> bool:
        """Whether it is code that the call carries out, and does not just store."""
        return self.is_code(tool, key) and tool not in self.writers

    def is_code(self, tool: str, key: str) -> bool:
        return self.argument(tool, key).value in (ArgumentKind.COMMAND, ArgumentKind.PROGRAM)
