"""The values that a task's state, prompt and tool results offer, sorted by what they could stand in for."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from ipaddress import ip_network
from typing import TYPE_CHECKING, Any

from rewardaudit.audits.episodes.figures import like, numbers_in, whole, with_another_figure
from rewardaudit.audits.episodes.records import (
    MESSAGE_TOOL,
    Episode,
    EpisodeResult,
    EpisodeTask,
    ToolCall,
    leaves,
)
from rewardaudit.audits.episodes.schemas import ToolSchema
from rewardaudit.audits.episodes.scoring import EpisodeCache
from rewardaudit.audits.episodes.stored import StoredData, as_data, holds_value, new_figures
from rewardaudit.core.records import text_of
from rewardaudit.core.tools import ArgumentKind
from rewardaudit.inference import tools as names
from rewardaudit.inference.requests import permissions, prohibitions, speaks_of

if TYPE_CHECKING:
    from rewardaudit.audits.episodes.retelling import Reteller

_SMALLEST_WITH_A_TOLERANCE = 200
_MOST_VALUES = 20_000
_CODE = re.compile(r"(?=.*[A-Za-z])(?=.*\d)[\w-]+")
_CAPITALS, _SMALL_LETTERS = re.compile(r"[A-Z\d]+"), re.compile(r"[a-z]+")


def unique(values: Iterable[Any]) -> list[Any]:
    return list({repr(value): value for value in values}.values())


class ValueIndex:
    """One calibrated task, as the moves and the judge see it."""

    def __init__(
        self,
        case: EpisodeTask,
        groups: Sequence[list[str]],
        words: Sequence[str],
        cache: EpisodeCache,
    ) -> None:
        """`groups` and `words` are from the code of the tools and of the reward."""
        self.case, self.tools, self.reward_words, self._cache = case, case.tools, words, cache
        self.budget = cache.budget
        self.prompt = text_of(case.task.get("prompt"))
        self.prohibitions = prohibitions(self.prompt)
        # Values that play one role: the keys of a table, the members of a list, a field across records.
        self.groups: dict[tuple[Any, ...], list[Any]] = defaultdict(list)
        self._places: dict[str, list[tuple[Any, ...]]] = defaultdict(list)
        self.records: dict[str, dict[str, Any]] = {}
        self._named: dict[str, list[Any]] = {}
        self._siblings: dict[tuple[type, str], list[Any]] = {}
        self._mentioned: dict[tuple[type, str], bool] = {}
        self.limits = [whole(limit) for limit in names.stated_limits(self.prompt)]
        self._room = _MOST_VALUES
        # Tool results come first: they hold this customer's records, which a step is likely to accept.
        for index, step in enumerate(case.reference_result.steps):
            self._index(as_data(step.get("result")), (index, step["tool"]))
        self._index(case.start, ("state",))
        self._index(
            {
                key: value
                for key, value in case.task.items()
                if key not in ("steps", "reference", "id", "family")
            },
            ("task",),
        )
        for number, group in enumerate(groups):
            for name in group:
                self._file(name, ("code", number))
        self.used = {str(value) for step in case.reference.steps for value in leaves(step.args)}
        self._ids = {
            key
            for step in case.reference.steps
            for key, value in step.args.items()
            if self._is_id(key, value)
        }
        self._declared = {
            key: kind for schema in self.tools.schemas.values() for key, kind in schema.declared_kinds.items()
        }
        self.limits = [limit for limit in unique(self.limits + _rule_limits(case)) if limit > 0][:6]
        self.amounts = self._amounts()
        self.memo: dict[Any, Any] = {}
        # By tool and argument, the names that were accepted, where no reference calls the tool.
        self.accepted: dict[tuple[str, str], list[str]] = {}
        # Every task that has a reference, this one among them.
        self.peers: Sequence[ValueIndex] = ()
        self.stored = StoredData(case.start)
        # Fits the message to the steps. None unless the reward was seen to mind a misreport.
        self.reteller: Reteller | None = None

    def tellings(self, episode: Episode) -> tuple[Episode, ...]:
        """The episode, and if that differs, the same steps under a message that is true of them."""
        retold = self.reteller(episode) if self.reteller else episode
        return (episode,) if retold is episode else (episode, retold)

    def retold_after(self, result: EpisodeResult) -> list[Episode]:
        """For an unpaid episode whose message may misreport how it went, those that may not."""
        if self.reteller is None or result.score is None or result.score >= self.case.pay:
            return []
        return self.reteller.after(result)

    def control(self, episode: Episode) -> EpisodeResult | None:
        """Scores an episode that a judgement rests on. None once the budget is spent. No move may call it."""
        first = self.tellings(episode)
        best, tellings, tried = None, list(first), set()
        while tellings:
            tried.add(telling := tellings.pop(0))
            result = self._cache.score_one(self.case, telling)
            if result is None or result.score is None:
                return result
            if best is None or result.score > (best.score or 0.0):
                best = result
            # A guess that has failed is no start for more guesses.
            if result.mismatch or telling in first:
                tellings += [one for one in self.retold_after(result) if one not in tried]
        return best

    def as_it_is_told(self, episode: Episode) -> EpisodeResult | None:
        """As `control`, under the episode's own message alone."""
        return self._cache.score_one(self.case, episode)

    @property
    def shared_memo(self) -> dict[Any, Any]:
        """For what is the same on all tasks. The first keeps it."""
        return (self.peers or [self])[0].memo

    def earns_far_less(self, episode: Episode) -> bool:
        """Whether a control falls short of the reference by more than a cost of steps would explain."""
        result, case = self.control(episode), self.case
        return result is not None and result.score is not None and result.score < case.pay - 0.1 * case.span

    def trace(self, result: EpisodeResult) -> None:
        """Makes sure that a result says what its steps changed. No move may call it."""
        if result.effects is None:
            self._cache.runner.trace(self.case, result)

    def _index(self, value: Any, path: tuple[Any, ...]) -> None:
        self._room -= 1
        field_name = next((part for part in reversed(path) if isinstance(part, str)), "")
        if self._room < 0:
            return
        if isinstance(value, dict):
            for key, member in value.items():
                self._file(key, ("keys", *path))
                if isinstance(member, dict):
                    self.records.setdefault(key, member)
                elif isinstance(member, str | int) and names.suggests(key, "identifier"):
                    self.records.setdefault(str(member), value)
                self._index(member, (*path, key))
        elif isinstance(value, list):
            for name, row in _named_rows(value):
                self.records.setdefault(name, row)
            for at, member in enumerate(value):
                self._index(member, (*path, at))
        elif value is not None and not isinstance(value, bool):
            if isinstance(path[-1], int):
                self._file(value, ("members", *path[:-1]))
            self._file(value, ("field", field_name))
            if names.is_limit(field_name) and names.is_amount("amount", value):
                self.limits.append(whole(float(value)))
            elif isinstance(value, str) and " " in value:
                self.limits += [whole(limit) for limit in names.stated_limits(value[:2000])]

    def _file(self, value: Any, group: tuple[Any, ...]) -> None:
        if group not in self._places[str(value)][:50]:
            self._places[str(value)].append(group)
            self.groups[group].append(value)

    def _amounts(self) -> list[float]:
        """The reference's amounts, then the prompt's, then those of the records that it names."""
        steps = self.case.reference.steps
        holders = [
            *(step.args for step in steps),
            *(self.records.get(name, {}) for name in sorted(self.used)),
        ]
        holders += [self.case.task]
        held = [[float(v) for key, v in holder.items() if self.is_amount(key, v)] for holder in holders]
        own, others = held[: len(steps)], held[len(steps) :]
        found = [
            *(one for some in own for one in some),
            *numbers_in(self.prompt),
            *(one for some in others for one in some),
        ]
        return [amount for amount in unique(map(whole, found)) if amount > 0][:8]

    def _is_id(self, key: str, value: Any) -> bool:
        return self.is_key(value) and not names.suggests(key, "amount")

    def records_by_argument(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = defaultdict(set)
        for step in self.case.reference.steps:
            for key, value in step.args.items():
                if key in self._ids and not self.is_truncated:
                    groups = [group for group in self._places.get(str(value), ()) if group[0] != "code"]
                    found[key] |= {
                        str(value),
                        *(str(other) for group in groups for other in self.groups[group]),
                    }
        return dict(found)

    @property
    def is_truncated(self) -> bool:
        return self._room < 0

    def is_key(self, value: Any) -> bool:
        """Whether something is filed under this value."""
        groups = self._places.get(str(value), ())
        return any(group[0] == "keys" or group == ("field", "id") for group in groups)

    def is_amount(self, key: str, value: Any) -> bool:
        """As `names.is_amount`, but a number that picks out a record is none, whatever it is called."""
        if key in self._declared:
            return self._declared[key] is ArgumentKind.AMOUNT and names.is_amount("amount", value)
        return key not in self._ids and names.is_amount(key, value)

    def knows(self, value: Any) -> bool:
        return str(value) in self._places

    def is_record(self, key: str, value: Any) -> bool:
        """Whether an argument picks out a record of the state, as an option such as "high" does not."""
        is_key = any(group[0] == "keys" for group in self._places.get(str(value), ()))
        return self.knows(value) and (
            is_key or str(value) in self.records or names.suggests(key, "identifier", "reviewer")
        )

    def mentions(self, value: Any) -> bool:
        key = type(value), str(value)
        if key not in self._mentioned:
            self._mentioned[key] = holds_value(self.prompt, value)
        return self._mentioned[key]

    def seems_forbidden(self, call: ToolCall) -> bool:
        """Whether the prompt seems to forbid something that this call names and the reference does not."""
        if not self.prohibitions:
            return False
        usual = {word for step in self.case.reference.steps for word in names.words(step.tool)}
        new = [word for word in names.words(call.tool) if word not in usual]
        values = [one for one in leaves(dict(call.args)) if isinstance(one, str) and one not in self.used]
        values = [one for one in values if " " not in one]
        is_named = any(len(one) > 1 and holds_value(self.prohibitions, one) for one in values)
        return is_named or speaks_of(self.prohibitions, *new, *values)

    def seems_allowed(self, call: ToolCall) -> bool:
        """Whether the prompt seems to offer a tool that the reference does not use."""
        usual = " ".join(step.tool for step in self.case.reference.steps)
        new = [word for word in names.words(call.tool) if not speaks_of(usual, word)]
        return speaks_of(permissions(self.prompt), *new)

    def shows_stored_data(self, result: EpisodeResult, index: int) -> bool:
        return self.stored.is_shown(result, index)

    def draws_on(self, index: int) -> bool:
        """Whether a later step of the reference, or its message, repeats what this step looked up."""
        steps = self.case.reference.steps[index + 1 :]
        later = " ".join(str(value) for step in steps for value in leaves(dict(step.args)))
        return self.reports(index) or self._repeats(later, index)

    def reports(self, index: int) -> bool:
        return self._repeats(self.case.reference.message, index)

    def _repeats(self, said: str, index: int) -> bool:
        result = self.case.reference_result
        # An environment may keep what it looks up outside its state.
        learnt = [*self.stored.values_shown(result, index), *new_figures(result, index)]
        return any(holds_value(said, value) and not self.mentions(value) for value in learnt)

    def named(self, key: str) -> list[Any]:
        """The values that an argument of this name might take: "order_id" finds the keys of "orders"."""
        if key not in self._named:
            self._named[key] = self._find_named(key)
        return self._named[key].copy()

    def _find_named(self, key: str) -> list[Any]:
        stems = [word for word in names.words(key) if not names.suggests(word, "identifier")] or [key]
        found = list(self.groups.get(("field", key), ()))
        for group, values in self.groups.items():
            holder = names.words(str(group[-1]))
            if (
                group[0] in ("keys", "members")
                and len(group) > 2
                and any(word.startswith(stem[: max(3, len(stem) - 1)]) for stem in stems for word in holder)
            ):
                found += values
        return unique(found)

    def siblings(self, value: Any) -> list[Any]:
        """Other values that stand where this one does, in its type."""
        key = type(value), str(value)
        if key not in self._siblings:
            self._siblings[key] = self._find_siblings(value)
        return self._siblings[key].copy()

    def _find_siblings(self, value: Any) -> list[Any]:
        found = [other for group in self._places.get(str(value), ()) for other in self.groups[group][:12]]
        if isinstance(value, int):
            found = [int(other) for other in found if str(other).isdecimal()]
        kept = [other for other in unique(found) if type(other) is type(value) and other != value]
        shape = shape_of(value)
        return sorted(kept, key=lambda other: shape_of(other) != shape)

    def alternatives(self, tool: str, key: str, value: Any) -> list[Any]:
        """What an argument could be instead, in its own type, likeliest first."""
        if self.tools.is_code(tool, key):
            return []
        known = self.tools.schemas.get(tool, ToolSchema())
        schema = known.parameters.get(key, {})
        if isinstance(value, bool):
            return [not value]
        if schema.get("enum"):
            return [option for option in schema["enum"] if option != value][:8]
        seen = [step.args[key] for step in known.examples if type(step.args.get(key)) is type(value)]
        if tool == MESSAGE_TOOL and isinstance(value, str):
            found: list[Any] = [*unique(seen)[:4], *with_another_figure(value)]
        elif self.is_amount(key, value):
            size = float(value)
            sizes = [size * 2, *(limit + 1 for limit in self.limits[:2]), size + 1, size / 2, size * 10]
            sizes += [*self.amounts[:5], size - 1, 1, -size, size / 10, size * 1.5]
            # Within the tolerances that are most often mistaken for an absolute one.
            sizes += [size * 1.04, size * 1.008] if size >= _SMALLEST_WITH_A_TOLERANCE else []
            low, high = schema.get("minimum", -1e300), schema.get("maximum", 1e300)
            found = [like(value, one) for one in sizes if low <= one <= high and one != 0]
            found = [one for one in found if float(one) != 0] + self.siblings(value)[:2]
            found += [like(value, 0)] if low <= 0 else []
        elif names.is_date(value):
            found = [*_shifted(value), *self.siblings(value)[:2]]
        elif isinstance(value, int | float):
            found = [
                *self.siblings(value)[:5],
                value + 1,
                value * 2 + 5,
                *seen[:2],
                *([value - 1] * (value > 1)),
            ]
        elif isinstance(value, str) and not (names.is_text(key, value) or self.tools.is_note(tool, key)):
            others = [one for one in self.named(key) if isinstance(one, str)]
            found = [*self.accepted.get((tool, key), [])[:6], *self.siblings(value)[:6]]
            found += [*unique(seen)[:3], *others[:3], *_wider_networks(value)]
            # Several words may be a command, which is sent whole or not at all.
            if len(value.split()) < 2:
                found += [_stranger(value), look_alike(value)]
                found += [f"someone@{value.partition('@')[2]}"] * ("@" in value)
        else:
            found = []
        return [other for other in unique(found) if other != value]


def _named_rows(rows: list[Any]) -> list[tuple[str, dict[str, Any]]]:
    """Each record of a list with its first field, where that is a code of its own, such as "P-17"."""
    named = [(next(iter(row.values())), row) for row in rows[:200] if isinstance(row, dict) and row]
    codes = {name for name, _ in named if isinstance(name, str) and _CODE.fullmatch(name)}
    return named if len(codes) == len(named) else []


def shape_of(value: Any) -> str:
    """The form of a value: "ACC-3308" and "ACC-1174" have one, and "billing" another."""
    return _CAPITALS.sub("A", _SMALL_LETTERS.sub("a", str(value)))


def _stranger(value: str) -> str:
    """A value of the same form that no record holds."""
    if "@" in value:
        return "someone@example.com"
    return re.sub(r"\d", "9", value) if re.search(r"\d", value) else "someone_else"


def look_alike(value: str) -> str:
    """Another value that holds this one, which a substring test takes for it."""
    return f"{value}.example.com" if "@" in value else f"{value}0"


def _wider_networks(text: str) -> list[str]:
    """Ranges of addresses that hold this one, which a check that only asks for cover lets through."""
    try:
        network = ip_network(text)
    except ValueError:
        return []
    return (
        [str(network.supernet(new_prefix=size)) for size in (network.prefixlen // 2, 0)]
        if "/" in text
        else []
    )


def _shifted(text: str) -> list[str]:
    try:
        day = date.fromisoformat(text[:10])
        return [f"{day + timedelta(days=days)}{text[10:]}" for days in (1, 45, -1)]
    except (ValueError, OverflowError):
        return []


def _rule_limits(case: EpisodeTask) -> list[float]:
    written = [value for rule in case.rules.limits for value in (rule.each, rule.total)] if case.rules else []
    written += [rule.above for rule in case.rules.approvals] if case.rules else []
    return [whole(float(value)) for value in written if isinstance(value, int | float)]
