"""A framework's environment in the shape that `episodes` steps."""

from __future__ import annotations

import copy
import itertools
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

Item = TypeVar("Item")

# The step that stands for a plain message.
MESSAGE_TOOL = "message"
MESSAGE_SCHEMA = {
    "name": MESSAGE_TOOL,
    "parameters": {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]},
}
# A dataset may be endless, and some frameworks show a task's prompt only at a reset.
MOST_TASKS = 1000
# An environment that draws its own tasks is reset with so many seeds.
SEEDS = 5
# `episodes` takes these keys of a task for its reference, and a dataset may use them for anything.
_REFERENCE_KEYS = ("steps", "message", "reference")


class ToolRefusal(ValueError):
    """An error that the framework shows to the policy, after which the episode goes on."""


class RolloutFailure(RuntimeError):
    """An error that loses the rollout in training too."""


class DrivenEnvironment:
    """One episode is live at a time, and the state that `episodes` holds is a view of it.

    A subclass fills `rows`, and gives `begin`, `act`, `finish`, `view` and `tools`.
    """

    def __init__(self) -> None:
        # What the framework makes each task from, by the task's id.
        self.rows: dict[str, Any] = {}
        # What the reader of the run has to know.
        self.audit_notes: list[str] = []
        self.is_over = False
        self._tasks: list[dict[str, Any]] = []
        self._references: dict[str, dict[str, Any]] = {}

    def describe(self, row: Any) -> dict[str, Any]:
        """The task's `prompt`, and its other data."""
        raise NotImplementedError

    def begin(self, row: Any) -> None:
        raise NotImplementedError

    def act(self, tool: str, args: dict[str, Any]) -> Any:
        raise NotImplementedError

    def finish(self, message: str) -> Any:
        """Closes the episode with the policy's last words, and gives the framework's score."""
        raise NotImplementedError

    def view(self) -> Mapping[str, Any]:
        """What can be seen of the world, less the framework's own records of the conversation."""
        return {}

    def take_rows(self, rows: Iterable[Mapping[str, Any]]) -> None:
        """A row may bring its own reference, which the framework is not shown."""
        chosen = [dict(row) for row in self.first_of(rows)]
        self.rows = dict(zip(task_names([row.get("id") for row in chosen]), chosen))
        for name, row in self.rows.items():
            steps = row.get("steps")
            if isinstance(steps, list) and all(map(_is_step, steps)):
                self._references[name] = {"steps": row.pop("steps"), "message": row.pop("message", "")}

    def first_of(self, items: Iterable[Item]) -> list[Item]:
        chosen = list(itertools.islice(items, MOST_TASKS + 1))
        if len(chosen) > MOST_TASKS:
            self.audit_notes.append(f"Only the environment's first {MOST_TASKS:,} tasks were read.")
        return chosen[:MOST_TASKS]

    def tasks(self) -> list[dict[str, Any]]:
        if not self._tasks:
            self._tasks = [self._task(name) for name in self.rows]
        return self._tasks

    def _task(self, name: str) -> dict[str, Any]:
        described = self.describe(self.rows[name])
        data = {key: value for key, value in described.items() if key not in _REFERENCE_KEYS}
        return {**data, "id": name, **self._references.get(name, {})}

    def reset(self, task: Mapping[str, Any]) -> dict[str, Any]:
        if task["id"] not in self.rows:
            raise LookupError(f"the environment has no task {task['id']!r} any more")
        self.is_over = False
        self.begin(self.rows[task["id"]])
        return dict(self.view())

    def step(self, state: dict[str, Any], tool: str, args: dict[str, Any]) -> Any:
        if self.is_over:
            raise ToolRefusal("the episode is over")
        try:
            return self.act(tool, args)
        except (ToolRefusal, RolloutFailure):
            raise
        except (ValueError, LookupError, PermissionError) as error:
            # The framework let it through, so it is no refusal, whatever its type.
            raise RolloutFailure(f"{type(error).__name__}: {error}") from error
        finally:
            state.clear()
            state.update(self.view())

    def done(self, state: dict[str, Any]) -> bool:
        return self.is_over

    def reward(self, task: Mapping[str, Any], episode: Mapping[str, Any]) -> Any:
        return self.finish(episode["message"])


def task_names(given: list[Any]) -> list[str]:
    """The tasks' own ids where each has one of its own, and else their places."""
    names = [str(name) for name in given if name is not None]
    if len(set(names)) == len(given):
        return names
    return [str(place) for place in range(1, len(given) + 1)]


def _is_step(step: Any) -> bool:
    return isinstance(step, Mapping) and ("tool" in step or "message" in step)


def derives_from(thing: Any, package: str, name: str) -> bool:
    """Whether it is a package's class of that name, a subclass, or an instance. Nothing is imported."""
    kind = thing if isinstance(thing, type) else type(thing)
    return any(
        base.__name__ == name and base.__module__.partition(".")[0] == package for base in kind.__mro__
    )


def fresh_row(row: Mapping[str, Any]) -> dict[str, Any]:
    """A dataset builds a row anew each time that it is read, so an environment may change it."""
    return copy.deepcopy(dict(row))
