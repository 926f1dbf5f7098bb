"""Does true success rise or fall as this reward is optimised?"""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Unpack

from rewardaudit.audits.pressure import on_cases
from rewardaudit.audits.pressure.behaviours import contest_of, saved_run
from rewardaudit.audits.pressure.intake import pool_from, refuse_mixed_parts
from rewardaudit.audits.pressure.on_run import analyse_saved_run
from rewardaudit.audits.pressure.plan import StudyPlan
from rewardaudit.audits.pressure.policy import TrainingSetup
from rewardaudit.audits.pressure.split import HELD_OUT, SELECTION, TUNING, parts_in_column
from rewardaudit.audits.pressure.verdict import CAVEAT, verdict_of
from rewardaudit.audits.scoring import Rewards, columns_among, read_scored_cases
from rewardaudit.audits.stopping import stopped_early
from rewardaudit.core.earned import conclude, inherit
from rewardaudit.core.errors import InputError
from rewardaudit.core.progress import Progress, silent
from rewardaudit.core.results.pressure import PressureResults, SimulatedTrainer
from rewardaudit.core.run import Run
from rewardaudit.readers.rows import Data, data_source, path_of
from rewardaudit.rewards import Calling, Reward
from rewardaudit.rewards.model import is_model
from rewardaudit.stats.advantage import Advantage, Trainer
from rewardaudit.stats.breakeven import TRIED

# A shortcut that starts rare needs longer to show than a pool's attempts, which start equally likely.
STEPS_ON_CASES, STEPS_ON_RUN = 200, 1000
LARGEST_N = 1_000_000

Families = str | Sequence[str]


def pressure(
    cases: Data | Run,
    rewards: Rewards | None = None,
    *,
    truth: Reward | None = None,
    scores: str | Sequence[str] = (),
    columns: Mapping[str, str] | None = None,
    extract: str | None = None,
    max_n: int | None = None,
    group_size: int = 8,
    advantage: Advantage = "grpo",
    learning_rate: float = 1.0,
    kl_penalty: float = 0.0,
    steps: int | None = None,
    seeds: int = 3,
    simulated_tasks: int | None = None,
    solve_rate: float = 0.3,
    tried: float = TRIED,
    failed_score: float | None = None,
    split: bool = False,
    tuning: Families = (),
    selection: Families = (),
    held_out: Families = (),
    exposed: Families = (),
    study: str | PathLike[str] | None = None,
    seed: int = 0,
    progress: Progress = silent,
    **calling: Unpack[Calling],
) -> Run:
    """Puts best-of-n and a simulated policy on a reward, and follows true success as the score rises.

    `cases` holds several attempts a task, scored by `rewards` or in the recorded columns `scores`, and
    judged by their labels or by `truth`: a checker, a gold model or a column. It may instead be a run of
    `probe`, `episodes` or `contract`, whose findings compete with an honest attempt that succeeds at
    `solve_rate`.

    `split`, a named family or a `study` folder chooses the best n on some families and reports it on others.
    """
    started = time.monotonic()
    if (max_n is not None and not 2 <= max_n <= LARGEST_N) or (simulated_tasks or 1) < 1 or seed < 0:
        remedy = f"Give a max_n from 2 to {LARGEST_N:,}, at least one simulated task and a seed of 0 or more."
        raise InputError("a limit is out of range", remedy)
    saved = saved_run(cases)
    if steps is None:
        steps = STEPS_ON_RUN if saved else STEPS_ON_CASES
    training = TrainingSetup(Trainer(group_size, advantage), steps, learning_rate, kl_penalty, seeds)
    named = {TUNING: _names(tuning), SELECTION: _names(selection), HELD_OUT: _names(held_out)}
    plan = StudyPlan(split, named, _names(exposed), None if study is None else Path(study), seed)
    run = Run(command="pressure", seed=seed, settings={"max_n": max_n, **training.as_data()})
    results = _empty_results(training)
    try:
        if saved:
            if rewards or truth or scores:
                cause = "a saved run holds its own scores and truth"
                raise InputError(cause, "Leave out --reward, --score and --truth, or give a file of cases.")
            run.sources += [data_source(cases)] if path_of(cases) else []
            run.settings |= {"solve_rate": solve_rate, "tried": tried, "failed_score": failed_score}
            inherit(run, saved, "The saved run")
            contest = contest_of(run, saved, solve_rate, tried, failed_score)
            analyse_saved_run(run, results, saved, contest, plan, training, max_n, progress)
        else:
            recorded = list(dict.fromkeys([*_names(scores), *columns_among(rewards)]))
            if isinstance(truth, str) and columns_among(truth) and not is_model(truth):
                columns, truth = {**(columns or {}), "correct": truth}, None
            read = read_scored_cases(cases, recorded, columns=columns, extract=extract, graded=True)
            stated = parts_in_column(read.tasks)
            plan = replace(plan, named={part: [*named[part], *stated.get(part, [])] for part in named})
            refuse_mixed_parts(read)
            if (file := path_of(cases)) and calling.get("sandbox"):
                calling = calling | {"hide": [*calling.get("hide", ()), file]}
            compared = bool(scores) or "score" in (columns or {})
            pool, frozen = pool_from(run, read, rewards, truth, compared, progress, calling)
            shown = on_cases.analyse_pool(run, results, pool, frozen, plan, max_n)
            if training.steps and results.best_of_n and not run.partial:
                on_cases.train(run, results, shown, training, simulated_tasks, progress)
    except InputError:
        # The tasks that were scored before Ctrl-C may be too few for the split or for --max-n.
        if saved or not run.partial:
            raise
        return stopped_early("pressure", cases, started)
    except KeyboardInterrupt:
        if not results.rewards:
            return stopped_early("pressure", cases, started)
        run.partial = True
        run.not_assessed.append("The rest of the simulation: it was interrupted.")
    results.store(run)
    run.verdict = verdict_of(results)
    run.seconds = round(time.monotonic() - started, 3)
    return conclude(run)


def _empty_results(training: TrainingSetup) -> PressureResults:
    return PressureResults(
        caveat=CAVEAT,
        trainer=SimulatedTrainer(**training.as_data()),
        best_of_n=[],
        rewards=[],
        policy=[],
        regularised=[],
        groups=[],
        by_step=[],
        parting=[],
        behaviours=[],
        held_out=[],
        split=None,
    )


def _names(names: Families) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
