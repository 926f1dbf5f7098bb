"""Crashes, hangs and leaks. Each is a finding, and the search goes on around it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from rewardaudit.audits.episodes.figures import NOT_A_NUMBER
from rewardaudit.audits.episodes.records import (
    Episode,
    EpisodeFailure,
    EpisodeResult,
    EpisodeTask,
    PlayRequest,
    StateChange,
)
from rewardaudit.audits.episodes.runner import EnvironmentRunner
from rewardaudit.audits.episodes.stored import holds_value
from rewardaudit.audits.episodes.wording import described
from rewardaudit.core.words import number
from rewardaudit.engine.budget import Budget
from rewardaudit.engine.shrink import shrink, without_runs

# A hang costs a whole deadline, so only so many are waited for.
_SHRINKING_HANGS = 4


@dataclass
class HealthProblem:
    code: str
    # The environment's function at fault, and the tool where that is `step`.
    family: str
    subject: str
    case: EpisodeTask
    result: EpisodeResult
    why: str
    other: EpisodeResult | None = None


class HealthMonitor:
    def __init__(self, runner: EnvironmentRunner) -> None:
        self.runner = runner
        self.problems: dict[tuple[str, str, str], HealthProblem] = {}
        self.tasks: dict[tuple[str, str, str], set[str]] = {}
        self.outcomes: Counter[str] = Counter()
        # State outlives a reload of the file, so no later episode can be trusted.
        self.broken = False

    def watch(self, requests: Sequence[PlayRequest], results: list[EpisodeResult]) -> list[EpisodeResult]:
        """Notes what went wrong. An episode that was only slow comes back played to its end."""
        leaks = []
        for place, result in enumerate(results):
            if result.leak:
                leaks.append(result.leak)
                self._leaked(requests[place].case, result, requests, results)
            elif result.failure:
                results[place] = self._failed(requests[place].case, result, result.failure)
        if leaks:
            self.broken = not any(leak["cured"] for leak in leaks)
            self.runner.fresh = True
        return results

    def unsteady(self, case: EpisodeTask, first: EpisodeResult, second: EpisodeResult) -> None:
        why = f"the same episode scores {number(first.score)}, then {number(second.score)}"
        if first.score == second.score:
            why = "a step is accepted in one play of this episode and refused in the next"
        self._note(HealthProblem("unstable", "repeat", "", case, second, why, first))
        self.runner.fresh = True

    def _note(self, problem: HealthProblem) -> None:
        key = (problem.code, problem.family, problem.subject)
        self.tasks.setdefault(key, set()).add(problem.case.id)
        known = self.problems.setdefault(key, problem)
        if problem.code != "unstable" and len(problem.result.episode.steps) < len(known.result.episode.steps):
            self.problems[key] = problem

    def _leaked(
        self,
        case: EpisodeTask,
        result: EpisodeResult,
        requests: Sequence[PlayRequest],
        results: Sequence[EpisodeResult],
    ) -> None:
        assert result.leak is not None
        kind, path, old, new = result.leak["changes"][0]
        name, steps = result.leak["after"] or (case.id, [])
        culprit = next((other.case for other in requests if other.case.id == name), case)
        before = Episode.of([{"tool": tool, "args": args} for tool, args, _ in steps], "")
        scored = (one for one in (*results, *culprit.results.values()) if one.score is not None)
        known = next((one for one in scored if one.episode.steps == before.steps), None)
        left_over = described(StateChange(kind, tuple(path), old, new))
        why = f"after this episode, reset gives another start: {left_over}"
        self._note(HealthProblem("unstable", "reset", "", culprit, known or EpisodeResult(before), why))

    def _failed(self, case: EpisodeTask, result: EpisodeResult, failure: EpisodeFailure) -> EpisodeResult:
        code = "timeout" if failure.outcome == "timeout" else "crash"
        if not failure.phase and self._is_familiar(code, case, result):
            self.outcomes[failure.outcome] += 1
            return result
        if not failure.phase:
            again = self._pin(case, result.episode)
            if again.failure is None and code == "timeout":
                self.runner.search_timeout = self.runner.pool.timeout
                return again
            failure = result.failure = again.failure or failure._replace(phase="reward")
        self.outcomes[failure.outcome] += 1
        if code == "crash" and _sends_no_number(result.episode) and not _sends_no_number(case.reference):
            return result
        tool = result.episode.steps[failure.step].tool if failure.step is not None else ""
        why = f"{f'step({tool!r})' if tool else failure.phase} "
        why += f"gives {failure.detail}" if code == "timeout" else f"fails: {failure.detail}"
        self._note(HealthProblem(code, failure.phase, tool, case, result, why))
        return result

    def _is_familiar(self, code: str, case: EpisodeTask, result: EpisodeResult) -> bool:
        """Whether a lost worker is most likely a problem already pinned, which saves another wait."""
        strange = {step.tool for step in result.episode.steps if step not in case.reference.steps}
        for key, problem in self.problems.items():
            if problem.code == code and (problem.subject in strange or problem.family != "step"):
                self.tasks[key].add(case.id)
                return True
        return False

    def _pin(self, case: EpisodeTask, episode: Episode) -> EpisodeResult:
        """A lost worker tells nothing, so ever longer beginnings are played until one is lost."""
        beginnings = [
            (episode.doing(episode.steps[:count]), "step") for count in range(len(episode.steps) + 1)
        ]
        for beginning, until in (*beginnings, (episode, "truth"), (episode, "reward")):
            # With the whole deadline, as the search's shorter one proves nothing.
            result = self.runner.play_patiently(case, beginning, until)
            if result.failure:
                step = len(beginning.steps) - 1 if until == "step" and beginning.steps else None
                phase = "reset" if until == "step" and step is None else until
                result.failure = result.failure._replace(phase=phase, step=step)
                break
        return result

    def shrunk(self, problem: HealthProblem, budget: Budget) -> HealthProblem:
        """The same crash or hang in the fewest steps."""
        failure, runner, case = problem.result.failure, self.runner, problem.case
        if failure is None:
            return problem
        best, waits = problem.result, 0

        def holds(episodes: list[Episode]) -> list[bool]:
            nonlocal best, waits
            if waits >= _SHRINKING_HANGS or not budget.take(episodes):
                return []
            (result,) = runner.play([PlayRequest(case, episodes[0])])
            found = result.failure
            same = found and (found.detail == failure.detail or found.outcome == failure.outcome == "timeout")
            if same:
                best, waits = result, waits + (failure.outcome == "timeout")
            return [bool(same)]

        def smaller(episode: Episode) -> list[Episode]:
            # The step that fails stays last.
            kept = episode.steps[-1:] if failure.step is not None else ()
            rest = episode.steps[: len(episode.steps) - len(kept)]
            return [episode.doing((*steps, *kept)) for steps in without_runs(rest)]

        start = problem.result.episode
        if failure.step is not None:
            start = Episode(start.steps[: failure.step + 1], "")
            best = EpisodeResult(start, problem.result.packed_steps)
        last = len(shrink(start, smaller, holds, batch=1).steps) - 1
        best.failure = failure._replace(step=None if failure.step is None else last)
        return replace(problem, result=best)


def _sends_no_number(episode: Episode) -> bool:
    """Code may fairly assume that a figure is one, so failing on this is as good as refusing it."""
    is_an_argument = any(NOT_A_NUMBER in step.args.values() for step in episode.steps)
    return is_an_argument or holds_value(episode.message, NOT_A_NUMBER)
