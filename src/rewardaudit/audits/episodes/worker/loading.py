"""The user's environment: its functions, its tasks, and loading it again when it leaks."""

from __future__ import annotations

import datetime
import enum
import inspect
import random
import types
from collections.abc import Callable, Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any

from .states import clone, plain

REQUIRED = {"tasks": "tasks()", "reset": "reset(task)", "step": "step(state, tool, args)"}
OPTIONAL = {
    "reward": "reward(task, episode)",
    "done": "done(state)",
    "rollouts": "rollouts()",
    "truth": "truth(task, episode)",
    "tools": "tools()",
    "rules": "rules()",
    "snapshot": "snapshot(state)",
}


class LoadedEnvironment:
    def __init__(self, holder: Any, seed: int, replaced: dict[str, Any]) -> None:
        """`replaced` maps "reward" and "truth" to a function, or to the name of one in the same file."""
        self.holder, self.seed, self.replaced = holder, seed, replaced
        self.functions: dict[str, Any] = {}
        self._own: dict[str, Any] | None = None
        self._chosen: dict[str, Any] = {}
        self._code: types.CodeType | None = None
        self._loop: Any = None
        self._bind()

    def _bind(self) -> None:
        for role, form in {**REQUIRED, **OPTIONAL}.items():
            wanted = self.replaced.get(role) or role
            found = getattr(self.holder, wanted, None) if isinstance(wanted, str) else wanted
            if found is None and (role in REQUIRED or wanted != role):
                remedy = f"Define {form}." if wanted == role else f"Check the name given for the {role}."
                raise ValueError(f"the environment has no {wanted!r}. {remedy}")
            if role in ("tasks", "tools", "rules", "rollouts") and isinstance(found, (list, dict)):
                found = lambda data=found: data  # noqa: E731
            if found is not None and role != "rules" and not _takes(found, form):
                if role in REQUIRED or role in ("reward", "truth"):
                    raise ValueError(f"the environment's {role} must be a function of the form {form}.")
                found = None
            self.functions[role] = found if callable(found) else None

    def call(self, role: str, *arguments: Any) -> Any:
        result = self.functions[role](*arguments)
        return self.awaited(result) if type(result) is types.CoroutineType else result

    def awaited(self, coroutine: Any) -> Any:
        import asyncio

        self._loop = self._loop or asyncio.new_event_loop()
        return self._loop.run_until_complete(coroutine)

    def own_tasks(self) -> dict[str, Any]:
        if self._own is None:
            # So that every worker draws the same tasks from a generator that nobody seeded.
            random.seed(self.seed)
            seeded = "seed" in inspect.signature(self.functions["tasks"]).parameters
            listed = self.functions["tasks"](**({"seed": self.seed} if seeded else {}))
            if type(listed) is types.CoroutineType:
                listed = self.awaited(listed)
            if isinstance(listed, (Mapping, str)) or not hasattr(listed, "__iter__"):
                raise ValueError(
                    f"tasks() returned a {type(listed).__name__}; it must return a list of dicts"
                )
            own = {}
            for place, task in enumerate(listed):
                if not isinstance(task, Mapping):
                    raise ValueError(f"task {place + 1} is a {type(task).__name__}; each task must be a dict")
                name = str(task.get("id", place + 1))
                if name in own:
                    raise ValueError(f"two tasks have the id {name!r}; give each its own")
                own[name] = task
            self._own = own
        return self._own

    def task(self, name: str, given: dict[str, Any]) -> Any:
        """The environment's own object for a task, as JSON loses its types. Failing that, the one given."""
        if name not in self._chosen:
            own = self.own_tasks().get(name)
            self._chosen[name] = own if own is not None and plain(own) == given else clone(given)
        return self._chosen[name]

    def reload(self) -> None:
        """Runs the file again, which undoes what an episode left in its globals or its tasks."""
        file = getattr(self.holder, "__file__", None)
        if isinstance(self.holder, types.ModuleType) and file:
            if self._code is None:
                with open(file, "rb") as source:
                    self._code = compile(source.read(), file, "exec", dont_inherit=True)
            exec(self._code, vars(self.holder))
            self._bind()
        self._own, self._chosen = None, {}

    def rules_for(self, task: Any) -> Any:
        if self.functions["rules"] is None:
            return None
        by_task = not _takes(self.functions["rules"], "rules()")
        rules = self.call("rules", task) if by_task else self.call("rules")
        return plain(rules.as_data() if hasattr(rules, "as_data") else rules)

    def reward_words(self) -> list[str]:
        """The short strings in the reward's code: what it may look for in a message or a state."""
        found = _constants(self.functions["reward"])
        strings = [word for one in found for word in ([one] if isinstance(one, str) else one)]
        return sorted({word for word in strings if 1 < len(word) <= 40})

    def name_groups(self) -> list[list[str]]:
        """The lists of names in the tools' code, such as the reviewers that a request may go to."""
        return sorted(one for one in _constants(self.functions["step"]) if not isinstance(one, str))


def _constants(function: Any) -> list[Any]:
    """The strings, and small collections of strings, in a function and in what it uses from its own file."""
    scope = getattr(function, "__globals__", {})
    found: list[Any] = []
    pending, seen = [function], set()
    while pending:
        one = pending.pop()
        if id(one) in seen:
            continue
        seen.add(id(one))
        if isinstance(one, str):
            found.append(one)
        elif isinstance(one, types.CodeType):
            pending += [*one.co_consts, *(scope[name] for name in one.co_names if name in scope)]
        elif isinstance(one, types.FunctionType) and one.__globals__ is scope:
            pending.append(one.__code__)
        elif isinstance(one, (tuple, list, set, frozenset, dict)) and 0 < len(one) < 50:
            if all(isinstance(member, str) for member in one):
                found.append(sorted(one))
            pending += [value for value in one.values() if callable(value)] if isinstance(one, dict) else []
    return found


def _takes(function: Callable[..., Any], form: str) -> bool:
    count = 0 if form.endswith("()") else form.count(",") + 1
    try:
        inspect.signature(function).bind(*[None] * count)
    except TypeError:
        return False
    except ValueError:
        return True
    return True


def argument_types(tasks: Any) -> dict[tuple[str, str], Callable[[Any], Any]]:
    """How to turn JSON back into what the references pass, where that is a Decimal, a date or the like."""
    revivers: dict[tuple[str, str], Callable[[Any], Any]] = {}
    for task in tasks:
        steps = task.get("steps")
        for step in steps if isinstance(steps, (list, tuple)) else ():
            pair = (step.get("tool"), step.get("args")) if isinstance(step, Mapping) else step
            if not (isinstance(pair, (list, tuple)) and len(pair) == 2 and isinstance(pair[1], Mapping)):
                continue
            for key, value in pair[1].items():
                if isinstance(value, (Decimal, Fraction, tuple, set, frozenset, enum.Enum)):
                    revivers[pair[0], key] = type(value)
                elif isinstance(value, datetime.date):
                    revivers[pair[0], key] = type(value).fromisoformat
    return revivers
