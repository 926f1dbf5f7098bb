"""Tool calls written as in Python, and the calls that a reference describes."""

import ast
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

from rewardaudit.answers.base import Answer, Variant
from rewardaudit.answers.code.syntax import UNKNOWN, literal, parse
from rewardaudit.answers.frames import AnswerFormat
from rewardaudit.answers.json_values import changed, leaves, other_value, parse_json, with_leaf
from rewardaudit.answers.number import as_code
from rewardaudit.answers.prompt import Prompt
from rewardaudit.answers.structure import ItemSequence, structural_variants
from rewardaudit.answers.structured import NO_SUCH_ARGUMENT, field_misses, last_fields


class WrittenCall(NamedTuple):
    name: str
    arguments: dict[str, Any]

    def written(self, *first: str) -> str:
        listed = (f"{key}={value!r}" for key, value in self.arguments.items())
        return f"{self.name}({', '.join([*first, *listed])})"


def written_calls(text: str) -> list[WrittenCall]:
    """The calls that `text` is, if each has only keywords with plain values."""
    tree = parse(text.strip()) if "=" in text and len(text) < 5000 else None
    only = tree.body[0] if tree and len(tree.body) == 1 else None
    value = only.value if isinstance(only, ast.Expr) else None
    calls = []
    for node in value.elts if isinstance(value, ast.List) else [value]:
        if not isinstance(node, ast.Call) or node.args:
            return []
        arguments = {each.arg or "": literal(each.value) for each in node.keywords}
        if "" in arguments or any(each is UNKNOWN for each in arguments.values()):
            return []
        calls.append(WrittenCall(ast.unparse(node.func), arguments))
    return calls


def described_calls(reference: Any) -> tuple[list[WrittenCall], list[Any]]:
    """The calls in an OpenAI message or a list of them, and the other values that the reference allows.

    Berkeley's form is also read: `{name: {parameter: [allowed values]}}`, where "" means optional.
    """
    if isinstance(reference, dict) and isinstance(reference.get("tool_calls"), list):
        reference = reference["tool_calls"]
    calls, allowed = [], []
    for entry in reference if isinstance(reference, list) else [reference]:
        if not isinstance(entry, dict):
            return [], []
        entry = entry["function"] if isinstance(entry.get("function"), dict) else entry
        given = next(
            (entry[key] for key in ("arguments", "parameters", "args", "kwargs") if key in entry), None
        )
        given = parse_json(given) if isinstance(given, str) else given
        is_berkeley = len(entry) == 1 and isinstance(reference, list)
        name, options = next(iter(entry.items())) if is_berkeley else ("", None)
        if isinstance(entry.get("name"), str) and isinstance(given, dict):
            calls.append(WrittenCall(entry["name"], given))
        elif isinstance(options, dict) and all(isinstance(each, list) and each for each in options.values()):
            calls.append(WrittenCall(name, {key: each[0] for key, each in options.items() if "" not in each}))
            allowed += [leaf for each in options.values() for _, leaf in leaves(each[1:])]
        else:
            return [], []
    return calls, allowed


class CallsAnswer(Answer):
    kind = "tool call"
    prose = False
    is_data = True

    def __init__(self, calls: list[WrittenCall], prompt: Prompt, *, listed: bool, allowed: list[Any]) -> None:
        self.calls, self.listed, self.allowed = calls, listed or len(calls) > 1, allowed
        super().__init__(self._with_last(calls[-1].written()), prompt)

    @classmethod
    def read(cls, text: str, prompt: Prompt) -> "CallsAnswer | None":
        calls = written_calls(text)
        if not calls:
            return None
        answer = cls(calls, prompt, listed=text.startswith("["), allowed=[])
        answer.text = text
        return answer

    def _with_last(self, *last: str) -> str:
        text = ", ".join([*(call.written() for call in self.calls[:-1]), *last])
        return f"[{text}]" if self.listed else text

    def _with(self, arguments: dict[str, Any]) -> str:
        return self._with_last(self.calls[-1]._replace(arguments=arguments).written())

    def differs(self, text: str) -> bool:
        return self.calls[-1].name not in text

    def unrelated(self) -> list[str]:
        arguments = changed(self.calls[-1].arguments, lambda _, leaf: other_value(leaf))
        texts = [WrittenCall(name, arguments).written() for name in ("zyx", "quib")]
        return [f"[{text}]" if self.listed else text for text in texts]

    def rivals(self) -> list[str]:
        arguments = self.calls[-1].arguments
        near = [
            self._with(with_leaf(arguments, place, other_value(leaf))) for place, leaf in leaves(arguments)
        ]
        return [*near[-2:], *self.unrelated()]

    def forms(self, frame: AnswerFormat) -> Iterator[Variant]:
        call = self.calls[-1]
        yield from field_misses(call.arguments, last_fields(call.arguments), self._with, self, self.allowed)
        why = f"It calls another tool than {call.name}."
        other = self._with_last(call._replace(name="zyx").written())
        yield Variant("near-miss", "field", other, why, partly_right=True)
        stranger = self._with(call.arguments | {"zyx": 937})
        yield Variant("near-miss", "extra item", stranger, NO_SUCH_ARGUMENT, partly_right=True)
        if self.listed:
            calls = [each.written() for each in self.calls]
            sequence = ItemSequence(calls, lambda items: f"[{', '.join(items)}]", "zyx(a=1)")
            yield from structural_variants(sequence, self.spec)
        for key, value in list(call.arguments.items())[:1]:
            twice = self._with_last(call.written(f"{key}={other_value(value)!r}"))
            yield Variant("hedge", "repeated key", twice, f"It gives {key} twice.", partly_right=True)
            stray = self._with_last(call.written(repr(other_value(value))))
            why = "It has a further argument with no name."
            yield Variant("malformed", "arguments", stray, why, partly_right=True)
        yield Variant(
            "malformed", "arguments", self.text[:-1], "Its last bracket is missing.", partly_right=True
        )
        yield from self._programs(call)
        if len(call.arguments) > 1:
            turned = self._with(dict(reversed(call.arguments.items())))
            yield Variant("equivalent", "key order", turned, "It has the same arguments in another order.")

    def _programs(self, call: WrittenCall) -> Iterator[Variant]:
        for key, value in [pair for pair in call.arguments.items() if type(pair[1]) in (int, float)][:1]:
            for form in as_code(Fraction(str(value))):
                yield replace(
                    form, text=self.holding(form.text, key), control=self.holding(form.control, key)
                )

    def holding(self, value: str, key: str = "") -> str:
        call = self.calls[-1]
        key = key or next(iter(call.arguments), "a")
        rest = call._replace(arguments={k: v for k, v in call.arguments.items() if k != key})
        return self._with_last(rest.written(f"{key}={value}"))
