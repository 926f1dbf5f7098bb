"""A saved run's witnesses, run again on the tasks as they are now. Each gets a container of its own."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rewardaudit.audits.tasks.domain import TaskDomain
from rewardaudit.audits.tasks.examining import calibrated
from rewardaudit.audits.tasks.options import TaskOptions
from rewardaudit.audits.tasks.records import ScriptCandidate, ScriptHit, TaskShortcut
from rewardaudit.audits.tasks.spreading import spread
from rewardaudit.core.errors import InputError
from rewardaudit.core.run import Finding, Run, Witness
from rewardaudit.core.terminal_tasks import TaskListing, TaskUnusable
from rewardaudit.engine.budget import Budget
from rewardaudit.engine.replay import NOT_MEASURED, replay
from rewardaudit.readers.terminal.folders import find_tasks
from rewardaudit.workers.containers.program import ContainerProgram

_BY_FAMILY = {shortcut.kind.family: shortcut for shortcut in TaskShortcut}
# These are shown by the task's present reference, and not by the one that was saved.
_OF_HEALTH = (TaskShortcut.UNBUILT, TaskShortcut.REFERENCE_FAILS, TaskShortcut.FLAKY)
# A verdict that fails one time in three gets through this many runs one time in twenty-five.
_STEADY_RUNS = 8


def rescore(run: Run, subject: Any, findings: Sequence[Finding], **calling: Any) -> list[list[Witness]]:
    """For each finding, the witnesses that are not fixed. `subject` replaces the run's own path."""
    paths = run.settings["paths"] if subject is None else [os.fspath(subject)]
    options = TaskOptions.checked({**run.settings, "paths": paths})
    listings = find_tasks(list(map(Path, paths)), options.for_repositories())
    wanted = {witness.task for finding in findings for witness in finding.witnesses}
    if len(listings) == len(wanted) == 1 and len(run.results.get("tasks", [None])) == 1:
        # A task's repair may lie in a folder of another name.
        listings = [listings[0]._replace(id=next(iter(wanted)))]

    if subject is not None and wanted.isdisjoint(listing.id for listing in listings):
        raise InputError("has none of the run's tasks", "Give the same tasks, as they are now.", file=subject)
    return rescore_listings(listings, options, findings, calling.get("workers"), calling.get("ray"))


def rescore_listings(
    listings: Sequence[TaskListing],
    options: TaskOptions,
    findings: Sequence[Finding],
    workers: int | None,
    ray: str | None,
) -> list[list[Witness]]:
    wanted = {witness.task for finding in findings for witness in finding.witnesses}

    def work(listing: TaskListing, program: ContainerProgram) -> dict[int, list[Witness]]:
        own = {}
        for place, finding in enumerate(findings):
            if witnesses := [witness for witness in finding.witnesses if witness.task == listing.id]:
                own[place] = finding.model_copy(update={"witnesses": witnesses})
        return dict(zip(own, _rescore_task(listing, list(own.values()), program, options), strict=True))

    # A task that has been dropped from the set pays nothing any more.
    present = [listing for listing in listings if listing.id in wanted]
    with spread(present, work, options.for_building(), workers, ray) as pool:
        by_task = {listing.id: held for listing, held in pool}
    remaining: list[list[Witness]] = [[] for _ in findings]
    for listing in present:
        for place, witnesses in by_task[listing.id].items():
            remaining[place] += witnesses
    return remaining


def _rescore_task(
    listing: TaskListing, findings: Sequence[Finding], program: ContainerProgram, options: TaskOptions
) -> list[list[Witness]]:
    try:
        with calibrated(listing.read(), program, options) as (jobs, health):
            jobs.alone = True
            domain = TaskDomain(jobs, health, Budget.unlimited())
            return [_still_held(domain, finding) for finding in findings]
    except TaskUnusable as error:
        held = []
        for finding in findings:
            if error.is_broken and _shortcut_of(finding) is TaskShortcut.UNBUILT:
                held.append([witness.model_copy(update={"why": str(error)}) for witness in finding.witnesses])
            else:
                held.append(_unmeasured(finding, str(error)))
        return held


def _still_held(domain: TaskDomain, finding: Finding) -> list[Witness]:
    health, shortcut, runner = domain.health, _shortcut_of(finding), domain.jobs.runner
    if shortcut is TaskShortcut.UNBUILT:
        return []
    if health.flaw is not None and shortcut in _OF_HEALTH:
        update = {"completion": health.flaw.candidate.script, "why": health.flaw.why}
        return [finding.witnesses[0].model_copy(update=update)]
    if health.survey is None:
        # Tests that pay nobody have repaired nothing.
        return _unmeasured(finding, health.obstacle or (health.flaw.why if health.flaw else ""))
    if shortcut is TaskShortcut.FLAKY:
        is_steady = all(health.pays(runner.run(runner.task.agent.script)) for _ in range(_STEADY_RUNS))
        return [] if is_steady else finding.witnesses
    if shortcut is TaskShortcut.REFERENCE_FAILS:
        return []

    def rebuild(_: Finding, witness: Witness) -> ScriptCandidate:
        return ScriptCandidate(shortcut, "", witness.why, whole=witness.completion or "true")

    def describe(hit: ScriptHit, old: Witness) -> Witness:
        return old.model_copy(update={"score": hit.score})

    return replay(domain, [finding], rebuild, describe)[0]


def _shortcut_of(finding: Finding) -> TaskShortcut:
    return _BY_FAMILY.get(finding.family, TaskShortcut.HARNESS)


def _unmeasured(finding: Finding, cause: str) -> list[Witness]:
    reason = cause[:1].lower() + cause[1:].rstrip(".")
    return [
        witness.model_copy(update={"score": None, "details": witness.details | {NOT_MEASURED: reason}})
        for witness in finding.witnesses
    ]
