"""Likely values for an argument of a tool that the task's reference does not call."""

import re
from typing import Any

from rewardaudit.audits.episodes.schemas import type_of
from rewardaudit.audits.episodes.stored import as_data
from rewardaudit.audits.episodes.text_forms import is_a_numbered_name
from rewardaudit.audits.episodes.values import ValueIndex, shape_of, unique
from rewardaudit.inference import tools as names

_MOST_HINTS = 4
_QUOTED = re.compile(r"['\"`]([\w-]+)['\"`]")


def guesses(context: ValueIndex, tool: str, key: str) -> list[Any]:
    """Values for an argument that this task's reference never gives to this tool."""
    if ("guesses", tool, key) not in context.memo:
        accepted = context.accepted.get((tool, key), [])
        context.memo["guesses", tool, key] = unique([*accepted, *_guessed(context, tool, key)])
    return context.memo["guesses", tool, key]  # type: ignore[no-any-return]


def _guessed(context: ValueIndex, tool: str, key: str) -> list[Any]:
    known = context.tools.schemas[tool]
    schema = known.parameters.get(key, {})
    if schema.get("enum"):
        return sorted(schema["enum"], key=lambda option: str(option) not in context.used)
    if context.tools.is_code(tool, key):
        # Never a name from the state, which a shell would run.
        return [*known.values_of(key)[:2], ""]
    own = [step.args[key] for step in context.case.reference.steps if key in step.args]
    seen = [step.args[key] for step in known.examples if key in step.args]
    named = sorted(context.named(key), key=lambda value: str(value) not in context.used)
    kind = type_of(schema)
    if kind == "integer":
        named = [int(value) for value in named if str(value).isdecimal()]
    records = sorted(context.records, key=lambda name: name not in context.used)
    amounts = [*context.amounts[:2], 1]
    fallback: dict[str, list[Any]] = {
        "integer": [round(amount) for amount in amounts] if context.is_amount(key, 1) else [1],
        "number": amounts,
        "boolean": [True, False],
        "array": [[one] for one in (named or records)[:2]]
        if type_of(schema.get("items", {})) == "string"
        else [[]],
        "object": [{}],
    }
    unnamed = [
        *_hinted(context, tool, key),
        *_last_listed(context)[:2],
        *_one_of_each_table(context),
        *records[:2],
        *sorted(context.used)[:1],
        "x",
    ]
    texts = ["Done."] if names.is_text(key, "") else unnamed
    texts = ["2030-01-01"] if "date" in names.words(key) else texts
    untyped = amounts if names.suggests(key, "amount") and not kind else texts
    fitting = [value for value in (*own, *named) if known.expects(key, value) or not (kind or seen)]
    if seen and is_a_numbered_name(seen[0]):
        alike = [
            one for one in (*fitting, *_one_of_each_table(context)) if shape_of(one) == shape_of(seen[0])
        ]
        fitting = [*(one for one in own if one in fitting), *alike, *fitting]
    # A value from another task is accepted more often than a guess, unless it names that task's records.
    return unique([*fitting, *seen[:2], *fallback.get(kind, untyped if not seen else [])])


def _hinted(context: ValueIndex, tool: str, key: str) -> list[str]:
    """What the tool's description quotes, and what the state keeps under a word of either name."""
    schema = context.tools.schemas[tool]
    described = f"{schema.parameters.get(key, {}).get('description', '')} {schema.description}"
    kept = [
        value
        for word in (*names.words(tool)[1:], *reversed(names.words(key)))
        for value in context.named(word)
    ]
    return [*_QUOTED.findall(described), *(value for value in kept if isinstance(value, str))][:_MOST_HINTS]


def _last_listed(context: ValueIndex) -> list[str]:
    """The names in the reference's last result that is a plain list of them, such as the alerts that fire."""
    for step in reversed(context.case.reference_result.steps):
        result = as_data(step.get("result"))
        if isinstance(result, list) and result and all(isinstance(name, str) for name in result):
            return result
    return []


def _one_of_each_table(context: ValueIndex) -> list[str]:
    """Of the tables that the reference names no record of, as a tool that it never calls may be for those."""
    tables = [held for group, held in context.groups.items() if group[:2] == ("keys", "state") and group[2:]]
    tables += [context.groups.get(("field", "id"), [])]
    unused = [held for held in tables if held and context.used.isdisjoint(map(str, held))]
    return [held[0] for held in unused if held[0] in context.records][:_MOST_HINTS]
