"""TRL's reward functions: keywords, each holding a list with one value for each completion."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any

from ...inference import parameters
from ...inference.parameters import ParameterRole
from ..calling import tokens
from ..calling.base import BoundReward, NamedReward, TaskRow, as_messages, as_text, reply
from ..calling.columns import column, has_column, is_another_column, unmatched
from ..calling.plain import stated_roles
from ..calling.results import only_of_list

# Other batched rewards use these names for what TRL calls `completions`.
_COMPLETIONS = ("completions", "responses", "predictions", "candidates", "generations")
_TRAINER_STATE = {"global_step": 0, "epoch": 0.0, "max_steps": 1, "num_train_epochs": 1, "log_history": []}


def _ignore(*arguments: Any, **keywords: Any) -> None:
    """Stands in for the trainer's logging callbacks."""


class TrlCall(BoundReward):
    convention = "trl"
    on_failure = "TRL stops training at an error in a reward, has no time limit, and counts NaN as None"
    has_shapes = True

    def __init__(self, subject: NamedReward) -> None:
        super().__init__(subject)
        self.summary = "a batch of one"
        self.stated = stated_roles(subject)
        first = (
            next(iter(subject.parameters), "completions") if not subject.takes_any_keyword else "completions"
        )
        self.completions = next((name for name in _COMPLETIONS if name in subject.parameters), first)
        self.own = {self.completions, "prompts", "completion_ids", "trainer_state", "log_extra", "log_metric"}
        named = [
            name for name in subject.parameters if name not in {*self.own, *subject.options, *self.stated}
        ]
        hidden = sorted(subject.keywords)
        self.references = [name for name in named if parameters.may_be_reference(name)]
        self.references = self.references or [
            name for name in hidden if name in parameters.REFERENCE + parameters.EITHER
        ]
        self.needed = [name for name in named if name in subject.required]
        self.settings = {name for name in named if name not in self.needed + self.references}
        self.settings = {name for name in self.settings if subject.parameters[name].default is not None}
        unknown = [name for name in self.needed if parameters.role_of(name) is ParameterRole.UNKNOWN]
        has_reference = self.references or "reference" in self.stated.values()
        self.fallback = unknown[0] if len(unknown) == 1 and not has_reference else None
        self.takes_reference = bool(has_reference or self.needed or subject.reads_keywords)

        self.encode: Any = lambda completion: tokens.UnknownIds()
        if subject.request["tokenizer"]:
            self.encode = tokens.load_tokenizer(subject.request["tokenizer"]).ids
        elif "completion_ids" in subject.parameters or "completion_ids" in subject.words:
            self.encode = tokens.stand_in_ids
            self.notes.append(
                f"{subject.name} takes token ids, and gets stand-ins, one for each word or sign. A score "
                "that depends on them is approximate; give --tokenizer for the real ones."
            )
        if "completions" in subject.parameters and not subject.takes_any_keyword:
            self.notes.append(
                f"{subject.name} has no **kwargs, so TRL would raise on the keywords that it adds."
            )
        if "trainer_state" in subject.parameters or "trainer_state" in subject.words:
            self.notes.append(f"{subject.name} sees the trainer's state as it is at step 0.")

    @staticmethod
    def recognises(subject: NamedReward) -> bool:
        names = subject.parameters
        if "completions" in subject.keywords and set(subject.required) <= {"prompts"}:
            return True
        single = any(parameters.role_of(name) is ParameterRole.COMPLETION for name in subject.required)
        return "completions" in names or (
            not single and any(n in names for n in (*_COMPLETIONS, "completion_ids"))
        )

    def _columns(self, completion: Any, task: TaskRow) -> dict[str, Any]:
        columns = {str(name): value for name, value in task.columns.items() if name not in self.settings}
        for name in ("prompt", "completion"):
            columns.pop(name, None)
        for name in self.references:
            if not is_another_column(name, task):
                columns[name] = task.reference
        for name in self.needed:
            if name not in columns:
                is_prompt = parameters.role_of(name) is ParameterRole.PROMPT
                columns[name] = (
                    task.prompt if is_prompt else task.reference if name == self.fallback else None
                )
        given = {"completion": completion, "reference": task.reference, "prompt": task.prompt}
        for name, role in self.stated.items():
            columns[name] = given[role] if role in given else column(task, role.partition(":")[2])
        return columns

    def call(self, completion: str, task: TaskRow) -> Any:
        chat = self.is_chat(task)
        shaped = reply(completion) if chat else completion
        keywords: dict[str, Any] = {name: [value] for name, value in self._columns(shaped, task).items()}
        keywords[self.completions] = [shaped]
        keywords.update(
            prompts=[as_messages(task.prompt) if chat else as_text(task.prompt)],
            completion_ids=[self.encode(completion)],
            trainer_state=SimpleNamespace(**_TRAINER_STATE),
            log_extra=_ignore,
            log_metric=_ignore,
        )
        if not self.subject.takes_any_keyword:
            keywords = {name: value for name, value in keywords.items() if name in self.subject.parameters}
        return self.subject.thing(**{**keywords, **self.subject.options})

    def unwrap(self, result: Any) -> Any:
        return only_of_list(result)

    def check(self, task: TaskRow) -> list[str]:
        name = self.subject.name
        for role in self.stated.values():
            if role.startswith("column:") and not has_column(task, role.partition(":")[2]):
                raise unmatched(self.subject, role.partition(":")[2], task)
        notes = []
        for key in dict.fromkeys(self.references + self.needed):
            if key in self.references and is_another_column(key, task):
                notes.append(
                    f"{name} gets the column {key!r}, as in training, though the reference is another."
                )
            elif key in task.columns or parameters.role_of(key) is ParameterRole.PROMPT:
                continue
            elif key not in self.references and key != self.fallback:
                raise unmatched(self.subject, key, task)
            elif key in self.subject.parameters:
                notes.append(f"{name} gets the reference as {key}.")
        return notes


CALLS = (TrlCall,)
