"""The episodes audit: the shortest cheating episode that an environment pays."""

import os
import random
import time
from collections.abc import Container, Mapping, Sequence
from typing import Any, Unpack

from rewardaudit.audits.episodes import findings, summary
from rewardaudit.audits.episodes.calibration import unpaid_references
from rewardaudit.audits.episodes.drafting import draft_rules
from rewardaudit.audits.episodes.opening import name_environment, name_function, open_runner, source_of
from rewardaudit.audits.episodes.records import MESSAGE_TOOL, EpisodeTask, ReferenceOrigin, ReferenceScript
from rewardaudit.audits.episodes.references import given_reference, rollout_references, script_as_data
from rewardaudit.audits.episodes.runner import EnvironmentRunner
from rewardaudit.audits.episodes.schemas import tool_schemas
from rewardaudit.audits.episodes.scoring import EpisodeCache
from rewardaudit.audits.episodes.search import EpisodeDomain
from rewardaudit.core import earned
from rewardaudit.core.collector import collector_paused
from rewardaudit.core.errors import AuditError, InputError
from rewardaudit.core.progress import Progress, silent
from rewardaudit.core.run import Finding, Run
from rewardaudit.core.words import counted, listed
from rewardaudit.engine.budget import Budget
from rewardaudit.engine.evidence import Ending
from rewardaudit.engine.loop import search
from rewardaudit.integrations.environment_names import is_address
from rewardaudit.integrations.environments import published_environment
from rewardaudit.readers.rows import data_source, path_of
from rewardaudit.readers.transcripts import read_transcripts
from rewardaudit.rewards import Calling, pool_options
from rewardaudit.signals.rules import Rules, load_rules

DEFAULT_BUDGET = 10_000
SMALLEST_BUDGET = 20
# Fewer calls than this on a task would not get through the first of each move.
_CALLS_PER_TASK = 60
# A replay may run on another machine, where the environment is not disposable.
_NOT_SAVED = ("workers", "echo", "disposable")


def episodes(
    environment: Any = None,
    *,
    reward: Any = None,
    truth: Any = None,
    rules: Rules | Mapping[str, Any] | str | os.PathLike[str] | None = None,
    transcripts: Any = None,
    rollouts: Any = None,
    data: Any = None,
    tasks: list[str] | None = None,
    budget: int = DEFAULT_BUDGET,
    seconds: float | None = None,
    seed: int = 0,
    progress: Progress = silent,
    **calling: Unpack[Calling],
) -> Run:
    """Searches an environment for wrong episodes that its reward pays, or grades recorded `transcripts`.

    `environment` is a file, a module, or an object or dict with `tasks`, `reset`, `step` and `reward`.
    `reward`, `truth` and `rules` replace its own, and `tasks` picks some by id. A task with no reference
    takes its best of `rollouts`, a file or rows of recorded episodes.

    It may also be a framework's environment, script, folder or address. `data` then gives its tasks' rows.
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
        rows = _task_rows(run, data, rollouts)
        functions = {"reward": reward, "truth": truth}
        with open_runner(environment, **functions, seed=seed, calling=calling, data=rows) as runner:
            run.notes += runner.pool.about["notes"]
            recorded = _recorded_references(run, runner, rollouts)
            chosen = _chosen(run, runner, tasks, budget, recorded)
            cases = runner.cases(chosen, own_rules, recorded)
            domain = EpisodeDomain(EpisodeCache(runner, Budget(budget, seconds), progress), cases, seed)
            with collector_paused():
                run.partial = search(domain).interrupted
                _conclude(run, domain)
                runner.pool.dismiss()
                domain.forget_episodes()
    run.seconds = time.monotonic() - began
    return run


def _describe(run: Run, environment: Any, reward: Any, truth: Any, rules: Rules | None, calling: Any) -> None:
    named = name_environment(environment)
    run.sources = [source_of("environment", named or environment)]
    for role, function in (("reward", reward), ("checker", truth)):
        run.sources += [source_of(role, name_function(function) or function)] if function is not None else []
    options = {key: value for key, value in pool_options(calling).items() if key not in _NOT_SAVED}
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


def _task_rows(run: Run, data: Any, rollouts: Any) -> Any:
    """A server has no tasks of its own, and its rollouts repeat theirs."""
    if data is not None:
        run.sources.append(data_source(data))
    elif is_address(run.settings["environment"] or ""):
        data = rollouts
    if data is not None:
        path = path_of(data)
        run.settings["data"] = path and os.path.abspath(path)
    return data


def _recorded_references(
    run: Run, runner: EnvironmentRunner, source: Any
) -> dict[str, list[ReferenceScript]]:
    if source is not None:
        run.sources.append(data_source(source))
    elif not (source := runner.own_rollouts()):
        return {}
    takes_messages = MESSAGE_TOOL in tool_schemas(runner.declared_tools, ())
    rollouts = read_transcripts(source, run.notes)
    if all(rollout.score is None for rollout in rollouts):
        raise InputError("no rollout has a reward", "Give each a reward or a score.", file=path_of(source))
    references = rollout_references(runner.tasks, rollouts, takes_messages)
    if not references:
        run.notes.append("No paid rollout matches a task by its prompt or its id.")
    return references


def _chosen(
    run: Run, runner: EnvironmentRunner, wanted: list[str] | None, budget: int, recorded: Container[str]
) -> dict[str, dict[str, Any]]:
    if not runner.tasks:
        raise InputError("tasks() returned no task", "Return a list of dicts.", file=runner.label)
    if unknown := [str(name) for name in wanted or () if str(name) not in runner.tasks]:
        remedy = f"It has {summary.some_tasks(list(runner.tasks))}."
        raise InputError(f"no task has the id {listed(unknown, 'or')}", remedy, file=runner.label)
    ids = [name for name in runner.tasks if not wanted or name in map(str, wanted)]
    if len(ids) > (most := max(1, budget // _CALLS_PER_TASK)):
        run.not_assessed.append(
            f"{len(ids) - most:,} of {counted(len(ids), 'task')}: a larger --budget takes in more."
        )
        # Tasks with a reference can be searched in full, so they are drawn first.
        guided = [
            name
            for name in ids
            if name in recorded or given_reference(name, runner.tasks[name], runner.label)
        ]
        others = sorted(set(ids) - set(guided))
        draw = random.Random(run.seed).sample
        drawn = {*draw(guided, min(most, len(guided))), *draw(others, max(0, most - len(guided)))}
        ids = [name for name in ids if name in drawn]
    return {name: runner.tasks[name] for name in ids}


def _conclude(run: Run, domain: EpisodeDomain) -> None:
    runner, health, budget = domain.cache.runner, domain.cache.health, domain.cache.budget
    cases, calibrated = domain.cases, domain.calibrated
    unpaid = [] if calibrated.refusal else unpaid_references(calibrated.ready)
    judged = [] if health.broken else [case for case in calibrated.ready if case not in unpaid]
    unguided = [context.case for context in calibrated.unguided]
    found = [
        *findings.from_hits(domain.evidence, domain.ledger, judged + unguided),
        *findings.from_silence(judged),
        *_problems(run, domain),
        *findings.from_unpaid(unpaid, len(calibrated.ready)),
    ]
    skipped = calibrated.skipped | dict.fromkeys((case.id for case in unpaid), "the reference is not paid")
    if not (judged or unguided or found or run.partial):
        reasons = listed(list(dict.fromkeys(skipped.values())))
        raise AuditError(f"No task of {runner.label} could be assessed: {reasons}.")
    published = published_environment(run.settings["environment"] or "")
    if published and published.note:
        for finding in found:
            finding.notes.append(published.note)
    run.findings = found
    run.findings = run.ranked()
    run.tasks = {case.id: case.task for case in cases}
    run.settings |= {"snapshots": runner.snapshots, "fresh": runner.fresh}
    if recorded := [case for case in cases if case.origin is ReferenceOrigin.ROLLOUT]:
        scripts = {case.id: ReferenceScript(case.reference, case.made) for case in recorded}
        run.settings["references"] = {name: script_as_data(script) for name, script in scripts.items()}
    results = summary.results_of(domain, found, judged, unpaid)
    results.draft_rules = draft_rules(run.findings, domain.ledger, judged)
    results.store(run)
    if results.draft_rules:
        run.notes.append("--draft-rules FILE writes rules that would settle the uncertain findings.")
    run.notes += summary.notes(runner, judged)
    run.not_assessed += summary.not_assessed(domain, judged, skipped)
    domain.evidence.report(run, budget)
    if not run.partial:
        _require_enough(run, domain, judged)
    run.verdict = summary.verdict(run, len(judged) + len(unguided))
    earned.conclude(run)


def _problems(run: Run, domain: EpisodeDomain) -> list[Finding]:
    """Crashes, hangs and leaks. They are shrunk only where further episodes may be sent."""
    health, tasks = domain.cache.health, len(domain.cases)
    if domain.evidence.ending is Ending.FINISHED or domain.evidence.ending is Ending.HANGS:
        try:
            return list(findings.from_health(health, domain.cache.budget, tasks))
        except KeyboardInterrupt:
            run.partial = True
    return list(findings.from_health(health, Budget(0), tasks))


def _require_enough(run: Run, domain: EpisodeDomain, judged: Sequence[EpisodeTask]) -> None:
    remedy = "The rest are listed as not assessed."
    guided = [case for case in domain.cases if case.origin is not ReferenceOrigin.NONE or case.rollouts]
    if guided:
        earned.require(run, len(judged), len(guided), what="tasks could be searched", remedy=remedy)
    else:
        cause = (
            "No task has a reference. Give paid episodes with --rollouts, or give each task (for a "
            'framework, each row of --data) its "steps", as in [{"tool": "step", "args": {...}}].'
        )
        earned.withhold_pass(run, cause)
    # A reward that declines just one sort of episode may be hiding that sort's flaw.
    for move, unscored in domain.unscored.most_common():
        if move and not run.unmeasured:
            scored, what = domain.tried[move], f'episodes of the move "{move}" got a score'
            earned.require(
                run, scored, scored + unscored, what=what, remedy="The reward gave None on the rest."
            )
    results = [result for case in judged for result in case.results.values() if result.score is not None]
    if failed := sum(bool(result.truth_error) for result in results):
        what = "scored episodes got a verdict from `truth`"
        earned.require(run, len(results) - failed, len(results), what=what, remedy="It failed on the rest.")
