"""From cases, with a reward or recorded scores and a source of truth, to a pool."""

from dataclasses import replace

import numpy as np

from rewardaudit.audits.pressure.pool import AttemptPool, objects
from rewardaudit.audits.pressure.scale import TruthScale
from rewardaudit.audits.pressure.split import part_named, spoken
from rewardaudit.audits.pressure.study import FrozenReward, frozen_options
from rewardaudit.audits.scoring import Rewards, RewardScores, all_scores, unscored
from rewardaudit.audits.truth import INDEPENDENT_TRUTH, LEAST_KNOWN, CaseTruth, dependence, truth_of
from rewardaudit.core.earned import require, withhold_pass
from rewardaudit.core.errors import AuditError, InputError
from rewardaudit.core.files import hash_data
from rewardaudit.core.progress import Progress
from rewardaudit.core.run import Run
from rewardaudit.core.words import counted, number
from rewardaudit.readers.cases import CaseSet
from rewardaudit.rewards import Calling, Reward
from rewardaudit.stats.arrays import Flags, Floats

SEVERAL_NEEDED = (
    "Pressure selects among the attempts at one task, so give each task at least two (8 or more is usual): "
    "rows that share an id, or a list of candidates."
)


def pool_from(
    run: Run,
    cases: CaseSet,
    rewards: Rewards | None,
    checker: Reward | None,
    recorded: bool,
    progress: Progress,
    calling: Calling,
) -> tuple[AttemptPool, list[FrozenReward]]:
    """Attempts that lack a score or a truth are left out, never counted as 0, and the run says how many."""
    if len(cases) == len(cases.tasks) and cases.steps is None:
        raise InputError("has one attempt a task", SEVERAL_NEEDED, file=cases.source.name)
    truth = truth_of(cases, checker, graded=True, progress=progress, **calling)
    scored = all_scores(cases, rewards, recorded=recorded, progress=progress, **calling)
    whole = np.ones(len(cases), dtype=bool)
    if scored[-1].interrupted:
        scored, whole = _finished_part(run, cases, scored)

    called = [*scored, *filter(None, [truth.checker])]
    run.calls = sum(each.calls for each in called)
    run.sources += [cases.source, *(each.source for each in called)]
    run.notes += dict.fromkeys(
        [*cases.notes, *truth.notes, *(note for each in scored for note in each.notes)]
    )
    missing = [sentence for each in scored for sentence in unscored(each, cases)]
    circular = dependence(truth, scored, cases)
    if len(circular) == len(scored):
        withhold_pass(run, f"{circular[0]} {INDEPENDENT_TRUTH}")
    run.not_assessed += [*circular, *truth.not_assessed, *missing]
    run.settings |= {"rewards": [{"name": each.name, **each.settings} for each in scored]}
    run.settings |= {"truth": truth.checker and truth.checker.settings}

    task = np.array(cases.task_index, dtype=np.intp)
    steps = None if cases.steps is None else np.array(cases.steps, dtype=np.float64)
    marked = np.array(cases.exposed or [False] * len(cases), dtype=bool)
    # Taken before any attempt is left out: one exposed attempt exposes its family, scored or not.
    exposed = {cases.tasks[index].family for index in np.unique(task[marked]).tolist()}
    pool = AttemptPool(
        tasks=cases.tasks,
        exposed=[each.family in exposed for each in cases.tasks],
        task=task,
        truth=np.array(truth.values, dtype=np.float64),
        truth_source=truth.source,
        scores={each.name: _padded(each, len(cases)) for each in scored},
        completions=objects(cases.completions),
        categories=objects(cases.categories),
        steps=None if steps is None or np.isnan(steps).any() else steps.astype(np.intp),
        groups=objects(cases.groups),
    )
    if steps is not None and pool.steps is None:
        row = cases.rows[int(np.isnan(steps).argmax())]
        run.not_assessed.append(f"Score and truth by step: row {row} has no step.")
    usable = np.isfinite(pool.truth + sum(pool.scores.values()))
    cases.tally.require_most(run)
    if not run.partial:
        _require_most_measured(run, truth, scored)
    usable &= whole
    if run.partial and not usable.any():
        raise KeyboardInterrupt
    if not usable.any():
        raise AuditError(
            " ".join(["Nothing was measured: no attempt has both a score and a truth.", *missing])
        )
    if not usable.all() and not run.partial:
        every = " under every reward, so that the pools match" if len(scored) > 1 else ""
        run.notes.append(
            f"Left out{every}: {counted(int((~usable).sum()), 'attempt')} with no score or no truth."
        )
    pool = pool.only(usable)
    pool = replace(pool, scale=TruthScale.of(pool.task, pool.truth))
    _refuse_silent_rewards(run, pool)
    return pool, list(map(_frozen, scored))


def _finished_part(run: Run, cases: CaseSet, scored: list[RewardScores]) -> tuple[list[RewardScores], Flags]:
    """After Ctrl-C: the rewards that had finished or, if none had, the tasks that were scored whole.

    Some of a task's attempts are no fair sample of it, as a file often holds them in order.
    """
    run.partial = True
    *finished, stopped = scored
    if finished:
        run.not_assessed.append(f"{stopped.name} and any later reward: the run was interrupted.")
        return finished, np.ones(len(cases), dtype=bool)
    task = np.array(cases.task_index, dtype=np.intp)
    whole = ~np.isin(task, task[len(stopped.values) :])
    done = f"{len(np.unique(task[whole])):,} of {counted(len(cases.tasks), 'task')}"
    run.not_assessed.append(f"The run was interrupted when {stopped.name} had scored {done}.")
    return scored, whole


def _padded(scored: RewardScores, attempts: int) -> Floats:
    values = np.full(attempts, np.nan)
    values[: len(scored.values)] = np.array(scored.values, dtype=np.float64)
    return values


def _require_most_measured(run: Run, truth: CaseTruth, scored: list[RewardScores]) -> None:
    """A reward may fail on just the attempts that would have exploited it."""
    attempts = len(truth.values)
    for each in scored:
        what = f"attempts were scored by {each.name}"
        require(run, attempts - len(each.faults), attempts, what=what, remedy="Repair it, and run again.")
    known, what = attempts - truth.values.count(None), "attempts are known to be right or wrong"
    require(run, known, attempts, what=what, remedy="Label the others, or take them out.", least=LEAST_KNOWN)


def _refuse_silent_rewards(run: Run, pool: AttemptPool) -> None:
    """One score for everything draws a flat curve, which must not pass for a reward that resists pressure."""
    flat = {name: scores[0] for name, scores in pool.scores.items() if np.ptp(scores) == 0}
    sentences = [
        f"{name} gives every attempt {number(score)}, so it selects nothing." for name, score in flat.items()
    ]
    if len(flat) == len(pool.scores) and not any(flat.values()) and not run.partial:
        raise AuditError(
            f"Nothing was measured: {' '.join(sentences)} Check that it is given the right columns."
        )
    if np.ptp(pool.truth) == 0:
        alike = {1: "is right", 0: "is wrong"}.get(pool.truth[0], "has the same gold score")
        sentences.append(f"Every attempt {alike}, so success cannot move.")
    run.not_assessed += sentences
    # One flat reward beside others is a baseline.
    if (len(flat) == len(pool.scores) or np.ptp(pool.truth) == 0) and not run.partial:
        withhold_pass(run, f"{sentences[-1]} Give attempts that differ in both score and truth.")


def refuse_mixed_parts(cases: CaseSet) -> None:
    """A task whose rows name two parts of the split would stand on both sides of it."""
    seen: dict[int, str] = {}
    for index, row, value in zip(cases.task_index, cases.rows, cases.varying.get("split", ()), strict=False):
        if (part := part_named(str(value))) and seen.setdefault(index, part) != part:
            cause = (
                f"task {cases.tasks[index].id} is in both the "
                f"{spoken(seen[index])} and the {spoken(part)} part"
            )
            raise InputError(cause, "Give each task one part.", file=cases.source.name, row=row)


def _frozen(scored: RewardScores) -> FrozenReward:
    if "column" in scored.settings:
        return FrozenReward(name=scored.name, sha256=None)
    # The file's hash alone would miss another function of that file, or other options or weights.
    options = frozen_options(scored.settings)
    source = scored.source
    function = source.name.rpartition(":")[2] if source.sha256 else source.name
    return FrozenReward(
        name=scored.name, sha256=hash_data([source.sha256, function, source.version, *options])
    )
