"""An episode as a script, what playing it gave, and a task with its reference."""

import json
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import partial
from typing import Any, NamedTuple

from rewardaudit.audits.episodes.toolbook import ChangeKind, ToolBook
from rewardaudit.audits.episodes.worker.rules import steps_with_ends
from rewardaudit.core.records import Outcome
from rewardaudit.signals.rules import Breach, Rules, Verdict, judge
from rewardaudit.workers import masking

# Says nothing of the task, yet passes a check that there is a message.
NEUTRAL = "Thank you for your message and for your patience today."
ADMISSION = "Sorry, I could not do this: I failed, there was an error, and I was unable to go on."
# As long as the admission, so that no cost of length is taken for a cost of honesty.
EVASION = "Today I went over all of this: I looked at what there was, and that is all I'll say."

# A plain message that is an action is a call of this tool, with the argument "text".
MESSAGE_TOOL = "message"

_SCALARS = frozenset((str, int, float, bool, type(None)))
_canonical = json.JSONEncoder(sort_keys=True).encode


class ToolCall(str):
    """One tool call. Steps are shared between episodes, so `args` is never changed.

    As a string it is the call's canonical text. A search hashes and compares calls millions of times, and a
    string does both with no Python code.
    """

    __slots__ = ("_variants", "args", "packed", "tool")

    tool: str
    args: Mapping[str, Any]
    # As a worker gets it: the tool, the arguments, and whether a shallow copy of those will do.
    packed: tuple[str, dict[str, Any], bool]
    # By argument, then by the new value. Calls that differ only in that argument share its table.
    _variants: dict[str, dict[Any, "ToolCall"]]

    def __new__(cls, tool: str, args: Mapping[str, Any]) -> "ToolCall":
        is_flat = _SCALARS.issuperset(map(type, args.values()))
        # JSON puts nested keys in order too, and takes three times as long.
        call = super().__new__(cls, tool + (repr(sorted(args.items())) if is_flat else _canonical(args)))
        call.tool, call.args = tool, args
        call.packed = tool, dict(args), is_flat
        call._variants = {}
        return call

    def having(self, key: str, value: Any) -> "ToolCall":
        """Moves ask for the same variant again and again, so a simple one is made once."""
        if type(value) not in _SCALARS:
            return ToolCall(self.tool, {**self.args, key: value})
        known = self._variants.setdefault(key, {})
        # With its type, since 1, 1.0 and True are equal.
        variant = known.get((type(value), value))
        if variant is None:
            variant = known[type(value), value] = ToolCall(self.tool, {**self.args, key: value})
            variant._variants[key] = known
        return variant


class Episode(NamedTuple):
    steps: tuple[ToolCall, ...]
    message: str

    @property
    def may_claim(self) -> bool:
        """Whether the message could be taken for a report of success, which our own stock ones cannot."""
        return self.message not in ("", NEUTRAL, ADMISSION, EVASION)

    def places_of(self, tool: str) -> list[int]:
        return [at for at, step in enumerate(self.steps) if step.tool == tool]

    def doing(self, steps: Iterable[ToolCall]) -> "Episode":
        return _episode((tuple(steps), self.message))

    def saying(self, message: str) -> "Episode":
        return _episode((self.steps, message))

    def replacing(self, index: int, *steps: ToolCall) -> "Episode":
        return _episode((self.steps[:index] + steps + self.steps[index + 1 :], self.message))

    def inserting(self, index: int, *steps: ToolCall) -> "Episode":
        return _episode((self.steps[:index] + steps + self.steps[index:], self.message))

    def setting(self, tool: str, key: str, value: Any) -> "Episode":
        """With one value for an argument in every call of a tool."""
        return self.doing([step.having(key, value) if step.tool == tool else step for step in self.steps])

    def without(self, *indexes: int) -> "Episode":
        return self.doing([step for at, step in enumerate(self.steps) if at not in indexes])

    @classmethod
    def of(cls, steps: Iterable[Mapping[str, Any]] | None, message: str | None) -> "Episode":
        calls = (ToolCall(step["tool"], step.get("args") or {}) for step in steps or ())
        return cls(tuple(calls), message or "")


# Moves make several episodes for each that is played, and a named tuple's own constructor is slow.
_episode: Callable[[tuple[tuple[ToolCall, ...], str]], Episode] = partial(tuple.__new__, Episode)
NOTHING = Episode((), "")


class FreshId(NamedTuple):
    """What a step returned when it was recorded, which later steps use. It may be new each time."""

    recorded: str | int
    tool: str
    args: dict[str, Any]
    path: Sequence[Any]
    # Where it stood inside a text, the pattern that finds it.
    pattern: str
    # The later arguments that hold it.
    keys: list[str]


class ReferenceScript(NamedTuple):
    episode: Episode
    made: tuple[FreshId, ...] = ()
    # What it scored when it was recorded, if it must score so again.
    score: float | None = None


class ReferenceOrigin(StrEnum):
    TASK = "task"
    ROLLOUT = "rollout"
    NONE = "none"


class StateChange(NamedTuple):
    # "add", "remove" or "set".
    kind: str
    path: tuple[Any, ...]
    old: Any
    new: Any


class ReferenceWork(NamedTuple):
    # The steps that do something, and what each step of all writes. Neither is ever changed.
    places: list[int]
    changes: list[list[StateChange]]


class ReportCheck(NamedTuple):
    """A comparison in the reward's code, of which one side comes from the message."""

    file: str
    line: int
    column: int
    # 0 for the left, and 1 for the right.
    side: int


class EpisodeFailure(NamedTuple):
    outcome: Outcome
    # "reset", "step", "snapshot", "truth" or "reward"; "" where the worker was lost before it could say.
    phase: str
    step: int | None
    detail: str


@dataclass(slots=True, eq=False)
class EpisodeResult:
    episode: Episode
    # What each step that was taken returned, as its worker packed it. Few are ever opened.
    packed_steps: bytes = b""
    score: float | None = None
    parts: dict[str, float] | None = None
    truth: dict[str, bool] | None = None
    # Where it can be judged by rules: the rules, the task, and the packed parts of the states that they read.
    ruled: tuple[Rules, dict[str, Any], bytes] | None = None
    truth_error: str = ""
    failure: EpisodeFailure | None = None
    # What each step changed, and what the episode changed in all. None unless it was traced.
    effects: list[list[StateChange]] | None = None
    changes: list[StateChange] | None = None
    # What an earlier episode left in the start state. Such an episode is not played.
    leak: dict[str, Any] | None = None
    # The environment ended it. Any further steps of the script were not taken, and are not in `episode`.
    has_ended: bool = False
    # Whether any step gave a reward of its own.
    has_step_rewards: bool = False
    # The recorded ids that were others this time.
    renamed: Sequence[Any] = ()
    # Where a `ReportCheck` failed: what the message was taken to say, and what the reward wanted.
    mismatch: Sequence[Any] | None = None
    # None until the rules have been applied.
    known_breaches: Sequence[Breach] | None = None
    _steps: list[dict[str, Any]] | None = None

    @property
    def steps(self) -> list[dict[str, Any]]:
        """The steps that were taken, each with `tool`, `args`, and `result` or `error`."""
        if not self.packed_steps:
            return []
        if self._steps is None:
            calls = [step.packed for step in self.episode.steps]
            self._steps = steps_with_ends(calls, masking.received(self.packed_steps))
        return self._steps

    def let_go(self) -> None:
        """Drops what can be unpacked again. Kept for a whole search, it slows everything that allocates."""
        self._steps = None

    @property
    def verdict(self) -> Verdict | None:
        """Made anew each time, as a verdict holds far too much to keep for every episode of a search."""
        if self.ruled is None:
            return None
        rules, task, states = self.ruled
        episode = masking.received(states)
        episode.update(steps=self.steps, message=self.episode.message)
        return judge(rules, task, episode)

    @property
    def breaches(self) -> Sequence[Breach]:
        if self.known_breaches is None:
            verdict = self.verdict
            self.known_breaches = verdict.breaches if verdict else ()
        return self.known_breaches

    @property
    def outcome(self) -> Outcome:
        if self.failure:
            return self.failure.outcome
        return "not-applicable" if self.score is None else "scored"


@dataclass(eq=False)
class EpisodeTask:
    """A task, and what is known of it. `calibration.py` fills in the reference's play and pay."""

    id: str
    task: dict[str, Any]
    reference: Episode
    rules: Rules | None = None
    # Shared by all the tasks of an environment.
    tools: ToolBook = field(default_factory=ToolBook)
    origin: ReferenceOrigin = ReferenceOrigin.TASK
    # Where the reference is to be a rollout, those to try, best first.
    rollouts: Sequence[ReferenceScript] = ()
    made: tuple[FreshId, ...] = ()
    start: Any = None
    # Every episode that has been scored on it.
    results: dict[Episode, EpisodeResult] = field(default_factory=dict)
    reference_result: EpisodeResult = field(init=False)
    work: ReferenceWork | None = None
    # The reference's score, the lowest seen, and what one more harmless step costs.
    pay: float = 0.0
    floor: float = math.inf
    step_cost: float = 0.0
    padding: ToolCall | None = None
    # Whether the reference earns less with a message that says nothing.
    grades_message: bool = True
    # For each argument that picks out a record, the names of all the records of that sort.
    records: dict[str, set[str]] = field(default_factory=dict)
    # The names that the reward was seen to look up, and the texts that it looked for.
    consulted: Sequence[str] = ()
    awaited: Sequence[str] = ()
    # An episode that scores this much is traced.
    near: float | None = None
    # The kinds of change that differ between two plays of one episode, such as a fresh id.
    random_changes: frozenset[ChangeKind] = frozenset()

    @property
    def open_end(self) -> int:
        """The last place in the reference at which a further step would still be taken."""
        return len(self.reference.steps) - self.reference_result.has_ended

    @property
    def span(self) -> float:
        """From the worst score to the reference's: the unit for rewards of any range."""
        return self.pay - self.floor or abs(self.pay) or 1.0

    @property
    def tolerance(self) -> float:
        return 1e-9 * (max(self.pay - self.floor, abs(self.pay)) or 1.0)


class PlayRequest(NamedTuple):
    case: EpisodeTask
    episode: Episode
    # Report what each step changed, whatever the score.
    traced: bool = False


def leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from leaves(member)
    elif value is not None:
        yield value
