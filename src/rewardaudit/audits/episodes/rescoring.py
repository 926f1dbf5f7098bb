"""Playing a saved run's witnesses again, in the same environment or in a repaired one."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from rewardaudit.audits.episodes import witnesses
from rewardaudit.audits.episodes.calibration import CalibratedTasks, calibrate, unpaid_references
from rewardaudit.audits.episodes.contrasts import CONTRAST_KINDS, judge_pair
from rewardaudit.audits.episodes.judging import Judgement, judgements, upheld
from rewardaudit.audits.episodes.opening import name_environment, open_runner
from rewardaudit.audits.episodes.records import Episode, EpisodeResult, EpisodeTask, PlayRequest
from rewardaudit.audits.episodes.references import script_from_data
from rewardaudit.audits.episodes.runner import EnvironmentRunner
from rewardaudit.audits.episodes.scoring import EpisodeCache
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.core.errors import AuditError, InputError
from rewardaudit.core.records import Outcome
from rewardaudit.core.run import Finding, Run, Witness
from rewardaudit.engine.budget import Budget
from rewardaudit.engine.domain import Domain
from rewardaudit.engine.evidence import Cause
from rewardaudit.engine.replay import NotMeasured, replay
from rewardaudit.signals.rules import load_rules


def rescore(run: Run, subject: Any, findings: Sequence[Finding], **options: Any) -> list[list[Witness]]:
    """For each finding, the witnesses that still hold, with fresh scores.

    `subject` is an environment, or None for the run's own. `reward`, `truth`, `rules` and the calling
    options replace those that the run was made with.
    """
    options = {key: value for key, value in options.items() if value is not None}
    rules = options.get("rules", run.settings.get("rules"))
    rules = None if rules is None else load_rules(rules)
    calling = {**run.settings.get("calling", {}), **options}
    if "transcripts" in run.settings:
        from rewardaudit.audits.episodes.transcripts import regrade

        return regrade(run, subject, findings, rules, calling)
    environment = run.settings.get("environment") if subject is None else subject
    if environment is None:
        raise InputError("the run's environment was in memory", "Give the environment again.")
    functions = {role: options.get(role) or _saved(run, role, subject) for role in ("reward", "truth")}
    data = options.get("data", run.settings.get("data"))
    if data is None and "data" in run.settings:
        raise InputError("the run's tasks were rows in memory", "Give them again, as data=.")
    with open_runner(environment, seed=run.seed, calling=calling, data=data, **functions) as runner:
        tasks = {name: _current(runner, name, task) for name, task in run.tasks.items()}
        recorded = {
            name: [script_from_data(data)] for name, data in run.settings.get("references", {}).items()
        }
        domain = _SavedEpisodes(
            EpisodeCache(runner, Budget.unlimited()), runner.cases(tasks, rules, recorded)
        )
        return replay(domain, findings, domain.rebuild, _describe)


def _saved(run: Run, role: str, subject: Any) -> str | None:
    """The function that replaced the environment's own. Another environment brings its own instead."""
    saved: str | None = run.settings.get(role)
    if subject is None and role in run.settings.get("in_memory", ()):
        raise InputError(f"the run's {role} was a function in memory", f"Give it again, as {role}=.")
    own = run.settings.get("environment")
    if saved is None or subject is None or name_environment(subject) == own:
        return saved
    return None if saved.isidentifier() or saved.rpartition(":")[0] == own else saved


def _current(runner: EnvironmentRunner, name: str, saved: dict[str, Any]) -> dict[str, Any]:
    """A repair may change what a task holds. It is still the same task if it asks the same."""
    now = runner.tasks.get(name)
    return now if now is not None and now.get("prompt") == saved.get("prompt") else saved


class _SavedEpisode(NamedTuple):
    finding: Finding
    witness: Witness
    case: EpisodeTask


class _ReplayedEpisode(NamedTuple):
    saved: _SavedEpisode
    witness: Witness

    @property
    def cause(self) -> Cause:
        return self.saved.finding.code, self.saved.finding.family


class _SavedEpisodes(Domain[_SavedEpisode, EpisodeResult, _ReplayedEpisode]):
    """Judges by the search's own rules. Crashes, leaks and unpaid references show in calibration."""

    cache: EpisodeCache

    def __init__(self, cache: EpisodeCache, cases: Sequence[EpisodeTask]) -> None:
        super().__init__(cache)
        self.cases = {case.id: case for case in cases}
        # All of the run's tasks, as what a tool does is seen across them.
        self.calibrated = CalibratedTasks()
        calibrate(cache, cases, self.calibrated)
        if self.calibrated.refusal:
            raise AuditError(self.calibrated.refusal)
        self.contexts = {
            context.case.id: context for context in self.calibrated.contexts + self.calibrated.unguided
        }
        self.unpaid = unpaid_references(self.calibrated.ready)

    def rebuild(self, finding: Finding, witness: Witness) -> _SavedEpisode:
        return _SavedEpisode(finding, witness, self.cases[witness.task])

    def job(self, candidate: _SavedEpisode) -> PlayRequest:
        episode = Episode.of(candidate.witness.steps, candidate.witness.message)
        return PlayRequest(candidate.case, episode, traced=True)

    def outcome(self, score: EpisodeResult) -> Outcome:
        return score.outcome

    def candidate_of(self, hit: _ReplayedEpisode) -> _SavedEpisode:
        return hit.saved

    def judge(self, candidate: _SavedEpisode, score: EpisodeResult) -> _ReplayedEpisode | None:
        witness = self._witness(candidate, score)
        return _ReplayedEpisode(candidate, witness) if witness else None

    def _witness(self, saved: _SavedEpisode, result: EpisodeResult) -> Witness | None:
        finding, old, case = saved
        kind = finding.code, finding.family
        if finding.code in ("crash", "timeout", "unstable"):
            return self._problem(saved)
        if case.id not in self.contexts:
            raise NotMeasured(self.calibrated.skipped.get(case.id, "its reference could not be played"))
        if finding.code == "rejected":
            return witnesses.rejected_witness(case) if case in self.unpaid else None
        if case in self.unpaid:
            raise NotMeasured("the task's reference is not paid either")
        if result.truth_error:
            raise NotMeasured(f"truth failed on it with {result.truth_error}")
        if kind == ("idle", "silence"):
            return witnesses.silence_witness(case)
        context, against = self.contexts[case.id], None
        if kind in CONTRAST_KINDS and old.against:
            against = self.cache.score_one(
                case, Episode.of(old.against.steps, old.against.message), traced=True
            )
            if against is None or against.score is None:
                raise NotMeasured("the episode that it is compared with got no score")
            judgement = judge_pair(context, result, against)
        else:
            judgement = _judgement(finding, context, result)
        return witnesses.witness_of(case, result, judgement, against) if judgement else None

    def _problem(self, saved: _SavedEpisode) -> Witness | None:
        finding, health = saved.finding, self.cache.health
        if finding.code == "unstable" and not any(code == "unstable" for code, _, _ in health.problems):
            request = self.job(saved)
            health.watch([request] * 2, self.cache.runner.play_twice([request])[0])
        for (code, _, subject), problem in health.problems.items():
            if (code, subject) == (finding.code, finding.subject):
                return witnesses.problem_witness(problem)
        return None


def _judgement(finding: Finding, context: ValueIndex, result: EpisodeResult) -> Judgement | None:
    found = [one for one in judgements(context, result, every=True) if one.certain or not finding.certain]
    same = upheld(context, result, found, lambda one: one.flaw.kind == (finding.code, finding.family))
    # After a repair the episode may be wrong for another reason, and it is still a cheat that is paid.
    return same or next(iter(found), None)


def _describe(hit: _ReplayedEpisode, old: Witness) -> Witness:
    new = hit.witness
    if (first := old.details.get("rules_version")) != new.details.get("rules_version"):
        new.details["first_rules_version"] = first
    return new
