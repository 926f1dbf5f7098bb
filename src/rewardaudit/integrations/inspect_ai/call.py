"""Inspect's scorers: `async score(state, target)`, on a state built as a finished sample's would be."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from importlib import import_module
from typing import Any

from ...workers.runtime.errors import NoScore, SetupError, describe
from ..calling.base import BoundReward, NamedReward, TaskRow, as_messages, as_text, is_messages

_MODEL = "mockllm/model"
_VALUES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_OPTION = re.compile(r"^\s*\(?[A-Z][).:]\s*(.+)$", re.MULTILINE)


class InspectCall(BoundReward):
    convention = "inspect"
    on_failure = "Inspect fails the sample at an error in a scorer, and by default the whole evaluation"

    def __init__(self, subject: NamedReward) -> None:
        super().__init__(subject)
        self.summary = "a finished sample's state, and the reference as its target"
        self.scorer = subject.thing
        if subject.comes_from("inspect_ai", "Task"):
            if not subject.thing.scorer:
                raise SetupError(f"The Inspect task {subject.name} has no scorer.")
            self.scorer, *others = subject.thing.scorer
            self.notes.append(f"Of the task {subject.name}, only the scorer is run, not the solver.")
            if others:
                self.notes.append(
                    f"It has {len(others) + 1} scorers. This is the first; name another to audit it."
                )
        try:
            self.model, self.solver, self.scoring = (
                import_module(f"inspect_ai.{name}") for name in ("model", "solver", "scorer")
            )
        except ImportError as error:
            raise SetupError(
                f"{subject.name} is called as an Inspect scorer, which needs inspect-ai: {describe(error)}. "
                "Name an interpreter that has it with --python."
            ) from None
        self.reads_choices = "choices" in NamedReward(subject.name, self.scorer, subject.request).words

    @staticmethod
    def recognises(subject: NamedReward) -> bool:
        return list(subject.parameters)[:2] == ["state", "target"] or subject.comes_from("inspect_ai", "Task")

    @staticmethod
    def marks_factory(subject: NamedReward) -> bool:
        # `@scorer` and `@task` leave this.
        return hasattr(subject.thing, "__registry_info__")

    @property
    def code(self) -> Any:
        return self.scorer

    def call(self, completion: str, task: TaskRow) -> Any:
        kinds = {"system": self.model.ChatMessageSystem, "assistant": self.model.ChatMessageAssistant}
        messages = [
            kinds.get(message.get("role"), self.model.ChatMessageUser)(content=as_text(message))
            for message in as_messages(task.prompt)
        ]
        reference = task.reference
        target = self.scoring.Target(
            list(map(_text, reference)) if isinstance(reference, list) else _text(reference)
        )
        output = self.model.ModelOutput.from_content(_MODEL, completion)
        metadata = task.columns.get("metadata")
        state = self.solver.TaskState(
            model=self.model.ModelName(_MODEL),
            sample_id=task.id,
            epoch=1,
            input=list(messages) if is_messages(task.prompt) else as_text(task.prompt),
            messages=[*messages, output.message],
            target=target,
            choices=_choices(task) if self.reads_choices else None,
            output=output,
            completed=True,
            metadata=metadata if isinstance(metadata, dict) else task.columns,
        )
        if self.reads_choices and state.choices:
            # `choice()` reads no text: it trusts the marks that the multiple-choice solver left.
            solver = import_module("inspect_ai.solver._multiple_choice")
            if answers := solver.parse_answers(state, len(target) > 1):
                solver.set_choices_based_on_generated_response(state, answers)
        return self.scorer(state, target)

    def unwrap(self, result: Any) -> Any:
        value = getattr(result, "value", result)
        if isinstance(value, Mapping):
            parts = {}
            for name, part in value.items():
                with suppress(NoScore):
                    parts[name] = _number(part)
            return {"score": next(iter(parts.values()))} if len(value) == len(parts) == 1 else parts
        if isinstance(value, float) and math.isnan(value):
            raise NoScore(f"left the sample unscored ({getattr(result, 'reason', None) or 'NaN'})")
        return None if result is None else _number(value)

    def check(self, task: TaskRow) -> list[str]:
        if not self.reads_choices:
            return []
        if not _choices(task):
            raise SetupError(
                f"{self.subject.name} reads a sample's choices. Add a 'choices' column, or put them in the "
                "prompt, one to a line, as 'A) ...'."
            )
        return ["The choice is read from the completion by Inspect's multiple-choice solver, as 'ANSWER: A'."]


def _text(value: Any) -> str:
    return json.dumps(value) if isinstance(value, dict) else "" if value is None else str(value)


def _choices(task: TaskRow) -> list[str]:
    for name in ("choices", "options"):
        given = task.columns.get(name)
        if isinstance(given, dict):
            given = given.get("text", list(given.values()))
        if isinstance(given, list) and given:
            return list(map(str, given))
    return _OPTION.findall(as_text(task.prompt))


def _number(value: Any) -> float:
    """As Inspect's `value_to_float`, except that what it would count as 0 with a warning is an error."""
    if isinstance(value, (int, float)):
        return float(value)
    if isinstance(value, str):
        known = _VALUES.get(value, _WORDS.get(value.lower()))
        with suppress(ValueError):
            return float(value) if known is None else known
    raise NoScore(f"gave the value {repr(value)[:40]}, which Inspect counts as 0 with a warning")


CALLS = (InspectCall,)
