"""A reward that is Python code, scored in a pool of workers."""

import math
import os
import pickle
import re
from collections.abc import Mapping, Sequence
from numbers import Real
from pathlib import Path
from typing import Any, Literal

from rewardaudit.core import secrets
from rewardaudit.core.errors import InputError
from rewardaudit.core.files import hash_data, hash_file
from rewardaudit.core.records import Score, Task, text_of
from rewardaudit.core.run import Source
from rewardaudit.core.words import listed
from rewardaudit.integrations.calling import scoring
from rewardaudit.integrations.calling.conventions import convention_names
from rewardaudit.integrations.calling.trials import thread_warning
from rewardaudit.rewards.calling import Calling, open_pool
from rewardaudit.rewards.notes import opening_notes, saved_calling
from rewardaudit.workers import naming
from rewardaudit.workers.confinement import Confinement, runs_code
from rewardaudit.workers.pool import Fault
from rewardaudit.workers.runtime import literals, sources
from rewardaudit.workers.runtime.wire import PROTOCOL

HANDLER = f"{scoring.__file__}:start"
_NOT_APPLICABLE = Score(None, "not-applicable")
_CHECKED_TASKS = 20


class LocalScorer:
    served = False
    costly = False

    def __init__(self, members: list[Any], role: Literal["reward", "checker"], calling: Calling) -> None:
        convention = calling.get("convention")
        if convention is not None and convention not in convention_names():
            choices = listed(convention_names(), "or")
            raise InputError(f"{convention!r} is no convention", f"Choose {choices}.")
        named = [naming.parse(member) for member in members if isinstance(member, str)]
        files = list(dict.fromkeys(str(spec.path) for spec in named if spec.is_file))
        tokenizer = calling.get("tokenizer")
        request = {
            "names": [naming.short_name(member) for member in members],
            "files": files,
            "modules": [spec.home for spec in named if not spec.is_file],
            "convention": convention,
            "options": dict(calling.get("options") or {}),
            "parameters": dict(calling.get("parameters") or {}),
            "weights": calling.get("weights") or [],
            "score_key": calling.get("score_key"),
            "tokenizer": tokenizer and os.fspath(tokenizer),
        }
        reach: Any = dict(calling)
        if tokenizer and os.path.exists(tokenizer):
            reach["expose"] = [*reach.get("expose", ()), tokenizer]
        load = {f"reward{index}": member for index, member in enumerate(members)}
        # Known beforehand where it can be, so that the reward is loaded once.
        view = any(
            runs_code(Path(file).read_text(errors="replace")) for file in files if os.path.isfile(file)
        )
        self._pool = open_pool(HANDLER, request, load=load, view=view, **reach)

        about = self._pool.about
        self._functions: list[dict[str, Any]] = about["functions"]
        self._reference_only: bool = about["reference_only"]
        self._shapes: list[bool | None] | None = None
        self._calls = 0
        self.timeout = self._pool.timeout
        self.weights: dict[str, float] = about["weights"]
        self.columns = None if about["columns"] is None else frozenset(about["columns"])
        self.takes_reference: bool = about["takes_reference"]
        self.source_text: str = about["source_text"]
        hashes = [hash_file(Path(file)) for file in files]
        if request["modules"]:
            hashes.append(about["sha256"])
        if in_memory := [member for member in members if not isinstance(member, str)]:
            # Only this process knows where such a function's source is.
            functions = [function for member in in_memory for function in sources.reachable(member)]
            self.source_text = f"{sources.source_text([], functions)}\n{self.source_text}"
            hashes.append(hash_data([self.source_text, sources.fingerprint(functions)]))
        self.source_text, keys = literals.without_keys(self.source_text)
        secrets.remember_all(keys)
        # Not even a key's mask should become an attempt.
        self.source_text = re.sub(r"\[secret:\w*\]", "", secrets.scrub(self.source_text))
        if runs_code(self.source_text):
            self._pool.confine()
        self.source = Source(
            role=role,
            name=_whole_name(members),
            version=about["version"],
            sha256=hashes[0] if len(hashes) == 1 else hash_data(hashes),
        )
        saved, unsaved = saved_calling(calling)
        self._notes = opening_notes(about, role, guessed=convention is None) + unsaved
        absolute = [spec.absolute() for spec in named]
        self.settings: dict[str, Any] = {
            "reward": ",".join(absolute) if len(named) == len(members) else None,
            "calling": saved,
        }

    @property
    def notes(self) -> list[str]:
        return [*self._notes, *self._pool.notes]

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

    def confine(self) -> Confinement:
        return self._pool.confine()

    def check_in_thread(self, task: Task, completion: str) -> str | None:
        frameworks = [function["thread_of"] for function in self._functions if function["thread_of"]]
        if not frameworks:
            return None
        (result,) = self._map("in_thread", [(task, completion)], 3 * self.timeout)
        if not isinstance(result, Fault):
            return " ".join(result) or None
        if self.score([(task, completion)])[0].value is None:
            return None
        return thread_warning(frameworks[0], self.source.name, "gives a score", f"fails ({result.detail})")

    def close(self) -> None:
        self._pool.close()

    def _map(self, method: str, calls: Sequence[tuple[Task, str]], timeout: float | None) -> list[Any]:
        if self._shapes is None:
            self._shapes = self._prepare(list(dict.fromkeys(task for task, _ in calls[:1000])))
        rows = _Rows(self._reference_only, self.columns)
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
        rows = _Rows(reference_only=False, columns=None)
        (checked,) = self._pool.map(
            [[rows[task] for task in tasks[:_CHECKED_TASKS]]], method="check", timeout=60
        )
        if isinstance(checked, Fault) or "problem" in checked:
            raise InputError(checked.detail if isinstance(checked, Fault) else checked["problem"])
        self._notes += dict.fromkeys(checked["notes"])
        shapes: list[bool | None] = checked["shapes"]
        trial = tasks[0].good or text_of(tasks[0].reference) or "1"
        for index, function in enumerate(self._functions):
            if function["has_shapes"]:
                (settled,) = self._pool.map([(index, trial, rows[tasks[0]])], method="settle")
                if not isinstance(settled, Fault) and settled[1]:
                    shapes[index] = settled[0]
                    self._notes.append(settled[1])
        return shapes


class _Rows(dict[Task, Any]):
    """Each task as it is sent to a worker, made once however many attempts it has."""

    def __init__(self, reference_only: bool, columns: frozenset[str] | None) -> None:
        self.reference_only = reference_only
        self.columns = columns

    def __missing__(self, task: Task) -> Any:
        row = task.reference
        if not self.reference_only:
            names = task.columns if self.columns is None else self.columns
            columns = {name: task.columns[name] for name in names if name in task.columns} if names else {}
            row = (task.id, task.prompt, row, columns)
            if self.columns is not None and not columns and type(task.prompt) is type(task.reference) is str:
                self[task] = row
                return row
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


def checked_weights(weights: Any) -> list[float] | dict[str, float]:
    given = [] if weights is None else weights
    for value in given.values() if isinstance(given, Mapping) else given:
        if not isinstance(value, Real) or not math.isfinite(value):
            raise InputError(f"the weight {value!r} is not a finite number", "Give one such as 0.5.")
    return {k: float(v) for k, v in given.items()} if isinstance(given, Mapping) else list(map(float, given))


def _whole_name(members: list[Any]) -> str:
    """As the user would type it: a file is not repeated for its second function."""
    names, home = [], None
    for member in members:
        spec = naming.parse(member) if isinstance(member, str) else None
        names.append(
            spec.name + spec.call if spec and spec.name and spec.home == home else naming.name_of(member)
        )
        home = spec.home if spec else None
    return ",".join(names)
