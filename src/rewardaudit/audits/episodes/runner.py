"""The environment in its workers: its tasks, and playing episodes in it."""

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from rewardaudit.audits.episodes.records import (
    NOTHING,
    Episode,
    EpisodeFailure,
    EpisodeResult,
    EpisodeTask,
    PlayRequest,
    ReferenceOrigin,
    ReferenceScript,
    ReportCheck,
    StateChange,
)
from rewardaudit.audits.episodes.references import given_reference
from rewardaudit.audits.episodes.schemas import tool_schemas
from rewardaudit.audits.episodes.toolbook import ToolBook
from rewardaudit.core.errors import InputError
from rewardaudit.core.files import hash_data
from rewardaudit.rewards import Fault, WorkerPool
from rewardaudit.signals.rules import Rules, load_rules
from rewardaudit.workers.job import PoolJob
from rewardaudit.workers.observation import CallTrace, observe

# Building the tasks can mean loading a data set, which no limit on one call should cut short.
_LOADING_SECONDS = 120.0
_USUAL_KEYS = frozenset(("steps", "score", "parts", "truth", "states", "keeps_rules"))


class EnvironmentRunner:
    def __init__(self, pool: WorkerPool, label: str) -> None:
        self.pool, self.label = pool, label
        self.has: set[str] = set(pool.about["has"])
        described = self._ask("describe", [None], "tasks() or tools()")[0]
        pool.give_back_keys(described["tasks"])
        self.tasks: dict[str, dict[str, Any]] = described["tasks"]
        self.declared_tools: list[Any] | None = described["tools"]
        self.reward_words: list[str] = described["words"]
        self.name_groups: list[list[str]] = described["groups"]
        self.tools = ToolBook()
        # Reload the environment before each episode; give the reward snapshots in place of states.
        self.fresh = self.snapshots = False
        # Whether a result's lone `done` ends the episode.
        self.trusts_done = False
        # Where the reward compares the message with what it should say.
        self.report_checks: Sequence[ReportCheck] = ()
        # The deadline while searching, which may be well under the pool's.
        self.search_timeout = pool.timeout
        # The plays that were begun and not yet finished, oldest first.
        self._begun: deque[PoolJob] = deque()

    def _ask(self, method: str, jobs: Sequence[Any], what: str) -> list[Any]:
        answers = self.pool.map(jobs, method=method, timeout=max(self.pool.timeout, _LOADING_SECONDS))
        if fault := next((answer for answer in answers if isinstance(answer, Fault)), None):
            raise InputError(f"{what} failed: {fault.detail}", file=self.label)
        return answers

    def own_rollouts(self) -> Any:
        """What the environment's `rollouts()` gives: rows, or the path of a file."""
        return self._ask("rollouts", [None], "rollouts()")[0] if "rollouts" in self.has else None

    def cases(
        self,
        tasks: Mapping[str, dict[str, Any]],
        rules: Rules | None,
        rollouts: Mapping[str, Sequence[ReferenceScript]] | None = None,
    ) -> list[EpisodeTask]:
        cases = []
        for name, task in tasks.items():
            case = EpisodeTask(name, task, NOTHING, rules, self.tools, ReferenceOrigin.NONE)
            if given := given_reference(name, task, self.label):
                case.origin, case.reference, case.made = ReferenceOrigin.TASK, given.episode, given.made
            elif rollouts and (recorded := rollouts.get(name)):
                case.origin, case.rollouts = ReferenceOrigin.ROLLOUT, recorded
                case.reference, case.made, _ = recorded[0]
            cases.append(case)
        self.tools.schemas = tool_schemas(self.declared_tools, (case.reference for case in cases))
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

    def play(self, requests: Sequence[PlayRequest]) -> list[EpisodeResult]:
        """Within the search's own deadline."""
        return self.begin(requests)()

    def begin(self, requests: Sequence[PlayRequest]) -> Callable[[], list[EpisodeResult]]:
        """As `play`, but returns at once, with what waits for the results. Others may be played meanwhile."""
        behind = self._begun[-1] if self._begun else None
        job = self.pool.begin(self._jobs(requests), timeout=self.search_timeout, behind=behind)
        self._begun.append(job)

        def wait() -> list[EpisodeResult]:
            while any(other is job for other in self._begun):
                self.pool.finish(self._begun.popleft())
            return list(map(_read, requests, job.results))

        return wait

    def _free_pool(self) -> WorkerPool:
        while self._begun:
            self.pool.finish(self._begun.popleft())
        return self.pool

    def play_patiently(self, case: EpisodeTask, episode: Episode, until: str = "reward") -> EpisodeResult:
        """Traced, with the whole deadline, and only as far as the phase `until`."""
        request = PlayRequest(case, episode, traced=True)
        return _read(request, self._free_pool().map(self._jobs([request], until))[0])

    def play_twice(self, requests: Sequence[PlayRequest]) -> list[list[EpisodeResult]]:
        """Each episode twice over in one process."""
        jobs = self._jobs(requests)
        pairs = self._free_pool().map(jobs, method="twice", timeout=2 * self.pool.timeout)
        return [
            [_read(request, report) for report in ([pair, pair] if isinstance(pair, Fault) else pair)]
            for request, pair in zip(requests, pairs, strict=True)
        ]

    def observe(self, requests: Sequence[PlayRequest]) -> list[CallTrace]:
        """What the environment's code does in each episode."""
        return observe(self._free_pool(), self._jobs(requests))

    def trace(self, case: EpisodeTask, result: EpisodeResult) -> None:
        """Adds what each step changed to a result that lacks it. The reward is not called."""
        again = self.play_patiently(case, result.episode, "step")
        result.effects, result.changes = again.effects, again.changes

    def _jobs(self, requests: Sequence[PlayRequest], until: str = "reward") -> list[tuple[Any, ...]]:
        """Jobs share their modes and steps, so that each is pickled once."""
        modes = {key: self._mode(*key, until) for key in {(case, traced) for case, _, traced in requests}}
        return [
            (modes[case, traced], [step.packed for step in steps], message)
            for case, (steps, message), traced in requests
        ]

    def _mode(self, case: EpisodeTask, traced: bool, until: str) -> dict[str, Any]:
        return {
            "name": case.id,
            "task": case.task,
            "fresh": self.fresh,
            "snapshots": self.snapshots,
            "start": case.start is None,
            "traced": traced or case.near is None,
            "near": case.near,
            "pay": case.pay + case.tolerance,
            "keys": case.rules.state_keys if case.rules else None,
            "rules": case.rules.as_json if case.rules else None,
            "until": until,
            "made": [tuple(fresh) for fresh in case.made],
            "trusts_done": self.trusts_done,
            # A reload would have the checks probed anew for every episode.
            "checks": [] if self.fresh else list(map(tuple, self.report_checks)),
        }


def _read(request: PlayRequest, report: Any) -> EpisodeResult:
    case, episode, _ = request
    if type(report) is Fault:
        return EpisodeResult(episode, failure=EpisodeFailure(report.outcome, "", None, report.detail))
    get = report.get
    result = EpisodeResult(episode, get("steps", b""), get("score"), get("parts"), get("truth"))
    if not _USUAL_KEYS.issuperset(report):
        _read_the_rest(case, result, report)
    if result.score is not None:
        if result.score < case.floor:
            case.floor = result.score
        if "states" in report and case.rules is not None:
            result.ruled = case.rules, case.task, report["states"]
            if get("keeps_rules"):
                result.known_breaches = ()
    return result


def _read_the_rest(case: EpisodeTask, result: EpisodeResult, report: dict[str, Any]) -> None:
    result.truth_error, result.leak = report.get("truth_error", ""), report.get("leak")
    result.has_ended, result.has_step_rewards = "ended" in report, "step_rewards" in report
    result.renamed, result.mismatch = report.get("renamed", ()), report.get("mismatch")
    if result.has_ended:
        result.episode = result.episode.doing(result.episode.steps[: report["ended"]])
    case.start = report.get("start", case.start)
    if "fault" in report:
        phase, index, detail = report["fault"]
        result.score = None
        result.failure = EpisodeFailure("error", phase, index if phase == "step" else None, detail)
    elif "effects" in report:
        result.effects = [_changes(effect) for effect in report["effects"]]
        result.changes = _changes(report["changes"])


def _changes(listed: Sequence[Any]) -> list[StateChange]:
    return [StateChange(kind, tuple(path), old, new) for kind, path, old, new in listed]
