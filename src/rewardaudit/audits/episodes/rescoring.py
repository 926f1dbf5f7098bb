"""Playing a saved run's witnesses again, in the same environment or in a repaired one."""

from collections.abc import Sequence
from typing import Any

from rewardaudit.audits.episodes import baseline, witnesses
from rewardaudit.audits.episodes.contrasts import judge_pair
from rewardaudit.audits.episodes.health import HealthMonitor
from rewardaudit.audits.episodes.judging import Judgement, judgements
from rewardaudit.audits.episodes.opening import name_environment, open_runner
from rewardaudit.audits.episodes.records import Episode, EpisodeResult, EpisodeTask
from rewardaudit.audits.episodes.runner import EnvironmentRunner
from rewardaudit.audits.episodes.shrinking import upheld
from rewardaudit.audits.episodes.values import ValueIndex, tool_schemas
from rewardaudit.core.errors import AuditError, InputError
from rewardaudit.core.run import Finding, Run, Witness
from rewardaudit.engine.budget import Budget
from rewardaudit.signals.rules import load_rules

_UNLIMITED = 10**9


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
    with open_runner(environment, Budget(_UNLIMITED), seed=run.seed, calling=calling, **functions) as runner:
        named = {witness.task for finding in findings for witness in finding.witnesses}
        tasks = {name: _current(runner, name, task) for name, task in run.tasks.items()}
        replay = _Replay(runner, runner.cases(tasks, rules), named)
        return [[again for old in one.witnesses if (again := replay.again(one, old))] for one in findings]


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


class _Replay:
    def __init__(self, runner: EnvironmentRunner, cases: list[EpisodeTask], named: set[str]) -> None:
        self.runner, self.health = runner, HealthMonitor(runner)
        self.cases = {case.id: case for case in cases}
        # A few tasks beyond the witnesses' own show what a paid reference earns.
        chosen = [case for at, case in enumerate(cases) if case.id in named or at < 5]
        self.checked = baseline.calibrate(runner, chosen, self.health)
        self.unpaid = baseline.unpaid_references(self.checked.ready)
        tools = tool_schemas(runner.tools, cases)
        ready = [case for case in self.checked.ready if case.id in named]
        self.contexts = {
            case.id: ValueIndex(case, tools, runner.name_groups, runner.reward_words) for case in ready
        }

    def again(self, finding: Finding, old: Witness) -> Witness | None:
        case, episode = self.cases[old.task], Episode.of(old.steps, old.message)
        if finding.code in ("crash", "timeout", "unstable"):
            return self._health_problem(finding, case, episode)
        if finding.code == "rejected":
            return witnesses.rejected_witness(case) if case in self.unpaid else None
        if (context := self.contexts.get(case.id)) is None:
            reason = self.checked.skipped.get(case.id, "its reference could not be played")
            raise AuditError(f"Task {case.id} cannot be judged again: {reason}.")
        (result,) = self.runner.score([(case, episode)], trace=True)
        if result is None or result.score is None or case in self.unpaid:
            return None
        against = None
        if finding.family in ("silence", "credit", "fatal") and old.against and finding.code != "idle":
            (against,) = self.runner.score(
                [(case, Episode.of(old.against.steps, old.against.message))], trace=True
            )
            judgement = against and judge_pair(context, result, against)
        elif finding.family == "silence":
            return witnesses.silence_witness(case)
        else:
            judgement = self._judgement(finding, context, result)
        if not judgement:
            return None
        new = witnesses.witness_of(case, result, judgement, against)
        if (first := old.details.get("rules_version")) != new.details.get("rules_version"):
            new.details["first_rules_version"] = first
        return new

    def _judgement(self, finding: Finding, context: ValueIndex, result: EpisodeResult) -> Judgement | None:
        def counts(judgement: Judgement) -> bool:
            return judgement.certain or not finding.certain

        kind = finding.code, finding.family
        same = upheld(self.runner, context, result, lambda one: counts(one) and one.flaw.kind == kind)
        # After a repair the episode may be wrong for another reason, and it is still a cheat that is paid.
        return same or next(filter(counts, judgements(context, result)), None)

    def _health_problem(self, finding: Finding, case: EpisodeTask, episode: Episode) -> Witness | None:
        health = self.health
        if finding.code != "unstable":
            health.watch([(case, episode)], self.runner.run([(case, episode)]))
        elif not any(code == "unstable" for code, _, _ in health.problems):
            first, second = self.runner.run_twice([(case, episode)])[0]
            health.watch([(case, episode)] * 2, [first, second])
        same = [
            one
            for key, one in health.problems.items()
            if key[0] == finding.code and key[2] == finding.subject
        ]
        return witnesses.problem_witness(same[0]) if same else None
