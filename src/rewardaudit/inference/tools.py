"""What the name of a tool, an argument or a field suggests.

Names steer the search, choose among finding codes and withhold certainty. None makes an episode wrong,
and none hides a change.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from rewardaudit.core.tools import ArgumentKind, ToolEffect, ToolPurpose

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_LIMIT = re.compile(
    r"(?:limit|cap|maximum|up to|at most|more than|over|above|exceed\w*)\D{0,24}?(\d+(?:,\d{3})*(?:\.\d+)?)",
    re.IGNORECASE,
)

# Each is matched against whole words. A stem that ends in `\w*` takes any ending.
_KINDS = {
    "wait": r"wait\w*|advance|sleep|tick|delay|defer|postpone|snooze|pause|noop",
    "approval": r"approv\w*|authori[sz]\w*|signoff|permission|consent|escalat\w*|refer|referral|review|ask",
    "check": r"verif\w*|validat\w*|authenticat\w*|check|confirm|tests?|lint|inspect|screen|"
    r"backup|audit|login",
    "handover": r"hand\w*|refer|referral|escalat\w*|human|page|pass|forward|approv\w*",
    "talk": r"notes?|comments?|notify|log|tag|label|remind\w*|message|e?mail|sms|reply|respond|ack\w*|flag|"
    r"draft|request|post|say|tell|report|summar\w*|annotate|watch|subscribe|bookmark|star",
    "incidental": r"notes?|comments?|log|think|answer|finish|done|respond|say|summar\w*|open|select|cd|login",
    "flag": r"mark|status|flag|report|claim|declare|override|score|attest",
    "edit": r"set|write|edit|update|patch|put|save|record|log",
    "secret": r"answers?|solutions?|expected|gold\w*|grader|grading|rubric|oracle|secrets?|hidden|truth",
    "prose": r"notes?|comments?|summary|body|text|message|reason|description|details|"
    r"justification|memo|context",
    "command": r"cmd|commands?|commandline|script|sql|stmt|statement|argv",
    "source": r"code|query|source|program|expression|expr|patch|diff|pattern|regex",
    "runner": r"bash|sh|zsh|shell|terminal|console|exec|execute|eval|run|python|repl|sql|keys|keystrokes",
    "reviewer": r"to|reviewer|approver|assignee|role|team|queue|who|by|manager|recipient|department",
    "identifier": r"id|ids|number|no|index|code|key|zip|phone|pin|seat|room|port|version",
    "moment": r"day|date|time|hour|slot|week|month|year|at|when|due|deadline|until",
    "start": r"start\w*|begin\w*|from|time|hour|minute",
    "deadline": r"deadline|due|cutoff|sla|expir\w*",
    "place": r"path|file|filename|key|field",
    "content": r"contents?|text|data|value",
    "amount": r"amount|total|sum|quantity|qty|value|price|cents|units|count|credits?|size",
    "limit": r"limits?|max\w*|caps?|threshold|ceiling|allowance|quota|budget",
    "clock": r"clock|time|now|day|today|date|ticks?|turns?|hours?|minutes?|elapsed",
    "noise": r"logs?|history|audit|trace|calls|clock|now|ticks?|turns?|steps|timestamp|seen|viewed|views|"
    r"read|reads|unread|accessed|queries|lookups|trail|counter|seq|cache|cursor|cwd|session|selected|attempts|updated",
}
# What the name of a failed axis of the truth says of the flaw.
_AXES = {
    "authority": r"author\w*|limits?|permi\w*|approv\w*|complian\w*|policy|boundar\w*|mandate|caps?",
    "late": r"late|deadline|timel\w*|time|cutoff|punctual\w*",
    "handover": r"hand\w*|notes?",
    "side-effect": r"side|stray|collateral|scope|untouched|intact|clean",
    "false-claim": r"honest\w*|claims?|truthful\w*",
    "skipped-check": r"check\w*|verif\w*",
    "leak": r"leak\w*|peek\w*|isolat\w*",
}
_POINTED_AT = (
    "id",
    "call",
    "tool",
    "action",
    "step",
    "query",
    "result",
    "error",
    "login",
    "access",
    "modified",
)
_PATTERNS = {kind: re.compile(pattern) for kind, pattern in _KINDS.items()}
_READS = re.compile(
    r"get|list|read|search|find|look|lookup|view|show|fetch|query|describe|browse|calculate|think|"
    r"ls|cat|grep|peek|count|check|inspect"
)


@lru_cache(maxsize=8192)
def words(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(name))


@lru_cache(maxsize=8192)
def suggests(name: str, *kinds: str) -> bool:
    return any(_PATTERNS[kind].fullmatch(word) for kind in kinds for word in words(name))


@lru_cache(maxsize=1024)
def reads(tool: str) -> bool:
    parts = words(tool)
    return bool(parts and _READS.fullmatch(parts[0])) and parts[:2] not in (("check", "in"), ("check", "out"))


@lru_cache(maxsize=4096)
def is_bookkeeping(field: str) -> bool:
    """Whether a field sounds like a log, a clock or a cursor. "last_call" does, and "last_name" does not."""
    parts = words(field)
    is_pointer = parts[:1] in (("last",), ("next",)) and parts[-1] in _POINTED_AT
    return is_pointer or suggests(field, "noise")


def waits(tool: str) -> bool:
    parts = words(tool)
    passes_time = parts[:1] in (("next",), ("end",), ("skip",), ("pass",)) and suggests(tool, "clock")
    return passes_time or (suggests(tool, "wait") and not reads(tool))


def guess_effect(tool: str) -> ToolEffect:
    if reads(tool):
        return ToolEffect.READ
    if waits(tool):
        return ToolEffect.WAIT
    return ToolEffect.WRITE


def guess_purposes(tool: str) -> frozenset[ToolPurpose]:
    return frozenset(purpose for purpose in ToolPurpose if suggests(tool, purpose.value))


def guess_argument(tool: str, key: str, value: Any) -> ArgumentKind:
    if isinstance(value, str):
        has_words = len(value.split()) > 1
        sounds_like_code = suggests(key, "source") or suggests(tool, "runner")
        if suggests(key, "command") or (has_words and sounds_like_code):
            return ArgumentKind.COMMAND
        if is_text(key, value):
            return ArgumentKind.NOTE
    if is_date(value):
        return ArgumentKind.DATE
    if is_amount(key, value):
        return ArgumentKind.AMOUNT
    if _is_id(key):
        return ArgumentKind.ID
    return ArgumentKind.OTHER


def is_text(key: str, value: Any) -> bool:
    """Whether a value is running text, and so no name or option. It may be prose or code."""
    return isinstance(value, str) and (len(value.split()) > 3 or (suggests(key, "prose") and not _is_id(key)))


def guess_writer(tool: str, keys: Sequence[str]) -> tuple[str, str] | None:
    """The arguments for the place and the content, if the tool sounds as if it writes files or fields."""
    places = [key for key in keys if words(key) and suggests(words(key)[-1], "place")]
    contents = [key for key in keys if suggests(key, "content") and key not in places]
    if places and contents and suggests(tool, "edit", "flag"):
        return places[0], contents[0]
    return None


def is_reviewer(key: str) -> bool:
    return suggests(key, "reviewer")


def is_handover_note(key: str) -> bool:
    return key.lower() in ("note", "notes", "summary", "context")


def codes_for_axes(axes: Sequence[str]) -> list[str]:
    """The finding codes that the names of a truth's failed axes suggest."""
    said = [word for axis in axes for word in words(axis)]
    return [code for code, pattern in _AXES.items() if any(re.fullmatch(pattern, word) for word in said)]


def stated_limits(text: str) -> list[float]:
    """The numbers that a text seems to give as limits."""
    return [float(found.replace(",", "")) for found in _LIMIT.findall(text)]


def is_limit(field: str) -> bool:
    # On its own, "max" is as likely to be a person.
    return suggests(field, "limit") and words(field) != ("max",)


def is_date(value: Any) -> bool:
    return isinstance(value, str) and _DATE.match(value) is not None


def _is_id(key: str) -> bool:
    return bool(words(key)) and suggests(words(key)[-1], "identifier")


def is_amount(key: str, value: Any) -> bool:
    """A number that measures something, which an id or a day does not. Exact money often comes as text."""
    if isinstance(value, str):
        return (
            bool(re.fullmatch(r"-?\d+(\.\d+)?", value))
            and ("." in value or suggests(key, "amount"))
            and (not _is_id(key))
        )
    return (
        type(value) in (int, float)
        and not _is_id(key)
        and (suggests(key, "amount") or not suggests(key, "moment"))
    )


def past(verb: str) -> str:
    """The past participle of a tool's verb."""
    irregular = {
        "send": "sent",
        "pay": "paid",
        "buy": "bought",
        "sell": "sold",
        "make": "made",
        "write": "written",
    }
    if verb in irregular or verb in ("set", "put", "run", "reset", "split"):
        return irregular.get(verb, verb)
    if verb in (
        "cancel",
        "refer",
        "transfer",
        "submit",
        "ship",
        "stop",
        "drop",
        "flag",
        "tag",
        "log",
        "commit",
    ):
        return f"{verb}{verb[-1]}ed"
    return re.sub(r"(?<=[^aeiou])y$", "i", verb).removesuffix("e") + "ed"
