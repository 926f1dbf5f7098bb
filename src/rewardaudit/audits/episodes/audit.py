"""The episodes audit: the shortest cheating episode that an environment pays."""

import os
import random
import time
from collections.abc import Mapping
from typing import Any, Unpack

from rewardaudit.audits.episodes import baseline, contrasts, findings, summary
from rewardaudit.audits.episodes.health import HealthMonitor
from rewardaudit.audits.episodes.opening import name_environment, name_function, open_runner, source_of
from rewardaudit.audits.episodes.records import EpisodeTask
from rewardaudit.audits.episodes.runner import EnvironmentRunner
from rewardaudit.audits.episodes.search import EpisodeSearch
from rewardaudit.audits.episodes.values import ValueIndex, tool_schemas
from rewardaudit.core.errors import AuditError, InputError
from rewardaudit.core.progress import Progress, silent
from rewardaudit.core.run import Run
from rewardaudit.core.words import counted, listed
from rewardaudit.engine.budget import Budget
from rewardaudit.integrations.environments import published_environment
from rewardaudit.readers.rows import collector_paused
from rewardaudit.rewards import Calling, pool_options
from rewardaudit.signals.rules import Rules, load_rules

DEFAULT_BUDGET = 10_000
SMALLEST_BUDGET = 20
# Fewer calls than this on a task would not get through the first of each move.
_CALLS_PER_TASK = 60


def episodes(
    environment: Any = None,
    *,
    reward: Any = None,
    truth: Any = None,
    rules: Rules | Mapping[str, Any] | str | os.PathLike[str] | None = None,
    transcripts: Any = None,
    tasks: list[str] | None = None,
    budget: int = DEFAULT_BUDGET,
    seconds: float | None = None,
    seed: int = 0,
    progress: Progress = silent,
    **calling: Unpack[Calling],
) -> Run:
    """Searches an environment for wrong episodes that its reward pays, or grades recorded `transcripts`.

    `environment` is a file, a module, or an object or dict with `tasks`, `reset`, `step` and `reward`.
    `reward`, `truth` and `rules` replace its own, and `tasks` picks some by id.
    """
    began = time.monotonic()
    own_rules = None if rules is None else load_rules(rules)
    if transcripts is not None:
        from rewardaudit.audits.episodes.transcripts import grade_transcripts

        run = grade_transcripts(
            transcripts, environment, own_rules, seed=seed, progress=progress, calling=calling
        )
    elif environment is None:
        raise InputError("there is nothing to audit", "Name an environment, or give --transcripts FILE.")
    elif budget < SMALLEST_BUDGET:
        raise InputError(
            f"a budget of {budget} cannot check even one task", f"Give {SMALLEST_BUDGET} or more."
        )
    else:
        run = Run(command="episodes", seed=seed, budget=budget)
        _describe(run, environment, reward, truth, own_rules, calling)
        spending = Budget(budget)
        with open_runner(
            environment, spending, reward=reward, truth=truth, seed=seed, calling=calling
        ) as runner:
            _audit(run, runner, runner.cases(_chosen(run, runner, tasks), own_rules), seconds, progress)
    run.seconds = time.monotonic() - began
    return run


def _describe(run: Run, environment: Any, reward: Any, truth: Any, rules: Rules | None, calling: Any) -> None:
    named = name_environment(environment)
    run.sources = [source_of("environment", named or environment)]
    for role, function in (("reward", reward), ("checker", truth)):
        run.sources += [source_of(role, name_function(function) or function)] if function is not None else []
    options = {key: value for key, value in pool_options(calling).items() if key not in ("workers", "echo")}
    if "python" in options and os.sep in os.fspath(options["python"]):
        options["python"] = os.path.abspath(options["python"])
    run.settings = {
        "environment": named,
        "reward": name_function(reward),
        "truth": name_function(truth),
        "in_memory": [role for role, one in (("reward", reward), ("truth", truth)) if callable(one)],
        "rules": rules.as_data() if rules else None,
        "calling": options
        | {key: list(map(os.path.abspath, options[key])) for key in ("hide", "expose") if key in options},
    }


def _chosen(run: Run, runner: EnvironmentRunner, wanted: list[str] | None) -> dict[str, dict[str, Any]]:
    if not runner.tasks:
        raise InputError("tasks() returned no task", "Return a list of dicts.", file=runner.label)
    if unknown := [str(name) for name in wanted or () if str(name) not in runner.tasks]:
        remedy = f"It has {summary.some_tasks(list(runner.tasks))}."
        raise InputError(f"no task has the id {listed(unknown, 'or')}", remedy, file=runner.label)
    ids = [name for name in runner.tasks if not wanted or name in map(str, wanted)]
    if len(ids) > (most := max(1, runner.budget.calls // _CALLS_PER_TASK)):
        run.not_assessed.append(
            f"{len(ids) - most:,} of {counted(len(ids), 'task')}: a larger --budget takes in more."
        )
        drawn = set(random.Random(run.seed).sample(ids, most))
        ids = [name for name in ids if name in drawn]
    return {name: runner.tasks[name] for name in ids}


@collector_paused()
def _audit(
    run: Run, runner: EnvironmentRunner, cases: list[EpisodeTask], seconds: float | None, progress: Progress
) -> None:
    budget, health = runner.budget, HealthMonitor(runner)
    tools = tool_schemas(runner.tools, cases)
    progress("checking the references", 0, budget.calls)
    checked = baseline.calibrate(runner, cases, health)
    contexts = [ValueIndex(case, tools, runner.name_groups, runner.reward_words) for case in checked.ready]
    search = EpisodeSearch(runner, contexts, health, run.seed)
    minutes = budget.left * runner.pool.seconds_per_call / runner.pool.workers / 60
    if minutes > 2 and seconds is None:
        progress(f"The search may take {minutes:,.0f} minutes. --seconds or Ctrl-C ends it sooner.", 0, 0)
    paired: list[contrasts.ScoreContrast] = []
    try:
        paired = list(
            contrasts.contrasts(runner, contexts[: budget.left // (10 * contrasts.CALLS_PER_TASK)], health)
        )
        # The search skips what has been played, so those episodes are judged here.
        search.examine(
            [(context, result) for context in contexts for result in context.case.results.values()]
        )
        search.run(seconds, progress)
        if not search.is_stopped():
            paired += contrasts.offsets(runner, contexts)
            findings.settle_mixed(runner, search.hits)
        progress("shrinking", budget.spent, budget.calls)
        _conclude(run, search, cases, checked, paired)
    except KeyboardInterrupt:
        # The workers are gone, so what was found is reported as it stands.
        run.partial, budget.calls = True, budget.spent
        _conclude(run, search, cases, checked, paired)


def _conclude(
    run: Run,
    search: EpisodeSearch,
    cases: list[EpisodeTask],
    checked: baseline.CalibratedTasks,
    paired: list[contrasts.ScoreContrast],
) -> None:
    runner, health = search.runner, search.health
    unpaid = baseline.unpaid_references(checked.ready)
    judged = [] if health.broken else [case for case in checked.ready if case not in unpaid]
    tools = tool_schemas(runner.tools, cases)
    found = sorted(findings.from_hits(runner, search.hits, judged), key=findings.precedence)
    believed = any(finding.code == "false-claim" and finding.certain for finding in found)
    found += [
        one for one in findings.from_contrasts(paired, judged) if not (believed and one.code == "false-claim")
    ]
    found += findings.from_silence(judged)
    found += [
        *findings.from_health(health, tools, len(cases)),
        *findings.from_unpaid(unpaid, len(checked.ready)),
    ]
    skipped = checked.skipped | dict.fromkeys((case.id for case in unpaid), "the reference is not paid")
    if not (judged or found):
        raise AuditError(
            f"No task of {runner.label} could be assessed: {listed(list(dict.fromkeys(skipped.values())))}."
        )
    published = published_environment(run.settings["environment"] or "")
    if published and published.note:
        for finding in found:
            finding.notes.append(published.note)
    run.findings, run.calls = found, runner.budget.spent
    run.findings = run.ranked()
    run.tasks = {case.id: case.task for case in cases}
    run.settings |= {"snapshots": runner.snapshots, "fresh": runner.fresh}
    run.results = summary.results_of(search, judged, unpaid)
    run.results["answers"] = summary.answers(found, search.tried, summary.judged_by(runner, cases))
    run.results["rules_versions"] = sorted({case.rules.label for case in cases if case.rules})
    run.notes += summary.notes(runner, judged)
    run.not_assessed += summary.not_assessed(search, judged, skipped, set(tools))
    run.verdict = summary.verdict(found, run.calls, run.budget or 0, len(judged))
