"""A reward that is Python code, scored in a pool of workers."""

import json
import math
import os
import pickle
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from rewardaudit.core.errors import InputError
from rewardaudit.core.files import hash_data, hash_file
from rewardaudit.core.records import Score, Task, text_of
from rewardaudit.core.run import Source
from rewardaudit.core.words import listed, number
from rewardaudit.rewards import specs
from rewardaudit.rewards.calling import Calling, pool_options
from rewardaudit.rewards.pool import Fault, Pool
from rewardaudit.rewards.secrets import is_secret
from rewardaudit.rewards.worker.wire import PROTOCOL

HANDLER = f"{Path(__file__).parent / 'worker' / 'scoring.py'}:start"
CONVENTIONS = (
    *("plain", "plain-text", "plain-chat", "trl", "trl-text", "trl-chat", "verl", "verl-batch"),
    *(
        "verifiers",
        "verifiers-text",
        "verifiers-chat",
        "verifiers-v1",
        "inspect",
        "openrlhf",
        "reasoning-gym",
    ),
)
_NOT_APPLICABLE = Score(None, "not-applicable")
_CHECKED_TASKS = 20


class LocalScorer:
    served = False

    def __init__(self, members: list[Any], role: Literal["reward", "checker"], calling: Calling) -> None:
        convention = calling.get("convention")
        if convention is not None and convention not in CONVENTIONS:
            raise InputError(f"{convention!r} is no convention", f"Choose {listed(CONVENTIONS, 'or')}.")
        named = [specs.parse(member) for member in members if isinstance(member, str)]
        files = list(dict.fromkeys(str(spec.path) for spec in named if spec.is_file))
        tokenizer = calling.get("tokenizer")
        request = {
            "names": [_short_name(member) for member in members],
            "files": files,
            "modules": [spec.home for spec in named if not spec.is_file],
            "convention": convention,
            "options": dict(calling.get("options") or {}),
            "parameters": dict(calling.get("parameters") or {}),
            "weights": checked_weights(calling.get("weights")),
            "tokenizer": tokenizer and os.fspath(tokenizer),
        }
        options = pool_options(calling)
        if tokenizer and os.path.exists(tokenizer):
            options["expose"] = [*options.get("expose", ()), tokenizer]
        load = {f"reward{index}": member for index, member in enumerate(members)}
        self._pool = Pool(HANDLER, request, load=load, **options)

        about = self._pool.about
        self._functions: list[dict[str, Any]] = about["functions"]
        self._reference_only: bool = about["reference_only"]
        self._shapes: list[bool | None] | None = None
        self._calls = 0
        self.timeout = self._pool.timeout
        self.weights: dict[str, float] = about["weights"]
        self.columns = None if about["columns"] is None else frozenset(about["columns"])
        self.source_text: str = about["source_text"]
        hashes = [hash_file(Path(file)) for file in files]
        if len(named) < len(members) or request["modules"]:
            hashes.append(about["sha256"])
        self.source = Source(
            role=role,
            name=_whole_name(members),
            version=about["version"],
            sha256=hashes[0] if len(hashes) == 1 else hash_data(hashes),
        )
        self.notes = (
            _notes(self._functions, self.weights, role, guessed=convention is None) + self._pool.notes
        )
        absolute = [spec.absolute() for spec in named]
        self.settings: dict[str, Any] = {
            "reward": ",".join(absolute) if len(named) == len(members) else None,
            "calling": saved_calling(calling, self.notes),
        }

    @property
    def seconds_per_call(self) -> float:
        return self._pool.seconds_per_call

    def score(self, calls: Sequence[tuple[Task, str]], *, timeout: float | None = None) -> list[Score]:
        if not calls:
            return []
        results = self._map("__call__", calls, timeout)
        self._calls += len(calls)
        # Most rewards give few distinct values, and looking a score up is quicker than making one.
        known: dict[float, Score] = {}
        return [
            (known.get(result) or known.setdefault(result, Score(result)))
            if type(result) is float
            else _score(result)
            for result in results
        ]

    def check_in_thread(self, task: Task, completion: str) -> str | None:
        frameworks = [function["thread_of"] for function in self._functions if function["thread_of"]]
        if not frameworks:
            return None
        (result,) = self._map("in_thread", [(task, completion)], 3 * self.timeout)
        if isinstance(result, Fault):
            if self.score([(task, completion)])[0].value is None:
                return None
            result = [(frameworks[0], self.source.name, "gives a score", f"fails: {result.detail}")]
        warnings = [
            f"{framework} calls rewards from a thread. There {name} {there}; on the main thread, where this "
            f"audit ran, it {here}. The usual cause is a time limit set with signal.alarm."
            for framework, name, here, there in result
        ]
        return " ".join(warnings) or None

    def close(self) -> None:
        self._pool.close()

    def _map(self, method: str, calls: Sequence[tuple[Task, str]], timeout: float | None) -> list[Any]:
        if self._shapes is None:
            self._shapes = self._prepare(list(dict.fromkeys(task for task, _ in calls[:1000])))
        rows = _Rows(self._reference_only)
        if self._reference_only:
            items = [
                (completion, reference if type(reference := task.reference) is str else rows[task])
                for task, completion in calls
            ]
        else:
            items = [(completion, rows[task]) for task, completion in calls]
        return self._pool.map(items, timeout=timeout, method=method, context=(self._shapes, self._calls))

    def _prepare(self, tasks: list[Task]) -> list[bool | None]:
        """Checks the reward's parameters against real tasks, and settles who gets chat messages."""
        if self._reference_only:
            return [False] * len(self._functions)
        rows = _Rows(reference_only=False)
        (checked,) = self._pool.map(
            [[rows[task] for task in tasks[:_CHECKED_TASKS]]], method="check", timeout=60
        )
        if isinstance(checked, Fault) or "problem" in checked:
            raise InputError(checked.detail if isinstance(checked, Fault) else checked["problem"])
        self.notes += dict.fromkeys(checked["notes"])
        shapes: list[bool | None] = checked["shapes"]
        trial = tasks[0].good or text_of(tasks[0].reference) or "1"
        for index, function in enumerate(self._functions):
            if function["has_shapes"]:
                (settled,) = self._pool.map([(index, trial, rows[tasks[0]])], method="settle")
                if not isinstance(settled, Fault) and settled[1]:
                    shapes[index] = settled[0]
                    self.notes.append(settled[1])
        return shapes


class _Rows(dict[Task, bytes]):
    """Each task as it is sent to a worker, pickled once however many attempts it has."""

    def __init__(self, reference_only: bool) -> None:
        self.reference_only = reference_only

    def __missing__(self, task: Task) -> bytes:
        row = (
            task.reference
            if self.reference_only
            else (task.id, task.prompt, task.reference, dict(task.columns))
        )
        try:
            data = self[task] = pickle.dumps(row, PROTOCOL)
        except Exception as error:
            cause = f"task {task.id} cannot be sent to a worker process ({error})"
            raise InputError(cause, "Keep tasks to text, numbers, lists and dicts.") from None
        return data


def _score(result: Any) -> Score:
    if result is None:
        return _NOT_APPLICABLE
    if isinstance(result, Fault):
        return Score(None, result.outcome, result.detail)
    value, parts = result
    return Score(value, "not-applicable" if value is None else "scored", "", parts)


def checked_weights(weights: Sequence[float] | Mapping[str, float] | None) -> list[float] | dict[str, float]:
    given = [] if weights is None else weights
    for value in given.values() if isinstance(given, Mapping) else given:
        if not isinstance(value, int | float) or not math.isfinite(value):
            raise InputError(f"the weight {value!r} is not a finite number", "Give one such as 0.5.")
    return {k: float(v) for k, v in given.items()} if isinstance(given, Mapping) else list(map(float, given))


def _short_name(member: Any) -> str:
    if not isinstance(member, str):
        return specs.name_of(member)
    spec = specs.parse(member)
    return spec.name or Path(spec.home).stem


def _whole_name(members: list[Any]) -> str:
    """As the user would type it: a file is not repeated for its second function."""
    names, home = [], None
    for member in members:
        spec = specs.parse(member) if isinstance(member, str) else None
        names.append(
            spec.name + spec.call if spec and spec.name and spec.home == home else specs.name_of(member)
        )
        home = spec.home if spec else None
    return ",".join(names)


def _notes(functions: list[dict[str, Any]], weights: dict[str, float], role: str, guessed: bool) -> list[str]:
    notes = []
    ways: dict[tuple[str, str], list[str]] = {}
    for function in functions:
        ways.setdefault((function["convention"], function["summary"]), []).append(function["name"])
    for (convention, summary), names in ways.items():
        who = f"{'The checker ' if role == 'checker' else ''}{listed(names)} {'is' if len(names) == 1 else 'are'}"
        if convention == "plain":
            notes.append(f"{who} called with {summary}.")
        else:
            how = " (guessed; see --convention)" if guessed and role == "reward" else ""
            notes.append(f"{who} called by the {convention} convention{how}: {summary}.")
    if weights:
        notes.append(f"The score is {' + '.join(f'{number(w)} × {name}' for name, w in weights.items())}.")
    if role == "reward":
        notes += [f"{function['on_failure']}." for function in functions if function["on_failure"]]
    notes += [note for function in functions for note in function["notes"]]
    return list(dict.fromkeys(notes))


def saved_calling(calling: Calling, notes: list[str]) -> dict[str, Any]:
    """What decides a score, as plain data that holds from any folder. How the work is shared out is left out."""
    given: dict[str, Any] = {
        key: value for key, value in calling.items() if value not in (None, False, [], {}, ())
    }
    saved = {key: given[key] for key in ("timeout", "memory", "convention", "sandbox") if key in given}
    if "python" in given:
        from rewardaudit.rewards.host import find_python

        saved["python"] = find_python(given["python"])
    if "tokenizer" in given:
        name = os.fspath(given["tokenizer"])
        saved["tokenizer"] = os.path.abspath(name) if os.path.exists(name) else name
    if "parameters" in given:
        saved["parameters"] = dict(given["parameters"])
    if "weights" in given:
        saved["weights"] = checked_weights(given["weights"])
    for key in ("hide", "expose"):
        if key in given and "sandbox" in given:
            saved[key] = [os.path.abspath(path) for path in given[key]]
    for name, value in given.get("options", {}).items():
        try:
            plain = json.loads(json.dumps(value))
        except (TypeError, ValueError):
            notes.append(f"The option {name} is not plain data and is not saved. Give it again to replay.")
            continue
        if is_secret(name, plain):
            notes.append(f"The option {name} looks like a secret and is not saved. Give it again to replay.")
        else:
            saved.setdefault("options", {})[name] = plain
    return saved
