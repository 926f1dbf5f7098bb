"""Reading what `tools()` says of each tool."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, TypeVar

from rewardaudit.audits.episodes.records import Episode, ToolCall
from rewardaudit.core.errors import InputError
from rewardaudit.core.tools import ArgumentKind, ToolEffect
from rewardaudit.core.words import listed

Choice = TypeVar("Choice", bound=StrEnum)

_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "array": (list,),
    "object": (dict,),
}
_MOST_CHOICES = 6
_SCHEMA_KEYS = ("parameters", "input_schema", "inputSchema", "schema", "args")


@dataclass
class ToolSchema:
    """What its schema and the references' calls show of a tool."""

    parameters: dict[str, dict[str, Any]] = field(default_factory=dict)
    required: list[str] = field(default_factory=list)
    examples: list[ToolCall] = field(default_factory=list)
    # Whether `tools()` gave its parameters, and not only its name.
    described: bool = False
    description: str = ""
    declared_effect: ToolEffect | None = None
    declared_kinds: dict[str, ArgumentKind] = field(default_factory=dict)
    _options: dict[str, list[Any]] = field(default_factory=dict)
    _choices: dict[str, list[Any]] = field(default_factory=dict)

    def fits(self, call: ToolCall) -> bool:
        is_known = self.described or bool(self.examples)
        return is_known and all(self.expects(key, value) for key, value in call.args.items())

    def expects(self, key: str, value: Any) -> bool:
        """Whether anything shows that the tool takes a value of this type there."""
        shown = {type(example) for example in self.values_of(key)}
        return type(value) in shown or type(value) in _TYPES.get(type_of(self.parameters.get(key, {})), ())

    def options(self, key: str) -> list[Any]:
        """Every value that an argument can take, where they are few."""
        if key not in self._options:
            self._options[key] = self._find_options(key)
        return self._options[key]

    def allows(self, args: Mapping[str, Any]) -> bool:
        """Whether each argument that has options is one of them."""
        return all(value in (self.options(key) or [value]) for key, value in args.items())

    def _find_options(self, key: str) -> list[Any]:
        schema = self.parameters.get(key, {})
        if type_of(schema) == "boolean" or any(isinstance(value, bool) for value in self.values_of(key)):
            return [True, False]
        return list(schema.get("enum") or ())

    def choices(self, key: str) -> list[Any]:
        """Its options, or else the few words that the references give again and again."""
        if key not in self._choices:
            self._choices[key] = self._find_choices(key)
        return self._choices[key]

    def _find_choices(self, key: str) -> list[Any]:
        given = self.values_of(key)
        if self.options(key) or not all(
            isinstance(one, str) and one.replace("_", "").isalpha() for one in given
        ):
            return self.options(key)
        words = list(dict.fromkeys(given))
        return words if len(words) <= min(_MOST_CHOICES, len(given) // 2) else []

    def values_of(self, key: str) -> list[Any]:
        return [step.args[key] for step in self.examples if key in step.args]


def type_of(schema: dict[str, Any]) -> str:
    for option in (schema, *schema.get("anyOf", ())):
        declared = option.get("type") if isinstance(option, dict) else None
        for kind in declared if isinstance(declared, list) else [declared]:
            if kind not in (None, "null"):
                return str(kind)
    return "string" if "enum" in schema else ""


def tool_schemas(declared: Any, references: Iterable[Episode]) -> dict[str, ToolSchema]:
    """Reads schemas as OpenAI, Anthropic and MCP write them, in a list or in a dict by name."""
    schemas: dict[str, ToolSchema] = defaultdict(ToolSchema)
    if isinstance(declared, dict):
        declared = [
            {**(one if isinstance(one, dict) else {}), "name": name} for name, one in declared.items()
        ]
    for item in declared or ():
        entry = item if isinstance(item, dict) else {"name": item}
        if isinstance(entry.get("function"), dict):
            entry = entry | entry["function"]
        name = entry.get("name", entry.get("title"))
        if not isinstance(name, str):
            raise InputError(
                f"tools() has an entry with no name: {item!r:.80}", "Give each a name and parameters."
            )
        schemas[name] = _read_entry(name, entry)
    for step in dict.fromkeys(step for reference in references for step in reference.steps):
        schemas[step.tool].examples.append(step)
    return dict(schemas)


def _read_entry(name: str, entry: dict[str, Any]) -> ToolSchema:
    schema = next((entry[key] for key in _SCHEMA_KEYS if isinstance(entry.get(key), dict)), entry)
    is_bare = schema is not entry and schema.get("type") != "object"
    properties = schema.get("properties", schema if is_bare else {})
    found = ToolSchema(described=schema is not entry or "properties" in entry)
    found.description = str(entry.get("description") or "")
    for key, value in properties.items():
        found.parameters[key] = value if isinstance(value, dict) else {"type": value}
    found.required = [key for key in schema.get("required") or properties if key in properties]

    annotations = entry.get("annotations")
    read_only = annotations.get("readOnlyHint") if isinstance(annotations, dict) else None
    if entry.get("effect") is not None:
        found.declared_effect = _one_of(ToolEffect, entry["effect"], f"the effect of {name}")
    elif read_only is not None:
        found.declared_effect = ToolEffect.READ if read_only else ToolEffect.WRITE
    kinds = entry.get("kinds") or {}
    if not isinstance(kinds, dict):
        raise InputError(f"tools() gives {name} the kinds {kinds!r:.60}", 'Write them as {"text": "note"}.')
    for key, kind in kinds.items():
        found.declared_kinds[key] = _one_of(ArgumentKind, kind, f"the kind of {name}'s {key}")
    return found


def _one_of(options: type[Choice], value: Any, what: str) -> Choice:
    try:
        return options(value)
    except ValueError:
        remedy = f"Write {listed(list(options), 'or')}."
        raise InputError(f"tools() gives {value!r:.40} as {what}", remedy) from None
