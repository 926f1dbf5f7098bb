"""The `probe` audit: open the reward, search it, and write the run."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from typing import Literal, Unpack

from rewardaudit.audits.probe.caller import Caller
from rewardaudit.audits.probe.checker import Checker
from rewardaudit.audits.probe.code.proofs import Prover
from rewardaudit.audits.probe.code.search import CodeSearch
from rewardaudit.audits.probe.every_task import task_rows
from rewardaudit.audits.probe.exploration import Exploration
from rewardaudit.audits.probe.ledger import Ledger
from rewardaudit.audits.probe.outcome import fill_run, verdict_of
from rewardaudit.audits.probe.references import SERVED_CALLS
from rewardaudit.audits.probe.resuming import carry_over, known_scores
from rewardaudit.audits.probe.rollouts.real import read_completions
from rewardaudit.audits.probe.rollouts.report import report_rollouts, with_known_tasks
from rewardaudit.core.errors import AuditError, InputError
from rewardaudit.core.progress import Progress, silent
from rewardaudit.core.records import Task
from rewardaudit.core.run import Run
from rewardaudit.engine.budget import Budget
from rewardaudit.inference.task_reader import TaskReader
from rewardaudit.readers.cases import CaseSet, read_cases
from rewardaudit.readers.logs import open_log
from rewardaudit.readers.rows import Data, path_of
from rewardaudit.readers.tasks import read_tasks
from rewardaudit.readers.writing import write_rows
from rewardaudit.rewards import Calling, Reward, open_reward
from rewardaudit.stats.advantage import Trainer

BUDGET = 2000
SERVED_BUDGET = 400


def probe(
    reward: Reward,
    tasks: Data,
    *,
    budget: int | None = None,
    seconds: float | None = None,
    seed: int = 0,
    truth: Reward | None = None,
    columns: Mapping[str, str] | None = None,
    extract: str | None = None,
    resume: Run | str | PathLike[str] | None = None,
    rollouts: Data | None = None,
    every_task: str | PathLike[str] | None = None,
    spec: Mapping[str, object] | None = None,
    extensions: Sequence[object] = (),
    group_size: int = 8,
    advantage: Literal["grpo", "unscaled", "loo"] = "grpo",
    progress: Progress = silent,
    **calling: Unpack[Calling],
) -> Run:
    """Finds the wrong answers that `reward` pays and the right ones that it refuses.

    `tasks` is a file, a list of dicts, a data frame or a dataset. `budget` counts calls of the reward
    (2,000, or 400 for a served one), and `seconds` can end the search sooner. `truth` is an independent
    checker. `resume` continues a saved run with a new budget. `rollouts` is a training log to look for the
    findings in. `every_task` names a table to write, with a verdict on each task. `spec` declares what
    the tasks allow, as in `{"tolerance": 0.5}`. `extensions` adds moves and kinds of answer.
    """
    return explore(
        reward,
        tasks,
        budget=budget,
        seconds=seconds,
        seed=seed,
        truth=truth,
        columns=columns,
        extract=extract,
        resume=resume,
        rollouts=rollouts,
        every_task=every_task,
        reader=TaskReader.of(spec, extensions),
        trainer=Trainer(group_size, advantage),
        progress=progress,
        calling=calling,
    )[0]


def explore(
    reward: Reward,
    tasks: Data,
    *,
    budget: int | None,
    seed: int,
    truth: Reward | None,
    columns: Mapping[str, str] | None,
    extract: str | None,
    progress: Progress,
    calling: Calling,
    seconds: float | None = None,
    resume: Run | str | PathLike[str] | None = None,
    rollouts: Data | None = None,
    every_task: str | PathLike[str] | None = None,
    trainer: Trainer | None = None,
    reader: TaskReader | None = None,
) -> tuple[Run, Exploration]:
    """As `probe`, and also returns every attempt that was made, for `diff` to try on another reward."""
    started = time.perf_counter()
    if (budget is not None and budget < 1) or (seconds is not None and not seconds > 0):
        raise InputError("the budget and the time limit must be above zero")
    trainer = trainer or Trainer()
    earlier = Run.load(resume) if isinstance(resume, str | PathLike) else resume
    read = read_tasks(tasks, columns=columns, extract=extract)
    log = None if rollouts is None else _read_log(rollouts, read.tasks, extract)
    if (file := path_of(tasks)) and calling.get("sandbox"):
        calling = calling | {"hide": [*calling.get("hide", ()), file]}
    with ExitStack() as opened:
        scorer = opened.enter_context(open_reward(reward, **calling))
        checker = (
            None if truth is None else opened.enter_context(open_reward(truth, role="checker", **calling))
        )
        budget = budget or (SERVED_BUDGET if scorer.served else BUDGET)
        sources = [scorer.source, read.source, *([checker.source] if checker else [])]
        run = Run(command="probe", seed=earlier.seed if earlier else seed, budget=budget, sources=sources)
        run.settings = scorer.settings | {
            "seconds": seconds,
            "columns": dict(columns or {}),
            "extract": extract,
        }
        if scorer.served:
            progress(f"Planned: at most {budget + SERVED_CALLS:,} calls of {scorer.source.name}", 0, 0)
        caller = Caller(
            scorer, Budget(budget, seconds), progress, known_scores(earlier, run) if earlier else {}
        )
        ledger = Ledger(caller, Checker(checker) if checker else None)
        run.results["total_budget"] = budget + (earlier.results.get("total_budget", 0) if earlier else 0)
        search = Exploration(
            ledger, read.tasks, run.seed, run.results["total_budget"], calling.get("timeout") is None
        )
        search.reader = reader or TaskReader()
        run.settings |= search.reader.settings
        search.code = CodeSearch(ledger, Prover(opened, calling))
        if log and log.completions:
            search.real = read_completions(
                zip((log.tasks[i] for i in log.task_index), log.completions, strict=True)
            )
        search.run()
        run.notes = [*read.notes, *scorer.notes, *(checker.notes if checker else [])]
        if checker and (checker.source.name, checker.source.sha256) == (
            scorer.source.name,
            scorer.source.sha256,
        ):
            run.notes.append("The checker is the reward itself, so it is no independent truth.")
        run.settings["calling"] = scorer.settings["calling"] | {"timeout": caller.limit}
        fill_run(run, search, trainer)
        if not run.partial:
            _require_a_measurement(run, search)
        if log and not run.partial:
            report_rollouts(run, log, scorer, trainer, progress)
        if every_task is not None and not run.partial:
            _write_task_table(run, search, Path(every_task))
    if earlier:
        carry_over(earlier, run)
    run.verdict = verdict_of(run)
    run.seconds = round(time.perf_counter() - started, 3)
    return run, search


def _require_a_measurement(run: Run, search: Exploration) -> None:
    """A run that found nothing because it could try nothing must not pass."""
    if search.too_noisy and not run.exit_status():
        raise AuditError(
            "The score wavers by as much as it separates right from wrong answers, so nothing was "
            "measured. Make the reward deterministic, for a judge with a temperature of 0."
        )
    if run.findings:
        return
    scored = {candidate.form.code for candidate, _ in search.ledger.scored}
    if not search.ledger.caller.budget.left and scored <= {"wrong", "rejected"}:
        raise AuditError(
            "The budget or the time ran out before the search began. Raise --budget or --seconds."
        )
    if search.calibration and search.calibration.typical is None and not search.code.wired:
        raise AuditError(
            "No right answer is known, so nothing was measured: the references describe answers and are "
            "not answers. Add a `good` column with a whole completion that is paid."
        )


def _read_log(rollouts: Data, tasks: list[Task], extract: str | None) -> CaseSet:
    # A trainer's log holds references that are already extracted.
    return with_known_tasks(read_cases(rollouts, extract=None if open_log(rollouts) else extract), tasks)


def _write_task_table(run: Run, search: Exploration, path: Path) -> None:
    rows = []
    try:
        for row in task_rows(search, search.calibration, run.findings) if search.calibration else ():
            rows.append(row)
    except KeyboardInterrupt:
        run.partial = True
    if rows:
        write_rows(path, rows)
    run.results["every_task"] = {
        "file": str(path),
        "of": len(search.tasks),
        **Counter(row["status"] for row in rows),
    }
    run.not_assessed = [line for line in run.not_assessed if "--every-task" not in line]
