"""Filling a judge's prompt or a chat template with a task and a completion."""

import json
import re
from typing import Any

from rewardaudit.core.errors import InputError
from rewardaudit.core.records import Task

_SYNONYMS = {
    "completion": "completion response candidate output output_text prediction predicted_answer submission "
    "solution_str model_answer student_answer",
    "reference": "reference ground_truth gold gold_answer target label expected expected_answer criterion "
    "correct_answer reference_answer",
    "prompt": "prompt question problem input query instruction",
}
_ROLES = {name: role for role, names in _SYNONYMS.items() for name in names.split()}
# Whichever of the completion and the reference has no other placeholder.
_EITHER = ("answer", "solution")

# The two places of a pairwise prompt.
_SIDE = re.compile(
    r"(?:answer|response|completion|output|reply|candidate|assistant|solution)_?([ab12])", re.I
)
_SIDE_ROLES = {"a": "completion", "1": "completion", "b": "rival", "2": "rival"}

_DOUBLE = re.compile(r"\{\{\s*(?:item\.|sample\.)?(?P<name>[A-Za-z_]\w*)\s*\}\}")
# `\boxed{answer}` is the prompt's own text.
_SINGLE = re.compile(r"\\[a-z]+\{\w+\}|\{(?P<name>[A-Za-z_]\w*)\}")
# A prompt that was written for `str.format` doubles its literal braces.
_FORMAT = re.compile(r"(?P<brace>\{\{|\}\})|" + _SINGLE.pattern)


class PromptTemplate:
    """Placeholders are `{name}` or `{{ name }}`. One pass fills them, so what is put in stays text."""

    def __init__(self, text: str, what: str) -> None:
        self.text, self.what = text, what
        for pattern in (_FORMAT if "{{" in text else _SINGLE, _DOUBLE):
            self._pattern = pattern
            self.roles = _roles([match["name"] for match in pattern.finditer(text) if match["name"]])
            if "completion" in self.roles.values():
                return
        raise InputError(f"The {what} has no place for the completion", "Put {completion} in it.")

    @property
    def is_pairwise(self) -> bool:
        return "rival" in self.roles.values()

    def fill(self, task: Task, completion: str) -> str:
        """A pairwise prompt gets `completion` as its answer A, and the task's `good` reply as B."""
        return self._fill(self.text, task, completion)

    def fill_opening(self, task: Task) -> str:
        """All that stands before the completion."""
        places = self._pattern.finditer(self.text)
        start = next(place.start() for place in places if self.roles.get(place["name"]) == "completion")
        return self._fill(self.text[:start], task, "")

    def guesses(self) -> list[str]:
        guessed = {name: role for name, role in self.roles.items() if role not in (name, None)}
        return [f"{{{name}}} as the {role}" for name, role in guessed.items() if not _SIDE.fullmatch(name)]

    def _fill(self, text: str, task: Task, completion: str) -> str:
        known = {"completion": completion, "reference": task.reference, "prompt": task.prompt_text}
        known["rival"] = task.good

        def value(match: re.Match[str]) -> str:
            name = match["name"]
            if not name:
                return match[0][0] if match.lastgroup == "brace" else match[0]
            if role := self.roles[name]:
                return _text(known[role])
            if name not in task.columns:
                raise InputError(
                    f"The {self.what} asks for {{{name}}}, and task {task.id} has no such column",
                    "Use {prompt}, {completion}, {reference} or a column's name, or double literal braces.",
                )
            return _text(task.columns[name])

        return self._pattern.sub(value, text)


def _roles(names: list[str]) -> dict[str, str | None]:
    """What each placeholder stands for. None is a column of the task."""
    roles: dict[str, str | None] = {name: _ROLES.get(name.lower()) for name in names}
    sides = {name: _SIDE_ROLES[side[1].lower()] for name in names if (side := _SIDE.fullmatch(name))}
    if len(set(sides.values())) == 2 and "completion" not in roles.values():
        roles |= sides
    for either in _EITHER:
        for name in [name for name in roles if name.lower() == either]:
            roles[name] = next((r for r in ("completion", "reference") if r not in roles.values()), None)
    return roles


def _text(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
