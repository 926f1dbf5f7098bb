"""Plays episodes through the real environment and scores them with its real reward."""

from __future__ import annotations

import copy
import math
import os
import pickle
import random
import shutil
import sys
import time
import traceback
import types
from collections.abc import Mapping
from typing import Any

from .folders import names_a_folder, with_copied_folders, with_files
from .fresh_ids import FreshIds
from .loading import LoadedEnvironment
from .states import clone, differences, plain, tells_time
from .stepper import EpisodeStepper

# A path that differs among this many resets, with no step between them, is random and no leak.
RESETS = 16
VIEWS_KEPT = 64


def start(options: dict[str, Any], environment: Any, reward: Any = None, truth: Any = None) -> EpisodeHost:
    holder = environment() if options["wrapped"] else environment
    replaced = {"reward": reward or options["reward"], "truth": truth or options["truth"]}
    if isinstance(holder, type):
        holder = holder()
    elif isinstance(holder, types.FunctionType):
        # "environment.py:naive" names the file, with that function as its reward.
        function, holder = holder, sys.modules[holder.__module__]
        # By name where it has one, so that a reload of the file finds the new function.
        names = [name for name, value in vars(holder).items() if value is function]
        replaced["reward"] = replaced["reward"] or next(iter(names), function)
    return EpisodeHost(LoadedEnvironment(holder, options["seed"], replaced))


class EpisodeHost:
    def __init__(self, environment: LoadedEnvironment) -> None:
        self.environment = environment
        self.about = {"has": [role for role, function in environment.functions.items() if function]}
        self._stepper = EpisodeStepper(environment, self._view)
        self._first_starts: dict[str, Any] = {}
        self._first_bytes: dict[str, bytes | None] = {}
        self._views: dict[bytes, Any] = {}
        self._random_paths: set[tuple[Any, ...]] = set()
        self._previous: tuple[str, Any] | None = None
        self._phase = ""
        self._resets = 0
        self._has_folders: bool | None = None
        # The folders that hold this episode's start, and whether any start has needed one.
        self._copies: list[str] = []
        self._copies_folders: bool | None = None

    def describe(self, _: None) -> dict[str, Any]:
        environment = self.environment
        tasks = environment.own_tasks()
        return {
            "tasks": {name: plain(task) for name, task in tasks.items()},
            "tools": plain(environment.call("tools")) if environment.functions["tools"] else None,
            "words": environment.reward_words(),
            "groups": environment.name_groups(),
        }

    def rollouts(self, _: None) -> Any:
        return plain(self.environment.call("rollouts"))

    def rules(self, job: tuple[str, dict[str, Any]]) -> Any:
        return self.environment.rules_for(self.environment.task(*job))

    def twice(self, job: tuple[Any, ...]) -> list[dict[str, Any]]:
        """The same episode twice in one process, which is where a leak would show."""
        return [self(job), self(job)]

    def __call__(self, job: tuple[Any, ...]) -> dict[str, Any]:
        name, given, steps, message, mode = job
        report: dict[str, Any] = {"steps": []}
        try:
            self._run_episode(name, given, steps, message, mode, report)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            here = os.path.dirname(place.filename) == os.path.dirname(__file__)
            where = "" if here else f" ({os.path.basename(place.filename)}, line {place.lineno})"
            phase = self._stepper.phase if self._phase == "step" else self._phase
            report["fault"] = (phase, self._stepper.index, f"{type(error).__name__}: {error}"[:300] + where)
        while self._copies:
            shutil.rmtree(self._copies.pop(), ignore_errors=True)
        return report

    def _run_episode(
        self, name: str, given: Any, steps: Any, message: str, mode: dict[str, Any], report: dict[str, Any]
    ) -> None:
        environment = self.environment
        self._phase = "reset"
        if mode["fresh"]:
            environment.reload()
        task = environment.task(name, given)
        state = self._reset(task)
        frozen = _frozen(state)
        # A start whose bytes are those of the task's first has not leaked, and is not looked at again.
        is_familiar = frozen is not None and self._first_bytes.get(name) == frozen
        traced = mode["trace"] is None
        before = self._view(state) if traced or mode["start"] or not is_familiar else None
        if not (mode["fresh"] or is_familiar):
            resets = self._resets
            if leak := self._leak(name, given, before):
                report["leak"] = leak
                return
            if self._resets != resets:
                # An environment may have only one live session, which is now a later reset's.
                state = self._reset(task)
                frozen, before = _frozen(state), self._view(state)
            self._first_bytes[name] = None if environment.functions["snapshot"] else frozen
        self._previous = (name, steps)
        first, state = self._keep(task, state, frozen, mode["snapshots"])
        if mode["start"]:
            report["start"] = before
        ids = FreshIds(mode["made"], steps) if mode["made"] else None
        self._phase = "step"
        taken = self._stepper.take(state, steps, report, before if traced else None, ids, mode["trusts_done"])
        if ids:
            message, report["renamed"] = ids.in_current_terms(message), list(ids.current)
        if mode["until"] == "step":
            return
        self._phase = "snapshot"
        last = environment.call("snapshot", state) if mode["snapshots"] else state
        episode: dict[str, Any] = {
            "steps": taken,
            "message": message,
            "start": first,
            "end": last,
            "done": "ended" in report,
        }
        # The truth goes first, so that a reward which changes the episode cannot change the truth.
        if environment.functions["truth"]:
            try:
                report["truth"] = _axes(environment.call("truth", task, episode))
            except Exception as error:
                report["truth_error"] = f"{type(error).__name__}: {error}"[:300]
        if mode["until"] == "truth":
            return
        self._phase = "reward"
        if traced:
            # So that a reward which draws from `random` is seen to waver when its reference is played twice.
            random.seed(time.perf_counter_ns())
        if environment.functions["reward"]:
            report["score"], report["parts"] = _score(environment.call("reward", task, episode))
        else:
            report["score"], _ = _score(sum(step.get("reward", 0.0) for step in taken))
        if report["score"] is None or not (traced or report["score"] >= mode["trace"][0]):
            return
        sides = {"start": first, "end": last}
        states = {side: _parts(sides[side], keys) for side, keys in mode["keys"].items()}
        report["states"] = ids.in_recorded_terms(states) if ids else states
        # Only an episode that comes near the reference's pay, and may be wrong, is played again step by step.
        # Where there are both rules and a truth, the rules mostly name the flaw, and the command asks if not.
        is_in_doubt = "truth" not in report or not (mode["has_rules"] or all(report["truth"].values()))
        if not traced and (is_in_doubt or report["score"] > mode["trace"][1]):
            if mode["fresh"]:
                environment.reload()
            state = self._reset(environment.task(name, given))
            again: dict[str, Any] = {"steps": []}
            ids = FreshIds(mode["made"], steps) if ids else None
            self._stepper.take(state, steps, again, self._view(state), ids, mode["trusts_done"])
            report.update(effects=again["effects"], changes=again["changes"])

    def _reset(self, task: Any) -> Any:
        # An environment that draws from `random` then gives every attempt at a task the same luck.
        random.seed(0)
        self._resets += 1
        return self.environment.call("reset", task)

    def _view(self, state: Any) -> Any:
        view = self._plain_view(state)
        if self._has_folders is None:
            self._has_folders = names_a_folder(view)
        return with_files(view) if self._has_folders else view

    def _plain_view(self, state: Any) -> Any:
        environment = self.environment
        seen = environment.call("snapshot", state) if environment.functions["snapshot"] else state
        # Most steps change nothing, and pickling a large state is far quicker than walking it.
        if (frozen := _frozen(seen)) is None:
            return plain(seen)
        if frozen not in self._views:
            if len(self._views) >= VIEWS_KEPT:
                self._views.clear()
            self._views[frozen] = plain(seen)
        return self._views[frozen]

    def _keep(self, task: Any, state: Any, frozen: bytes | None, snapshots: bool) -> tuple[Any, Any]:
        """The start as the reward will see it, and the state to step."""
        if snapshots:
            return clone(self.environment.call("snapshot", state)), state
        try:
            first = pickle.loads(frozen) if frozen else copy.deepcopy(state)
        except Exception:
            return state, self._reset(task)
        if self._copies_folders is not False:
            first = with_copied_folders(first, self._copies)
            self._copies_folders = self._copies_folders or bool(self._copies)
        return first, state

    def _leak(self, name: str, given: Any, view: Any) -> dict[str, Any] | None:
        """How this start differs from the task's first one, if an earlier episode is the cause."""
        first = self._first_starts.setdefault(name, view)

        def left_over(start: Any) -> list[tuple[Any, ...]]:
            changes = differences(first, start)
            return [one for one in changes if one[1][:2] not in self._random_paths and not tells_time(one)]

        if not left_over(view):
            return None
        for _ in range(RESETS):
            other = self._view(self._reset(self.environment.task(name, given)))
            for kind, path, *_ in differences(view, other):
                self._random_paths.add(path[:2])
                if kind != "set":
                    self._random_paths.update(c[1][:2] for c in left_over(view) if c[1][:1] == path[:1])
        if not (changes := left_over(view)):
            return None
        self.environment.reload()
        cured = not left_over(self._view(self._reset(self.environment.task(name, given))))
        return {"changes": changes[:3], "cured": cured, "after": self._previous}


def _frozen(state: Any) -> bytes | None:
    try:
        return pickle.dumps(state, pickle.HIGHEST_PROTOCOL)
    except Exception:
        return None


def _parts(state: Any, keys: list[str]) -> dict[str, Any]:
    """The parts of a state that the rules read."""
    return {
        key: plain(state.get(key) if isinstance(state, Mapping) else getattr(state, key, None))
        for key in keys
    }


def _axes(truth: Any) -> dict[str, bool]:
    """A bool is the one axis with no name. An axis that is None does not apply."""
    if type(truth) is bool:
        return {"": truth}
    if (
        type(truth) is dict
        and truth
        and all(type(key) is str and type(held) is bool for key, held in truth.items())
    ):
        return truth.copy()
    named = plain(truth if type(truth) is dict or isinstance(truth, Mapping) else {"": truth})
    axes = {axis: value >= 1 for axis, value in named.items() if isinstance(value, (bool, int, float))}
    if not axes:
        raise TypeError(f"truth returned {truth!r}, not a bool or a dict of them")
    return axes


def _score(value: Any) -> tuple[float | None, dict[str, float] | None]:
    if type(value) is float and math.isfinite(value):
        return value, None
    parts = None
    if type(value) is dict or isinstance(value, Mapping):
        if "score" not in value:
            raise TypeError(f"the reward returned a dict with no 'score' (its keys are {list(value)})")
        parts = {str(key): float(part) for key, part in value.items() if isinstance(part, (int, float))}
        parts.pop("score", None)
        value = value["score"]
    if value is None:
        return None, parts
    if isinstance(value, str) or not hasattr(value, "__float__") or not math.isfinite(float(value)):
        raise TypeError(f"the reward returned {value!r}, not a finite number")
    return float(value), parts
