"""Plays episodes through the real environment and scores them with its real reward."""

from __future__ import annotations

import os
import pickle
import sys
import time
import traceback
import types
from collections.abc import Mapping
from typing import Any

from .fresh_ids import FreshIds
from .listening import ReportListener
from .loading import LoadedEnvironment
from .rules import RulesShortcut
from .scores import read_axes, read_score
from .starts import StartMaker, frozen_form
from .states import plain
from .stepper import EpisodeStepper
from .tracing import ChangeTrace, TracingCosts

# The command may run on an older Python than the environment.
_PROTOCOL = 4

Report = dict[str, Any]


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
    notes = list(getattr(environment, "audit_notes", ()))
    return EpisodeHost(LoadedEnvironment(holder, options["seed"], replaced), notes)


class EpisodeHost:
    """A job is a mode, steps and a message. `runner.py` makes the jobs and reads the reports.

    Most episodes are never looked at beyond their score. So what the steps returned, and the states that the
    rules read, are reported as pickled bytes, which the command opens only if it must.
    """

    def __init__(self, environment: LoadedEnvironment, notes: list[str]) -> None:
        self.environment = environment
        has = [role for role, function in environment.functions.items() if function]
        self.about = {"has": has, "notes": notes}
        self._starts = StartMaker(environment)
        self._stepper = EpisodeStepper(environment)
        self._rules = RulesShortcut()
        self._costs = TracingCosts()
        self._listener: ReportListener | None = None
        self._previous: tuple[str, Any] | None = None
        self._phase = ""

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

    def twice(self, job: tuple[Any, ...]) -> list[Report]:
        """The same episode twice in one process, which is where a leak would show."""
        return [self(job), self(job)]

    def __call__(self, job: tuple[Any, ...]) -> Report:
        report: Report = {}
        try:
            self._run_episode(job, report)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            phase = self._phase
            if phase == "step":
                phase = self._stepper.phase
                report["steps"] = pickle.dumps(self._stepper.ends, _PROTOCOL)
            report["fault"] = (phase, len(self._stepper.taken), _described(error))
        return report

    def _run_episode(self, job: tuple[Any, ...], report: Report) -> None:
        mode, steps, message = job
        environment, starts, stepper = self.environment, self._starts, self._stepper
        name, traced = mode["name"], mode["traced"]
        self._phase = "reset"
        if mode["fresh"]:
            environment.reload()
        task = environment.task(name, mode["task"])
        state = starts.reset(task)
        frozen, before = frozen_form(state), None
        if not (mode["fresh"] or starts.is_familiar(name, frozen)):
            before = starts.view(state)
            if starts.left_over(name, before):
                if leak := starts.leak(name, mode["task"], before):
                    report["leak"] = {**leak, "after": self._previous}
                    return
                # An environment may have only one live session, which is now a later reset's.
                state = starts.reset(task)
                frozen, before = frozen_form(state), starts.view(state)
            starts.know(name, frozen)
        self._previous = (name, steps)
        watches = traced or self._costs.favours_one_play
        if before is None and (watches or mode["start"]):
            before = starts.view(state)
        if mode["start"]:
            report["start"] = before
        first, state = starts.keep(name, task, state, frozen, mode["snapshots"])

        ids = FreshIds(mode["made"], steps) if mode["made"] else None
        trace = ChangeTrace(starts.view, before, self._costs, is_optional=not traced) if watches else None
        self._phase = "step"
        has_ended = stepper.take(state, steps, trace, ids, mode["trusts_done"])
        if starts.luck.is_first_drawn_on():
            self._run_episode(job, report)
            return
        self._phase = "snapshot"
        # Now, since the reward may change what it is given.
        report["steps"] = pickle.dumps(stepper.ends, _PROTOCOL)
        if has_ended:
            report["ended"] = len(stepper.taken)
        if stepper.has_rewards:
            report["step_rewards"] = True
        if trace and traced:
            report.update(trace.report(ids))
        if ids:
            message, report["renamed"] = ids.in_current_terms(message), list(ids.current)
        if mode["until"] == "step":
            return

        last = environment.call("snapshot", state) if mode["snapshots"] else state
        episode = {"steps": stepper.taken, "message": message, "start": first, "end": last, "done": has_ended}
        score = self._score(task, episode, mode, report)
        is_near = score is not None and (traced or score >= mode["near"])
        if is_near and mode["keys"] is not None:
            self._report_for_rules(job, first, last, ids, report)
        if traced:
            return
        if is_near and _needs_a_trace(mode, report):
            self._costs.need()
            report.update(trace.report(ids) if trace and trace.is_whole else self._trace_anew(mode, steps))
        else:
            self._costs.skipped += 1

    def _report_for_rules(
        self, job: tuple[Any, ...], first: Any, last: Any, ids: FreshIds | None, report: Report
    ) -> None:
        mode, steps, message = job
        states = {"start": _parts(first, mode["keys"]["start"]), "end": _parts(last, mode["keys"]["end"])}
        if ids:
            states = ids.in_recorded_terms(states)
        report["states"] = pickle.dumps(states, _PROTOCOL)
        # Of the episodes that the truth calls wrong, the command needs to judge only a few.
        if "truth" not in report or all(report["truth"].values()):
            report["keeps_rules"] = self._rules.are_kept(mode, steps, message, report["steps"], states)

    def _score(
        self, task: Any, episode: dict[str, Any], mode: dict[str, Any], report: Report
    ) -> float | None:
        environment = self.environment
        # The truth goes first, so that a reward which changes the episode cannot change the truth.
        if environment.functions["truth"]:
            try:
                report["truth"] = read_axes(environment.call("truth", task, episode))
            except Exception as error:
                report["truth_error"] = f"{type(error).__name__}: {error}"[:300]
        if mode["until"] == "truth":
            return None
        self._phase = "reward"
        if mode["traced"]:
            # So that a reward which draws from `random` is seen to waver when its reference is played twice.
            self._starts.luck.scramble(time.perf_counter_ns())
        if mode["checks"]:
            score, parts = read_score(self._reward_overheard(task, episode, mode["checks"], report))
        elif environment.functions["reward"]:
            score, parts = read_score(environment.call("reward", task, episode))
        else:
            score, parts = read_score(sum(step.get("reward", 0.0) for step in episode["steps"]))
        report["score"] = score
        if parts is not None:
            report["parts"] = parts
        return score

    def _reward_overheard(self, task: Any, episode: dict[str, Any], checks: Any, report: Report) -> Any:
        reward = self.environment.functions["reward"]
        if self._listener is None or self._listener.reward is not reward:
            self._listener = ReportListener(reward, checks)
        returned = self._listener.during(self.environment.call, "reward", task, episode)
        if self._listener.mismatch:
            report["mismatch"] = self._listener.mismatch
        return returned

    def _trace_anew(self, mode: dict[str, Any], steps: Any) -> Report:
        if mode["fresh"]:
            self.environment.reload()
        state = self._starts.reset(self.environment.task(mode["name"], mode["task"]))
        ids = FreshIds(mode["made"], steps) if mode["made"] else None
        trace = ChangeTrace(self._starts.view, self._starts.view(state), self._costs, is_optional=False)
        self._stepper.take(state, steps, trace, ids, mode["trusts_done"])
        return trace.report(ids)


def _needs_a_trace(mode: dict[str, Any], report: Report) -> bool:
    """Of an episode that comes near the reference's pay: whether it may be wrong, or earns more.

    Where there are both rules and a truth, the rules mostly name the flaw, and the command asks if not.
    """
    if "truth" not in report or report["score"] > mode["pay"]:
        return True
    return mode["keys"] is None and not all(report["truth"].values())


def _parts(state: Any, keys: list[str]) -> dict[str, Any]:
    """The parts of a state that the rules read."""
    if not keys:
        return {}
    if type(state) is dict or isinstance(state, Mapping):
        return {key: plain(state.get(key)) for key in keys}
    return {key: plain(getattr(state, key, None)) for key in keys}


def _described(error: BaseException) -> str:
    text = f"{type(error).__name__}: {error}"[:300]
    place = traceback.extract_tb(error.__traceback__)[-1]
    if os.path.dirname(place.filename) == os.path.dirname(__file__):
        return text
    return f"{text} ({os.path.basename(place.filename)}, line {place.lineno})"
