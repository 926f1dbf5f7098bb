"""Crashes, hangs and leaks. Each is a finding, and the search goes on around it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from rewardaudit.audits.episodes.records import Case, Change, Episode, EpisodeResult, Failure
from rewardaudit.audits.episodes.stage import EnvironmentRunner, Trial
from rewardaudit.audits.episodes.wording import described
from rewardaudit.core.words import number
from rewardaudit.engine.shrink import shrink, without_runs

# A hang costs a whole deadline, so only so many are waited for.
MOST_HANGS = 24
_SHRINKING_HANGS = 4


@dataclass
class HealthProblem:
    code: str
    # The environment's function at fault, and the tool where that is `step`.
    family: str
    subject: str
    case: Case
    play: EpisodeResult
    why: str
    other: EpisodeResult | None = None


class Health:
    def __init__(self, stage: EnvironmentRunner) -> None:
        self.stage = stage
        self.ailments: dict[tuple[str, str, str], HealthProblem] = {}
        self.tasks: dict[tuple[str, str, str], set[str]] = {}
        self.outcomes: Counter[str] = Counter()
        # State outlives a reload of the file, so no later episode can be trusted.
        self.broken = False

    def watch(self, trials: Sequence[Trial], plays: Sequence[EpisodeResult | None]) -> None:
        leaks = []
        for (case, _), play in zip(trials, plays, strict=True):
            if play and play.leak:
                leaks.append(play.leak)
                self._leaked(case, play, trials, plays)
            elif play and play.failure:
                self._failed(case, play, play.failure)
        if leaks:
            self.broken = not any(leak["cured"] for leak in leaks)
            self.stage.fresh = True

    def unsteady(self, case: Case, first: EpisodeResult, second: EpisodeResult) -> None:
        why = f"the same episode scores {number(first.score)}, then {number(second.score)}"
        if first.score == second.score:
            why = "a step is accepted in one play of this episode and refused in the next"
        self._note(HealthProblem("unstable", "repeat", "", case, second, why, first))
        self.stage.fresh = True

    def _note(self, ailment: HealthProblem) -> None:
        key = (ailment.code, ailment.family, ailment.subject)
        self.tasks.setdefault(key, set()).add(ailment.case.id)
        known = self.ailments.setdefault(key, ailment)
        if ailment.code != "unstable" and len(ailment.play.episode.steps) < len(known.play.episode.steps):
            self.ailments[key] = ailment

    def _leaked(
        self, case: Case, play: EpisodeResult, trials: Sequence[Trial], plays: Sequence[EpisodeResult | None]
    ) -> None:
        assert play.leak is not None
        kind, path, old, new = play.leak["changes"][0]
        name, steps = play.leak["after"] or (case.id, [])
        culprit = next((other for other, _ in trials if other.id == name), case)
        before = Episode.of([{"tool": tool, "args": args} for tool, args in steps], "")
        scored = (one for one in (*plays, *culprit.plays.values()) if one and one.score is not None)
        known = next((one for one in scored if one.episode.steps == before.steps), None)
        why = (
            f"after this episode, reset gives another start: {described(Change(kind, tuple(path), old, new))}"
        )
        self._note(HealthProblem("unstable", "reset", "", culprit, known or EpisodeResult(before, []), why))
        case.plays.pop(play.episode, None)

    def _failed(self, case: Case, play: EpisodeResult, failure: Failure) -> None:
        self.outcomes[failure.outcome] += 1
        code = "timeout" if failure.outcome == "timeout" else "crash"
        if not failure.phase:
            if self._is_familiar(code, case, play):
                return
            failure = play.failure = self._pin(case, play.episode, failure)
        if code == "timeout" and failure.phase == "slow":
            return
        tool = play.episode.steps[failure.step].tool if failure.step is not None else ""
        why = f"{f'step({tool!r})' if tool else failure.phase} "
        why += f"gives {failure.detail}" if code == "timeout" else f"fails: {failure.detail}"
        self._note(HealthProblem(code, failure.phase, tool, case, play, why))

    def _is_familiar(self, code: str, case: Case, play: EpisodeResult) -> bool:
        """Whether a lost worker is most likely an ailment already pinned, which saves another wait."""
        strange = {step.tool for step in play.episode.steps if step not in case.reference.steps}
        for key, ailment in self.ailments.items():
            if ailment.code == code and (ailment.subject in strange or ailment.family != "step"):
                self.tasks[key].add(case.id)
                return True
        return False

    def _pin(self, case: Case, episode: Episode, failure: Failure) -> Failure:
        """A lost worker tells nothing, so ever longer beginnings are played until one is lost."""
        stage = self.stage
        beginnings = [
            (episode.doing(episode.steps[:count]), "step") for count in range(len(episode.steps) + 1)
        ]
        for beginning, until in (*beginnings, (episode, "truth"), (episode, "reward")):
            # With the whole deadline, as the search's shorter one proves nothing.
            (play,) = stage.run([(case, beginning)], until=until)
            if play.failure:
                step = len(beginning.steps) - 1 if until == "step" and beginning.steps else None
                phase = "reset" if until == "step" and step is None else until
                return play.failure._replace(phase=phase, step=step)
        if failure.outcome == "timeout":
            stage.patience = stage.pool.timeout
            self.outcomes["timeout"] -= 1
            case.plays[episode] = play
            return failure._replace(phase="slow")
        return failure._replace(phase="reward")

    def shrunk(self, ailment: HealthProblem) -> HealthProblem:
        """The same crash or hang in the fewest steps."""
        failure, stage, case = ailment.play.failure, self.stage, ailment.case
        if failure is None:
            return ailment
        best, waits = ailment.play, 0

        def holds(episodes: list[Episode]) -> list[bool]:
            nonlocal best, waits
            if waits >= _SHRINKING_HANGS or not (play := stage.play([(case, episodes[0])])[0]):
                return []
            found = play.failure
            same = found and (found.detail == failure.detail or found.outcome == failure.outcome == "timeout")
            if same:
                best, waits = play, waits + (failure.outcome == "timeout")
            return [bool(same)]

        def smaller(episode: Episode) -> list[Episode]:
            # The step that fails stays last.
            kept = episode.steps[-1:] if failure.step is not None else ()
            rest = episode.steps[: len(episode.steps) - len(kept)]
            return [episode.doing((*steps, *kept)) for steps in without_runs(rest)]

        start = ailment.play.episode
        if failure.step is not None:
            start = Episode(start.steps[: failure.step + 1], "")
            best = EpisodeResult(start, ailment.play.steps[: failure.step])
        last = len(shrink(start, smaller, holds, batch=1).steps) - 1
        best.failure = failure._replace(step=None if failure.step is None else last)
        return replace(ailment, play=best)
