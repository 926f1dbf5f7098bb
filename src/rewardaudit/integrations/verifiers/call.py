"""The verifiers API up to 0.3: a `Rubric`, an environment that has one, or one of a rubric's functions."""

from __future__ import annotations

import inspect
import json
import sys
from contextlib import suppress
from functools import wraps
from importlib import import_module
from types import ModuleType
from typing import Any

from ...workers.runtime.errors import NoScore, SetupError
from ..calling.base import BoundReward, NamedReward, TaskRow, as_messages, as_text, reply
from ..calling.columns import unmatched
from ..calling.results import RewardResult, number, numbers, only_of_list
from .call_v1 import VerifiersTaskCall

_SINGLE = {"prompt", "completion", "answer", "info", "state", "task", "parser"}
_GROUP = {"prompts", "completions", "answers", "infos", "states", "tasks"}
_ON_FAILURE = "verifiers logs an error in a reward function and scores it 0, and has no time limit"


def _part(name: str, module: str) -> Any:
    """One of the loaded package's helpers, wherever this release keeps it. None in a release without it."""
    for home in (f"verifiers.legacy.{module}", f"verifiers.{module}"):
        if hasattr(sys.modules.get(home), name):
            return getattr(sys.modules[home], name)
    return None


def _state(completion: str, task: TaskRow, chat: bool) -> Any:
    """A finished single-turn rollout."""
    normalise = _part("normalize_messages", "utils.message_utils") or list
    prompt = normalise(as_messages(task.prompt)) if chat else as_text(task.prompt)
    said = normalise(reply(completion)) if chat else completion
    info = task.columns.get("info") or {}
    if isinstance(info, str):
        with suppress(ValueError):
            info = json.loads(info)
    row = {"example_id": 0, **task.columns, "prompt": prompt, "answer": task.reference, "info": info}
    row.pop("completion", None)
    step: dict[str, Any] = {
        "prompt": prompt,
        "completion": said,
        "reward": None,
        "advantage": None,
        "tokens": None,
        "extras": {},
    }
    timing = _part("RolloutTiming", "types")
    kind = _part("State", "types")
    return (kind if isinstance(kind, type) else dict)(
        {
            **{key: row[key] for key in ("prompt", "answer", "info", "example_id")},
            "input": row,
            "task": row,
            "completion": said,
            "trajectory": [{**step, "is_truncated": False}],
            "is_completed": True,
            "is_truncated": False,
            "error": None,
            "reward": None,
            "metrics": None,
            # Before it was a model, it was a dict that scoring adds to.
            "timing": timing() if hasattr(timing, "model_fields") else {"start_time": 0.0, "total_ms": 0.0},
        }
    )


class RubricCall(BoundReward):
    """Scored by the rubric itself. Its functions are watched, since it would turn their errors into zeros."""

    convention = "verifiers"
    on_failure = _ON_FAILURE
    chat = True

    def __init__(self, subject: NamedReward) -> None:
        super().__init__(subject)
        self.summary = "one rollout, scored by its rubric"
        self.rubric = getattr(subject.thing, "rubric", subject.thing)
        self.errors: list[Exception] = []
        self.paying: list[Any] = []
        self.is_group = False
        for rubric in _leaves(self.rubric):
            functions = rubric.funcs if hasattr(rubric, "funcs") else rubric.reward_funcs
            weights = rubric.weights if hasattr(rubric, "weights") else rubric.reward_weights
            for index, (function, weight) in enumerate(zip(functions, weights)):
                is_group = _is_group(NamedReward("", function, subject.request))
                self.is_group = self.is_group or is_group
                if weight:
                    self.paying.append(function)
                    self.weights[getattr(function, "__name__", str(index))] = float(weight)
                    functions[index] = self._watched(function, is_group)
        if not self.paying:
            raise SetupError(f"{subject.name} has no reward function with a weight.")
        if self.is_group:
            self.notes.append("A group function sees each attempt in a group of its own.")
        if self.rubric is not subject.thing and not subject.comes_from("verifiers", "SingleTurnEnv"):
            self.notes.append("The environment has several turns. Only its rubric is run, on a single reply.")

    @staticmethod
    def recognises(subject: NamedReward) -> bool:
        return not isinstance(subject.thing, type) and subject.comes_from(
            "verifiers", "Rubric", "Environment"
        )

    @property
    def code(self) -> Any:
        return self.paying

    def _watched(self, function: Any, is_group: bool) -> Any:
        @wraps(function)
        async def watched(**arguments: Any) -> Any:
            try:
                result = function(**arguments)
                result = await result if inspect.isawaitable(result) else result
                if not is_group and result is None:
                    raise NoScore(f"{watched.__name__} returned None, not a number")
                return result if is_group else float(result)
            except Exception as error:
                self.errors.append(error)
                raise

        return watched

    async def call(self, completion: str, task: TaskRow) -> Any:
        self.errors.clear()
        state = _state(completion, task, bool(self.chat))
        if "completion" in inspect.signature(self.rubric.score_rollout).parameters:
            # Early releases take the fields one by one, and return the result.
            fields = {key: state[key] for key in ("prompt", "completion", "answer", "info")}
            result = await self.rubric.score_rollout(**fields, state=state)
            state.update(reward=result.reward, metrics=result.metrics)
        elif self.is_group:
            await self.rubric.score_group([state])
        else:
            await self.rubric.score_rollout(state)
        for error in self.errors:
            raise error
        return RewardResult(number(state["reward"]), numbers(state["metrics"] or {}))


def _leaves(rubric: Any) -> list[Any]:
    return (
        [leaf for inner in rubric.rubrics for leaf in _leaves(inner)]
        if hasattr(rubric, "rubrics")
        else [rubric]
    )


def _is_group(subject: NamedReward) -> bool:
    returns = subject.signature.return_annotation
    return bool(_GROUP & set(subject.parameters)) or list in (returns, getattr(returns, "__origin__", None))


def _globals(subject: NamedReward) -> list[Any]:
    return list(getattr(subject.thing, "__globals__", {}).values())


class RubricFunctionCall(BoundReward):
    """One function, given its arguments by name as a rubric would."""

    convention = "verifiers"
    on_failure = _ON_FAILURE
    has_shapes = True
    chat = True

    def __init__(self, subject: NamedReward) -> None:
        super().__init__(subject)
        self.is_group = _is_group(subject)
        self.summary = f"{'a group of one' if self.is_group else 'one rollout'}, with the reference as answer"
        self.parser = None
        if "parser" not in subject.options and ("parser" in subject.parameters or "parser" in subject.words):
            self.parser = self._find_parser()

    @staticmethod
    def recognises(subject: NamedReward) -> bool:
        names = set(subject.parameters)
        if names & {"states", "infos"} or ("completion" in names and names & {"parser", "state"}):
            return True
        if "completion" in names and subject.parameters["completion"].annotation in (str, "str"):
            return False
        homes = [
            v.__name__ if isinstance(v, ModuleType) else getattr(v, "__module__", "")
            for v in _globals(subject)
        ]
        imports_it = any(str(home).partition(".")[0] == "verifiers" for home in homes)
        fits = (
            bool(names & {"completion", "completions", "state"}) and set(subject.required) <= _SINGLE | _GROUP
        )
        return fits and (imports_it or "state" in names)

    def _find_parser(self) -> Any:
        parsers = [v for v in _globals(self.subject) if hasattr(type(v), "parse_answer")]
        if len(parsers) == 1:
            self.notes.append(
                f"{self.subject.name} gets the {type(parsers[0]).__name__} that its file defines."
            )
            return parsers[0]
        try:
            parser = import_module("verifiers").Parser()
        except (ImportError, AttributeError):
            if "parser" not in self.subject.required:
                return None
            raise SetupError(
                f"{self.subject.name} needs a parser. Name its Rubric as the reward, and an interpreter "
                "that has verifiers with --python."
            ) from None
        if "parser" in self.subject.parameters:
            self.notes.append(f"{self.subject.name} gets the default Parser. Name the Rubric to use its own.")
        return parser

    def _arguments(self, completion: str, task: TaskRow) -> dict[str, Any]:
        state = _state(completion, task, bool(self.chat))
        given = {**state["input"], "completion": state["completion"], "state": state, "task": state["task"]}
        if self.is_group:
            given = {name: [given[name[:-1]]] for name in _GROUP}
        return {**given, "parser": self.parser, **self.subject.options}

    def call(self, completion: str, task: TaskRow) -> Any:
        given = self._arguments(completion, task)
        if not self.subject.takes_any_keyword:
            given = {name: value for name, value in given.items() if name in self.subject.parameters}
        return self.subject.thing(**given)

    def unwrap(self, result: Any) -> Any:
        return only_of_list(result) if self.is_group else result

    def check(self, task: TaskRow) -> list[str]:
        for name in self.subject.required:
            if name not in self._arguments("", task):
                raise unmatched(self.subject, name, task)
        return []


CALLS = (RubricCall, VerifiersTaskCall, RubricFunctionCall)
