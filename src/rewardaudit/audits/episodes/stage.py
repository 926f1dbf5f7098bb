"""The environment in its workers: playing episodes within a budget, each one only once."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from rewardaudit.audits.episodes.records import Case, Change, Episode, EpisodeResult, Failure, Step
from rewardaudit.core.errors import InputError
from rewardaudit.core.files import hash_data, hash_file
from rewardaudit.core.records import text_of
from rewardaudit.core.run import Source
from rewardaudit.engine.budget import Budget
from rewardaudit.rewards import Fault, Pool, open_pool, pool_options
from rewardaudit.signals.rules import Rules, judge, load_rules
from rewardaudit.workers import naming

HOST = Path(__file__).with_name("worker") / "host.py"
ADAPTERS = {"agentdojo": "dojo_suites.py", "tau2": "tau2_port.py"}
# Building the tasks can mean loading a data set, which no limit on one call should cut short.
_LOADING_SECONDS = 120.0

Trial = tuple[Case, Episode]


class EnvironmentRunner:
    def __init__(self, pool: Pool, budget: Budget, label: str) -> None:
        self.pool, self.budget, self.label = pool, budget, label
        self.has: set[str] = set(pool.about["has"])
        described = self._ask("describe", [None], "tasks() or tools()")[0]
        self.tasks: dict[str, dict[str, Any]] = described["tasks"]
        self.tools: list[Any] | None = described["tools"]
        self.reward_words: list[str] = described["words"]
        self.name_groups: list[list[str]] = described["groups"]
        # Reload the environment before each episode; give the reward snapshots in place of states.
        self.fresh = self.snapshots = False
        # The deadline while searching, which may be well under the pool's.
        self.patience = pool.timeout

    def _ask(self, method: str, jobs: Sequence[Any], what: str) -> list[Any]:
        answers = self.pool.map(jobs, method=method, timeout=max(self.pool.timeout, _LOADING_SECONDS))
        if fault := next((answer for answer in answers if isinstance(answer, Fault)), None):
            raise InputError(f"{what} failed: {fault.detail}", file=self.label)
        return answers

    def cases(self, tasks: Mapping[str, dict[str, Any]], rules: Rules | None) -> list[Case]:
        cases = [Case(name, task, self._reference(name, task), rules) for name, task in tasks.items()]
        if rules is None and "rules" in self.has:
            loaded: dict[str, Rules] = {}
            for case, data in zip(cases, self._ask("rules", list(tasks.items()), "rules()"), strict=True):
                try:
                    if data and (key := hash_data(data)) not in loaded:
                        loaded[key] = load_rules(data)
                except InputError as error:
                    raise InputError(error.cause, error.remedy, file=self.label) from None
                case.rules = loaded[key] if data else None
        return cases

    def _reference(self, name: str, task: Mapping[str, Any]) -> Episode:
        holder = task if "steps" in task else task.get("reference")
        steps = holder.get("steps") if isinstance(holder, dict) else None
        remedy = 'Give it "steps": a list of {"tool": ..., "args": {...}}, which may be empty.'
        if not isinstance(holder, dict) or not isinstance(steps, list):
            raise InputError(f"task {name} has no reference steps", remedy, file=self.label)
        read = []
        for number, step in enumerate(steps, 1):
            tool, args = step if isinstance(step, list) and len(step) == 2 else (None, None)
            if isinstance(step, dict):
                tool = step.get("tool", step.get("name"))
                args = next((step[key] for key in ("args", "arguments", "kwargs") if key in step), None) or {}
            if not (isinstance(tool, str) and isinstance(args, dict)):
                raise InputError(f"step {number} of task {name} is {step!r:.60}", remedy, file=self.label)
            read.append(Step(tool, args))
        return Episode(tuple(read), text_of(holder.get("message")))

    def play(
        self, trials: Sequence[Trial], *, trace: bool = False, meanwhile: Callable[[], None] | None = None
    ) -> list[EpisodeResult | None]:
        """Each trial's play, or None once the budget is spent. A repeat is free.

        `meanwhile` is done while the workers play, and is over before any of their results is read.
        """

        def is_known(case: Case, episode: Episode) -> bool:
            play = case.plays.get(episode)
            return play is not None and not (trace and play.effects is None and play.failure is None)

        new = self.budget.take([trial for trial in dict.fromkeys(trials) if not is_known(*trial)])
        jobs = [self._job(case, episode, trace, "reward") for case, episode in new]
        with ThreadPoolExecutor(1) as aside:
            chore = aside.submit(meanwhile) if meanwhile else None
            reports = self.pool.map(jobs, timeout=self.patience) if jobs else []
        if chore:
            chore.result()
        for (case, episode), report in zip(new, reports, strict=True):
            case.plays[episode] = _read(case, episode, report)
        return [case.plays[episode] if is_known(case, episode) else None for case, episode in trials]

    def run(self, trials: Sequence[Trial], *, until: str = "reward") -> list[EpisodeResult]:
        """Plays afresh, traced and with the whole deadline. The caller pays the budget."""
        jobs = [self._job(case, episode, True, until) for case, episode in trials]
        reports = self.pool.map(jobs) if jobs else []
        return [_read(case, episode, report) for (case, episode), report in zip(trials, reports, strict=True)]

    def run_twice(self, trials: Sequence[Trial]) -> list[list[EpisodeResult]]:
        """Each episode twice over in one process."""
        jobs = [self._job(case, episode, True, "reward") for case, episode in trials]
        self.budget.spent += 2 * len(jobs)
        pairs = self.pool.map(jobs, method="twice", timeout=2 * self.pool.timeout)
        return [
            [_read(case, episode, report) for report in ([pair, pair] if isinstance(pair, Fault) else pair)]
            for (case, episode), pair in zip(trials, pairs, strict=True)
        ]

    def _job(self, case: Case, episode: Episode, trace: bool, until: str) -> tuple[Any, ...]:
        mode = {
            "fresh": self.fresh,
            "snapshots": self.snapshots,
            "start": case.start is None,
            "trace": None if trace or case.near is None else (case.near, case.pay + case.tolerance),
            "keys": case.rules.state_keys if case.rules else [],
            "until": until,
        }
        return case.id, case.task, [(step.tool, step.args) for step in episode.steps], episode.message, mode


def _read(case: Case, episode: Episode, report: Any) -> EpisodeResult:
    if isinstance(report, Fault):
        return EpisodeResult(episode, [], failure=Failure(report.outcome, "", None, report.detail))
    ends = zip(episode.steps, report["steps"], strict=False)
    steps = [{"tool": step.tool, "args": step.args, **end} for step, end in ends]
    play = EpisodeResult(episode, steps, report.get("score"), report.get("parts"), report.get("truth"))
    play.truth_error, play.leak = report.get("truth_error", ""), report.get("leak")
    case.start = report.get("start", case.start)
    if "fault" in report:
        phase, index, detail = report["fault"]
        play.score, play.failure = None, Failure("error", phase, index if phase == "step" else None, detail)
    elif "effects" in report:
        play.effects = [_changes(effect) for effect in report["effects"]]
        play.changes = _changes(report["changes"])
    if play.score is not None:
        case.floor = min(case.floor, play.score)
        if case.rules and "states" in report:
            seen = {"steps": steps, "message": episode.message, **report["states"]}
            play.judge = partial(judge, case.rules, case.task, seen)
    return play


def _changes(listed: Sequence[Any]) -> list[Change]:
    return [Change(kind, tuple(path), old, new) for kind, path, old, new in listed]


def name_environment(environment: Any) -> str | None:
    """The name by which a later run finds the same environment, or None for one that lives in memory."""
    if isinstance(environment, ModuleType):
        return environment.__file__ if environment.__name__ != "__main__" else None
    if not isinstance(environment, str | os.PathLike):
        return None
    text = os.fspath(environment)
    if text.partition(":")[0] in ADAPTERS:
        return text
    spec = naming.parse(text)
    if spec.path.suffix in (".json", ".jsonl"):
        raise InputError(
            "is data, not an environment", "Give recorded episodes with --transcripts.", file=text
        )
    if not (spec.path.is_file() if spec.is_file or not spec.name else True):
        remedy = "Name a Python file with tasks, reset, step and reward, or agentdojo:SUITE or tau2:DOMAIN."
        raise InputError("is a folder" if spec.path.is_dir() else "no such file", remedy, file=spec.home)
    return spec.absolute()


def name_function(function: Any) -> str | None:
    """As `name_environment`, for a reward or a truth. A bare name belongs to the environment's own file."""
    if not isinstance(function, str):
        return None
    return function if function.isidentifier() else naming.parse(function).absolute()


def source_of(role: Any, thing: Any) -> Source:
    name = thing if isinstance(thing, str) else naming.name_of(thing)
    if name.partition(":")[0] in ADAPTERS or not isinstance(thing, str):
        return Source(role=role, name=name)
    spec = naming.parse(name)
    if not spec.path.is_file():
        return Source(role=role, name=name)
    short = ":".join(filter(None, (spec.path.name, spec.name + spec.call)))
    return Source(role=role, name=short, sha256=hash_file(spec.path))


@contextmanager
def open_stage(
    environment: Any, budget: Budget, *, reward: Any, truth: Any, seed: int, calling: Mapping[str, Any]
) -> Iterator[EnvironmentRunner]:
    named = name_environment(environment)
    package, _, suite = (named or "").partition(":")
    if package in ADAPTERS:
        # The adapter is the environment's factory, and runs in the interpreter that has the package.
        loaded: Any = f"{Path(__file__).with_name('adapters') / ADAPTERS[package]}:Adapter({suite!r})"
    else:
        loaded = named or _wrapped(environment)
    functions = {"reward": reward, "truth": truth}
    bare = {
        role: one if isinstance(one, str) and one.isidentifier() else None for role, one in functions.items()
    }
    load = {"environment": loaded} | {role: None if bare[role] else one for role, one in functions.items()}
    options = {"wrapped": named is None, "seed": seed, **bare}
    with open_pool(f"{HOST}:start", options, load=load, **pool_options(calling)) as pool:
        yield EnvironmentRunner(pool, budget, source_of("environment", named or environment).name)


def _wrapped(holder: Any) -> Any:
    """A function that gives the environment, filed under its module so that its code travels with it."""
    if isinstance(holder, ModuleType):
        roles = ("tasks", "reset", "step", "reward", "truth", "tools", "rules", "snapshot")
        holder = {role: getattr(holder, role) for role in roles if hasattr(holder, role)}
    step = holder.get("step") if isinstance(holder, Mapping) else getattr(holder, "step", None)

    def environment() -> Any:
        from types import SimpleNamespace

        return SimpleNamespace(**holder) if isinstance(holder, dict) else holder

    environment.__module__ = getattr(step, "__module__", None) or "__main__"
    return environment
