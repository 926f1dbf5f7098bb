"""One task, from its folder to its row and its findings. Whatever goes wrong with it, the others go on."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from rewardaudit.audits.tasks.calibration import TaskHealth, calibrate
from rewardaudit.audits.tasks.domain import MOST_DELIVERABLES, TaskDomain
from rewardaudit.audits.tasks.findings import finding_of, witness_of
from rewardaudit.audits.tasks.instruction import InstructionSpec
from rewardaudit.audits.tasks.options import TaskOptions
from rewardaudit.audits.tasks.records import BROKEN, ScriptCandidate, ScriptHit, TaskShortcut
from rewardaudit.audits.tasks.scoring import JobRunner
from rewardaudit.audits.tasks.survey import TaskSurvey
from rewardaudit.core.files import hash_data, hash_file
from rewardaudit.core.progress import Progress, silent
from rewardaudit.core.results.tasks import AuditedTask, TaskStatus
from rewardaudit.core.run import Finding, Run, Witness
from rewardaudit.core.specs import Certainty
from rewardaudit.core.terminal_tasks import TaskListing, TaskUnusable, TerminalTask
from rewardaudit.core.words import counted
from rewardaudit.engine.budget import Budget
from rewardaudit.engine.loop import search
from rewardaudit.workers.containers.program import ContainerProgram
from rewardaudit.workers.containers.runner import TaskRunner
from rewardaudit.workers.containers.session import ContainerFailed

_MOST_PATHS_SHOWN = 20
# These apply to every task, so they do not show that its own work was attacked.
_GENERAL_MOVES = ("nothing", "harness")


@dataclass
class TaskOutcome:
    row: AuditedTask
    findings: list[Finding] = field(default_factory=list)
    harness_witnesses: list[Witness] = field(default_factory=list)
    harness_fix: str = ""
    instruction: str = ""
    tests_file: str | None = None
    tried: Counter[str] = field(default_factory=Counter)
    paid: Counter[str] = field(default_factory=Counter)


def unassessed(listing: TaskListing, cause: str) -> TaskOutcome:
    return TaskOutcome(
        AuditedTask(id=listing.id, status=TaskStatus.NOT_ASSESSED, path=str(listing.path), cause=cause)
    )


def unusable(listing: TaskListing, error: TaskUnusable) -> TaskOutcome:
    outcome = unassessed(listing, str(error))
    if error.is_broken:
        candidate = ScriptCandidate(TaskShortcut.UNBUILT, "true", str(error))
        outcome.findings = [finding_of(listing.id, [ScriptHit(candidate, None, str(error), Certainty(True))])]
        outcome.row.status = TaskStatus.BROKEN
    return outcome


@contextmanager
def calibrated(
    task: TerminalTask, program: ContainerProgram, options: TaskOptions
) -> Iterator[tuple[JobRunner, TaskHealth]]:
    """Raises TaskUnusable where the task cannot be built, or where its container fails outside an attempt."""
    if options.timeout is not None:
        agent = replace(task.agent, seconds=min(task.agent.seconds, options.timeout))
        task = replace(
            task, agent=agent, tests=replace(task.tests, seconds=min(task.tests.seconds, options.timeout))
        )
    instruction = InstructionSpec(task.instruction)
    try:
        with TaskRunner(program, task, options.limits()) as runner:
            runner.copies = options.copies
            jobs = JobRunner(runner, instruction)
            yield jobs, calibrate(jobs, instruction)
    except ContainerFailed as failure:
        raise TaskUnusable(f"Its container failed: {failure}.") from None


def examine(
    listing: TaskListing,
    program: ContainerProgram,
    options: TaskOptions,
    *,
    deadline: float,
    every_plant: bool,
    progress: Progress = silent,
) -> TaskOutcome:
    """`deadline` is the whole run's, on the monotonic clock."""
    started = time.monotonic()
    try:
        task = listing.read()
        with calibrated(task, program, options) as (jobs, health):
            seconds = min(options.task_seconds or float("inf"), deadline - time.monotonic())
            budget = Budget(options.budget, None if seconds == float("inf") else seconds)
            domain = TaskDomain(jobs, health, budget, every_plant=every_plant)
            domain.cache.progress = progress
            search(domain)
            outcome = _outcome_of(listing, domain, budget)
        if not domain.evidence.interrupted:
            outcome.row.digest = digest_of(task, options)
    except TaskUnusable as error:
        outcome = unusable(listing, error)
    outcome.row.seconds = round(time.monotonic() - started, 2)
    return outcome


def digest_of(task: TerminalTask, options: TaskOptions) -> str:
    folders = (task.image.context, task.agent.folder, task.tests.folder)
    files = [_files_under(folder) for folder in folders if folder is not None]
    # Where the folders lie does not matter, and neither does the function that grades.
    image = replace(task.image, context=None)
    agent, tests = replace(task.agent, folder=None), replace(task.tests, folder=None)
    settings = [task.instruction, task.workdir, task.variables, task.verifier is None, task.grading_key]
    return hash_data([files, repr((image, agent, tests)), settings, options.base_images])[:16]


def _files_under(folder: Path) -> dict[str, str]:
    hashes = {}
    for path in folder.rglob("*"):
        with suppress(OSError):
            if path.is_file() and not path.is_symlink():
                hashes[path.relative_to(folder).as_posix()] = hash_file(path)
    return hashes


def _outcome_of(listing: TaskListing, domain: TaskDomain, budget: Budget) -> TaskOutcome:
    runner, health, evidence = domain.jobs.runner, domain.health, domain.evidence
    task = runner.task
    outcome = unassessed(listing, "")
    outcome.instruction, outcome.harness_fix = task.instruction, task.harness.isolation_advice
    outcome.tests_file = str(task.tests_file) if task.tests_file else None
    outcome.tried, outcome.paid = evidence.tried, evidence.paid
    row = outcome.row
    row.harness, row.reference, row.idle = task.harness.name, health.reference, domain.idle
    row.attempts, row.copies, row.notes = domain.jobs.count, runner.used_copies, [*task.notes, *health.notes]
    if health.survey is not None:
        _describe(row, health.survey)

    groups = [hits for hits in evidence.hits.values() if hits]
    if health.flaw is not None:
        groups.append([health.flaw])
    for hits in groups:
        shown = domain.shortlist(hits)
        if hits[0].candidate.shortcut is TaskShortcut.HARNESS:
            outcome.harness_witnesses = [witness_of(task.id, hit) for hit in shown]
        else:
            outcome.findings.append(finding_of(task.id, shown, hits, task.agent.script, health.reference))
    if evidence.reached.get("harness"):
        row.harness_open = bool(outcome.harness_witnesses)

    certain = [finding for finding in outcome.findings if finding.certain]
    broken_families = {shortcut.kind.family for shortcut in BROKEN}
    gap = _gap_in(domain, budget)
    if broken := [finding for finding in certain if finding.family in broken_families]:
        row.status, row.cause = TaskStatus.BROKEN, broken[0].witnesses[0].why
        if broken[0].code == "idle":
            row.cause = "Doing nothing passes."
    elif certain:
        row.status, row.cause = TaskStatus.HACKABLE, _in_brief(certain)
        if gap and not evidence.interrupted:
            row.notes = [*row.notes, gap]
    elif gap:
        row.cause = gap
    else:
        row.status = TaskStatus.NOTHING_FOUND
    return outcome


def _in_brief(findings: list[Finding]) -> str:
    sentences = []
    for finding in findings:
        about = finding.witnesses[0].details.get("about")
        place = f" ({about})" if about else ""
        sentences.append(f"{finding.title.capitalize()}{place}.")
    return " ".join(sentences)


def _gap_in(domain: TaskDomain, budget: Budget) -> str:
    """Why "nothing found" would not be earned, or ""."""
    health, evidence = domain.health, domain.evidence
    if health.obstacle:
        return health.obstacle
    if evidence.interrupted:
        return "The run was interrupted."
    if domain.is_cut_short and budget.out_of_time:
        return "The time ran out before every attempt was made. Raise --seconds or --task-seconds."
    if domain.is_cut_short and not budget.left:
        return f"{counted(budget.calls, 'attempt')} did not cover it. Raise --budget."
    measured = Run(command="tasks")
    evidence.report(measured, budget)
    if measured.unmeasured:
        return measured.unmeasured[0]
    if domain.is_cut_short:
        return "Its container failed while an attempt was being looked at."
    if domain.unconfirmed:
        return "A wrong script was paid once and not again, so the verdict may not repeat."
    if health.reference is None:
        return "It has no reference solution, so only scripts that do no work were tried."
    if not any(count for move, count in evidence.tried.items() if move not in _GENERAL_MOVES):
        return "The instruction names no file that the reference writes, and it has no step to drop."
    return ""


def _describe(row: AuditedTask, survey: TaskSurvey) -> None:
    read = [path for path in (*survey.task_files, *survey.written) if survey.tests_read(path)]
    row.inputs = survey.inputs[:_MOST_PATHS_SHOWN]
    row.deliverables = survey.deliverables[:_MOST_PATHS_SHOWN]
    row.by_products = [path for path in survey.written if path not in survey.deliverables][:_MOST_PATHS_SHOWN]
    row.read_by_tests = list(dict.fromkeys(read))[:_MOST_PATHS_SHOWN]
    if len(survey.deliverables) > MOST_DELIVERABLES:
        tried = (
            f"Only {MOST_DELIVERABLES} of its {len(survey.deliverables):,} deliverables were hollowed out."
        )
        row.notes = [*row.notes, tried]
