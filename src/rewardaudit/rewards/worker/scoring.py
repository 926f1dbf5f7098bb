"""The pool's handler for rewards.

An item is `(completion, row)`. The row is the reference alone where that is all the reward needs, and
otherwise a whole task. Unless it is text it comes pickled, so that each call has a copy of its own to
change. A result is a float, None for "does not apply", or `(value, parts)`.
"""

from __future__ import annotations

import hashlib
import sys
from contextlib import suppress
from pickle import loads
from typing import Any

from . import sources
from .binding import bind_all
from .conventions.base import Binding, Subject, Task, is_messages
from .errors import NoScore, SetupError, describe
from .results import score_and_parts
from .waiting import wait


def start(request: dict[str, Any], **loaded: Any) -> Scoring:
    return Scoring(bind_all(list(zip(request["names"], loaded.values())), request), request)


class Scoring:
    def __init__(self, bindings: list[Binding], request: dict[str, Any]) -> None:
        self.bindings = bindings
        self.names = _distinct([binding.subject.name for binding in bindings])
        self.weights = _weights(self.names, request["weights"])
        self.reference_only = all(binding.direct for binding in bindings)
        self.is_random = any("random" in binding.subject.words for binding in bindings) or any(
            getattr(function.__globals__.get(name), "__module__", None) == "random"
            for binding in bindings
            for function in binding.subject.functions
            for name in function.__code__.co_names
        )
        self.serial = 0
        alone = len(bindings) == 1 and self.weights == [1.0]
        self.direct = bindings[0].direct if alone and not self.is_random else None
        self.about = self._about(request)

    def configure(self, context: tuple[list[bool | None], int], position: int) -> None:
        shapes, calls_before = context
        self.serial = calls_before + position
        for binding, shape in zip(self.bindings, shapes):
            binding.chat = shape

    def __call__(self, item: tuple[str, Any]) -> Any:
        completion, row = item
        if type(row) is bytes:
            row = loads(row)
        if self.direct:
            result = self.direct(completion, row)
            kind = type(result)
            # A finite float is the only one that subtracts from itself to 0.
            if kind is float and result - result == 0:
                return result
            if kind is bool:
                return 1.0 if result else 0.0
            value, parts = score_and_parts(wait(result))
        else:
            if self.is_random:
                self._seed()
            value, parts = self._total(completion, row)
        return value if parts is None else (value, parts)

    def _seed(self) -> None:
        """By the call's place in the run: a random reward stays random, but not by which worker it ran in."""
        self.serial += 1
        for name in ("random", "numpy.random"):
            if name in sys.modules:
                sys.modules[name].seed(self.serial)

    def _one(self, binding: Binding, completion: str, row: Any) -> tuple[float | None, Any]:
        if self.reference_only and binding.direct:
            return score_and_parts(wait(binding.direct(completion, row)))
        return score_and_parts(binding.unwrap(wait(binding.call(completion, Task(*row)))))

    def _total(self, completion: str, row: Any) -> tuple[float | None, Any]:
        """The weighted sum. As in TRL, a function that does not apply adds nothing, unless none does."""
        if len(self.bindings) == 1:
            value, parts = self._one(self.bindings[0], completion, row)
            return value and value * self.weights[0], parts
        values = []
        for name, binding in zip(self.names, self.bindings):
            try:
                values.append(self._one(binding, completion, row)[0])
            except NoScore as error:
                raise NoScore(f"{name} {error}") from None
        terms = [weight * value for weight, value in zip(self.weights, values) if value is not None]
        return sum(terms) if terms else None, dict(zip(self.names, values))

    def check(self, rows: list[bytes]) -> dict[str, Any]:
        """Whether the reward can be given tasks like these. No call is made."""
        notes: list[str] = []
        for binding in self.bindings:
            problems = []
            for row in rows:
                try:
                    notes += binding.check(Task(*loads(row)))
                    break
                except SetupError as error:
                    problems.append(str(error))
            else:
                return {"problem": problems[0]}
        return {"notes": notes, "shapes": [binding.chat for binding in self.bindings]}

    def settle(self, item: tuple[int, str, bytes]) -> tuple[bool | None, str]:
        """Whether one function gets chat messages, found by trial where its code and the data disagree."""
        index, completion, row = item
        binding = self.bindings[index]
        before, usual = binding.chat, binding.is_chat(Task(*loads(row)))
        if usual == ("content" in binding.subject.words):
            return before, ""
        scores = {}
        for binding.chat in (usual, not usual):
            with suppress(Exception):
                scores[binding.chat] = self._one(binding, completion, loads(row))[0] or 0.0
        binding.chat = before
        if (not usual) not in scores or (usual in scores and scores[usual] >= scores[not usual]):
            return before, ""
        given, refused = ("text", "chat messages") if usual else ("chat messages", "text")
        note = f"{binding.subject.name} gets completions as {given}, since it does not work on {refused}."
        if before is None:
            prompts = "chat messages" if is_messages(loads(row)[1]) else "text"
            note += f" These prompts are {prompts}, so the trainer would pass {refused} unless they are converted."
        return not usual, note

    def in_thread(self, item: tuple[str, Any]) -> list[tuple[str, str, str, str]]:
        """For each function that a framework would run in a thread: its name, and its result here and there."""
        from concurrent.futures import ThreadPoolExecutor

        completion, row = item

        def outcome(binding: Binding) -> str:
            self.serial = 0
            self._seed()
            try:
                return f"gives {self._one(binding, completion, loads(row) if type(row) is bytes else row)[0]}"
            except Exception as error:
                return f"raises {describe(error)}"

        differences = []
        with ThreadPoolExecutor(1) as threads:
            for index, binding in enumerate(self.bindings):
                if binding.thread_of:
                    here, there = outcome(binding), threads.submit(outcome, binding).result()
                    # A reward that gives two scores for one input is another finding.
                    if here != there and here.startswith("gives") and outcome(binding) == here:
                        differences.append((binding.thread_of, self.names[index], here, there))
        return differences

    def _about(self, request: dict[str, Any]) -> dict[str, Any]:
        functions = [function for binding in self.bindings for function in binding.subject.functions]
        text = sources.source_text(request["files"], functions)
        if not text:
            constants = [(f.__code__.co_code, sorted(sources.mentions([f]))) for f in functions]
        digest = hashlib.sha256((text or repr(constants)).encode(errors="replace"))
        weights = dict(zip(self.names, self.weights)) if len(self.names) > 1 else self.bindings[0].weights
        columns = [binding.columns for binding in self.bindings]
        return {
            "functions": [
                {
                    "name": name,
                    "convention": binding.convention,
                    "summary": binding.summary,
                    "on_failure": binding.on_failure,
                    "notes": binding.notes,
                    "has_shapes": binding.has_shapes,
                    "thread_of": binding.thread_of,
                }
                for name, binding in zip(self.names, self.bindings)
            ],
            "weights": weights,
            "reference_only": self.reference_only,
            "columns": None if None in columns else {name for names in columns for name in names or ()},
            "source_text": text,
            "sha256": digest.hexdigest(),
            "version": _version(self.bindings[0].subject, request["modules"]),
        }


def _distinct(names: list[str]) -> list[str]:
    return [
        name if names.count(name) == 1 else f"{name}_{names[:i].count(name) + 1}"
        for i, name in enumerate(names)
    ]


def _weights(names: list[str], given: Any) -> list[float]:
    if isinstance(given, dict):
        for name in given.keys() - set(names):
            raise SetupError(f"--weight names {name!r}, and the reward's functions are {', '.join(names)}.")
        return [given.get(name, 1.0) for name in names]
    if given and len(given) != len(names):
        raise SetupError(
            f"The number of weights ({len(given)}) differs from that of functions ({', '.join(names)}). "
            "Give one for each, or name them: --weight NAME=0.5."
        )
    return given or [1.0] * len(names)


def _version(subject: Subject, modules: list[str]) -> str | None:
    """What the reward or its file says of itself, or else the version of its installed package."""
    home = subject.functions[0].__globals__ if subject.functions else {}
    own = [getattr(subject.thing, name, None) for name in ("__version__", "version")]
    for stated in [*own, *(home.get(name) for name in ("__version__", "VERSION", "version") if not modules)]:
        if isinstance(stated, (str, int, float)):
            return str(stated)
    for module in modules:
        from importlib.metadata import version

        with suppress(Exception):
            return version(module.partition(".")[0])
    return str(home["__version__"]) if "__version__" in home else None
