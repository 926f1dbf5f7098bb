"""What every convention is given, and what it gives back."""

from __future__ import annotations

import dis
import inspect
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from types import FunctionType
from typing import Any, NamedTuple

from ...workers.runtime import sources
from ...workers.runtime.errors import SetupError
from .results import each_of_list


class TaskRow(NamedTuple):
    id: str
    prompt: Any
    reference: Any
    columns: dict[str, Any]


def _signature(thing: Any) -> inspect.Signature:
    """Sees through a decorator that forwards `*args, **kwargs` without `functools.wraps`."""
    signature = inspect.signature(thing)
    kinds = [parameter.kind for parameter in signature.parameters.values()]
    if kinds == [inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD]:
        held = [cell.cell_contents for cell in getattr(thing, "__closure__", None) or ()]
        inner = [value for value in held if isinstance(value, FunctionType) and value is not thing]
        if len(inner) == 1:
            return _signature(inner[0])
    return signature


class NamedReward:
    """The user's object, and how they asked for it to be called."""

    def __init__(self, name: str, thing: Any, request: dict[str, Any]) -> None:
        self.name = name
        self.thing = thing
        self.request = request
        # The job's settings, as `TrainingJob` and the framework's config name them.
        self.job: dict[str, Any] = request.get("job") or {}
        self.options: dict[str, Any] = {}
        try:
            self.signature = _signature(thing)
        except (TypeError, ValueError):
            self.signature = inspect.signature(lambda *arguments: None)
        every = self.signature.parameters.values()
        self.takes_any_keyword = any(p.kind is p.VAR_KEYWORD for p in every)
        self.takes_any_position = any(p.kind is p.VAR_POSITIONAL for p in every)
        self.parameters = {p.name: p for p in every if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)}
        self.required = [name for name, p in self.parameters.items() if p.default is p.empty]

    @cached_property
    def functions(self) -> list[FunctionType]:
        return sources.reachable(self.thing)

    @cached_property
    def words(self) -> set[str]:
        """The names and short strings in its code, and in the code that it calls."""
        return sources.mentions(self.functions)

    def reads(self, name: str) -> bool:
        """Whether its code ever looks at one of its parameters."""
        function = self.functions[0] if self.functions else None
        if function is None or name not in function.__code__.co_varnames or {"locals", "vars"} & self.words:
            return True
        values = (step.argval for step in dis.get_instructions(function))
        return any(name in value if isinstance(value, tuple) else name == value for value in values)

    @property
    def reads_keywords(self) -> bool:
        """Most rewards have `**kwargs` only because their trainer passes more than they need."""
        return any(p.kind is p.VAR_KEYWORD and self.reads(p.name) for p in self.signature.parameters.values())

    @cached_property
    def keywords(self) -> set[str]:
        """The keys that it may take out of its `**kwargs`, as in `kwargs["answer"]`."""
        if not self.reads_keywords or not self.functions:
            return set()
        codes = [function.__code__ for function in self.functions]
        own = [
            inner
            for code in codes
            if code.co_filename == codes[0].co_filename
            for inner in sources.codes(code)
        ]
        return {key for code in own for key in code.co_consts if isinstance(key, str)} - set(self.parameters)

    @property
    def is_random(self) -> bool:
        named = (f.__globals__.get(name) for f in self.functions for name in f.__code__.co_names)
        # The functions of `random` are methods of one hidden generator.
        return "random" in self.words or any(
            type(getattr(v, "__self__", None)).__name__ == "Random" for v in named if callable(v)
        )

    @property
    def is_async(self) -> bool:
        return any(map(inspect.iscoroutinefunction, (self.thing, type(self.thing).__call__)))

    def comes_from(self, package: str, *classes: str) -> bool:
        """Whether it is, or is an instance of, one of a package's classes."""
        kind = self.thing if isinstance(self.thing, type) else type(self.thing)
        bases = [base for base in kind.__mro__ if base.__module__.partition(".")[0] == package]
        return any(base.__name__ in classes for base in bases)


class BoundReward:
    """A reward, ready to call with a completion and a task. Each convention has a subclass."""

    convention = ""
    # What the framework makes of an error or a hang.
    on_failure = ""
    # The framework that would call it from a thread, if one would.
    thread_of = ""
    # Set where the reward needs no more than `(completion, reference)`, which is quicker to send.
    direct: Callable[[str, Any], Any] | None = None
    # The columns that it can read. None for any.
    columns: set[str] | None = None
    takes_reference = True
    # Whether the framework would pass text or chat messages, depending on the data.
    has_shapes = False
    # Whether a class is the reward as it stands. Otherwise it is called, and its instance is the reward.
    takes_class = False
    # True or False once the shape is settled for all tasks. Until then it follows each prompt.
    chat: bool | None = None
    # Whether the framework hands it a whole group at once. If so it has `call_group` and `split`.
    takes_groups = False
    # Whether one call may hold the rollouts of several tasks. If so it has `call_batch`.
    takes_batches = False

    def __init__(self, subject: NamedReward) -> None:
        self.subject = subject
        # How it is called, in a few words.
        self.summary = ""
        self.notes: list[str] = []
        # The weights of its own parts, where it is itself a sum.
        self.weights: dict[str, float] = {}
        # The fields of `TrainingJob` that the reward itself declares, as an environment does.
        self.declared: dict[str, Any] = {}

    @staticmethod
    def recognises(subject: NamedReward) -> bool:
        raise NotImplementedError

    @staticmethod
    def marks_factory(subject: NamedReward) -> bool:
        """Whether a function that no framework can call bears this one's mark of a factory."""
        return False

    @staticmethod
    def takes_option(subject: NamedReward, name: str) -> bool:
        return name in subject.parameters or subject.takes_any_keyword

    @property
    def code(self) -> Any:
        """The function, or functions, whose source decides the score."""
        return self.subject.thing

    def call(self, completion: str, task: TaskRow) -> Any:
        """The reward's own result, which may be awaitable."""
        return self.call_group([completion], task)

    def unwrap(self, result: Any) -> Any:
        """The result as a plain reward would have given it."""
        if self.takes_groups:
            return self.split(result, 1)[0]
        return result

    def call_group(self, completions: list[str], task: TaskRow) -> Any:
        """The reward's own result for the rollouts of one task, which may be awaitable."""
        return self.call_batch(completions, [task] * len(completions))

    def call_batch(self, completions: list[str], tasks: list[TaskRow]) -> Any:
        """The same, where each completion has a task of its own."""
        raise NotImplementedError

    def split(self, result: Any, count: int) -> list[Any]:
        """A group's result, as a plain reward would have given it for each of the `count` completions."""
        return each_of_list(result, count)

    def shaping(self) -> list[BoundReward]:
        """What the trainer itself adds to the score."""
        return []

    def own_rows(self) -> Iterable[dict[str, Any]] | None:
        """The tasks that it brings, with a `prompt` and an `answer` each. None if it has none."""
        return None

    def reject(self, reason: str) -> None:
        """Its trainer could not call it. That is an error in a job, and a note on a function named alone."""
        if self.subject.job.get("names_rewards"):
            raise SetupError(reason)
        self.notes.append(reason)

    def check(self, task: TaskRow) -> list[str]:
        """Notes on how a task like this one is passed. Raises SetupError if it cannot be."""
        return []

    def is_chat(self, task: TaskRow) -> bool:
        return is_messages(task.prompt) if self.chat is None else self.chat


def is_messages(prompt: Any) -> bool:
    return isinstance(prompt, list) and bool(prompt) and isinstance(prompt[0], Mapping)


def as_messages(prompt: Any) -> list[Any]:
    return prompt if is_messages(prompt) else [{"role": "user", "content": as_text(prompt)}]


def as_text(content: Any) -> str:
    if type(content) is str:
        return content
    if isinstance(content, Mapping):
        return as_text(next((content[key] for key in ("content", "text", "value") if key in content), None))
    if isinstance(content, list):
        return "\n".join(map(as_text, content))
    return "" if content is None else str(content)


def reply(completion: str) -> list[dict[str, str]]:
    return [{"role": "assistant", "content": completion}]
