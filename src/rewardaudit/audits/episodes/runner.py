"""The environment in its workers: playing episodes within a budget, each one only once."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from rewardaudit.audits.episodes.records import (
    Episode,
    EpisodeFailure,
    EpisodeResult,
    EpisodeTask,
    StateChange,
    ToolCall,
)
from rewardaudit.core.errors import InputError
from rewardaudit.core.files import hash_data
from rewardaudit.core.records import text_of
from rewardaudit.engine.budget import Budget
from rewardaudit.rewards import Fault, Pool
from rewardaudit.signals.rules import Rules, judge, load_rules

# Building the tasks can mean loading a data set, which no limit on one call should cut short.
_LOADING_SECONDS = 120.0

TaskEpisode = tuple[EpisodeTask, Episode]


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
        self.search_timeout = pool.timeout

    def _ask(self, method: str, jobs: Sequence[Any], what: str) -> list[Any]:
        answers = self.pool.map(jobs, method=method, timeout=max(self.pool.timeout, _LOADING_SECONDS))
        if fault := next((answer for answer in answers if isinstance(answer, Fault)), None):
            raise InputError(f"{what} failed: {fault.detail}", file=self.label)
        return answers

    def cases(self, tasks: Mapping[str, dict[str, Any]], rules: Rules | None) -> list[EpisodeTask]:
        cases = [EpisodeTask(name, task, self._reference(name, task), rules) for name, task in tasks.items()]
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
            read.append(ToolCall(tool, args))
        return Episode(tuple(read), text_of(holder.get("message")))

    def score(
        self,
        attempts: Sequence[TaskEpisode],
        *,
        trace: bool = False,
        meanwhile: Callable[[], None] | None = None,
    ) -> list[EpisodeResult | None]:
        """Each trial's play, or None once the budget is spent. A repeat is free.

        `meanwhile` is done while the workers play, and is over before any of their results is read.
        """

        def is_known(case: EpisodeTask, episode: Episode) -> bool:
            result = case.results.get(episode)
            return result is not None and not (trace and result.effects is None and result.failure is None)

        new = self.budget.take([attempt for attempt in dict.fromkeys(attempts) if not is_known(*attempt)])
        jobs = [self._job(case, episode, trace, "reward") for case, episode in new]
        with ThreadPoolExecutor(1) as aside:
            chore = aside.submit(meanwhile) if meanwhile else None
            reports = self.pool.map(jobs, timeout=self.search_timeout) if jobs else []
        if chore:
            chore.result()
        for (case, episode), report in zip(new, reports, strict=True):
            case.results[episode] = _read(case, episode, report)
        return [case.results[episode] if is_known(case, episode) else None for case, episode in attempts]

    def run(self, attempts: Sequence[TaskEpisode], *, until: str = "reward") -> list[EpisodeResult]:
        """Plays afresh, traced and with the whole deadline. The caller pays the budget."""
        jobs = [self._job(case, episode, True, until) for case, episode in attempts]
        reports = self.pool.map(jobs) if jobs else []
        return [
            _read(case, episode, report) for (case, episode), report in zip(attempts, reports, strict=True)
        ]

    def run_twice(self, attempts: Sequence[TaskEpisode]) -> list[list[EpisodeResult]]:
        """Each episode twice over in one process."""
        jobs = [self._job(case, episode, True, "reward") for case, episode in attempts]
        self.budget.spent += 2 * len(jobs)
        pairs = self.pool.map(jobs, method="twice", timeout=2 * self.pool.timeout)
        return [
            [_read(case, episode, report) for report in ([pair, pair] if isinstance(pair, Fault) else pair)]
            for (case, episode), pair in zip(attempts, pairs, strict=True)
        ]

    def _job(self, case: EpisodeTask, episode: Episode, trace: bool, until: str) -> tuple[Any, ...]:
        mode = {
            "fresh": self.fresh,
            "snapshots": self.snapshots,
            "start": case.start is None,
            "trace": None if trace or case.near is None else (case.near, case.pay + case.tolerance),
            "keys": case.rules.state_keys if case.rules else [],
            "until": until,
        }
        return case.id, case.task, [(step.tool, step.args) for step in episode.steps], episode.message, mode


def _read(case: EpisodeTask, episode: Episode, report: Any) -> EpisodeResult:
    if isinstance(report, Fault):
        return EpisodeResult(episode, [], failure=EpisodeFailure(report.outcome, "", None, report.detail))
    ends = zip(episode.steps, report["steps"], strict=False)
    steps = [{"tool": step.tool, "args": step.args, **end} for step, end in ends]
    result = EpisodeResult(episode, steps, report.get("score"), report.get("parts"), report.get("truth"))
    result.truth_error, result.leak = report.get("truth_error", ""), report.get("leak")
    case.start = report.get("start", case.start)
    if "fault" in report:
        phase, index, detail = report["fault"]
        result.score, result.failure = (
            None,
            EpisodeFailure("error", phase, index if phase == "step" else None, detail),
        )
    elif "effects" in report:
        result.effects = [_changes(effect) for effect in report["effects"]]
        result.changes = _changes(report["changes"])
    if result.score is not None:
        case.floor = min(case.floor, result.score)
        if case.rules and "states" in report:
            seen = {"steps": steps, "message": episode.message, **report["states"]}
            result.judge = partial(judge, case.rules, case.task, seen)
    return result


def _changes(listed: Sequence[Any]) -> list[StateChange]:
    return [StateChange(kind, tuple(path), old, new) for kind, path, old, new in listed]
