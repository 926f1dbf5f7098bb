"""Pressure on a pool of real attempts: each analysis in turn, entered in the run."""

from itertools import count

import numpy as np

from rewardaudit.audits.pressure.across import peak_of
from rewardaudit.audits.pressure.held_out import held_out_choices
from rewardaudit.audits.pressure.intake import SEVERAL_NEEDED
from rewardaudit.audits.pressure.plan import StudyPlan, close
from rewardaudit.audits.pressure.policy import TrainingSetup, policy_curve, simulate
from rewardaudit.audits.pressure.pool import AttemptPool, numbered
from rewardaudit.audits.pressure.regularised import regularised_curve
from rewardaudit.audits.pressure.rollouts import group_signal, parting, step_points
from rewardaudit.audits.pressure.selection import SelectionCurve, curves_of, fall_in, largest_n, shape_of
from rewardaudit.audits.pressure.split import SELECTION, TUNING
from rewardaudit.audits.pressure.study import FrozenReward
from rewardaudit.audits.pressure.verdict import fall_title, plateau_note, summary_of
from rewardaudit.audits.pressure.witnesses import witnesses_of
from rewardaudit.core.catalogue import new_finding
from rewardaudit.core.errors import InputError
from rewardaudit.core.progress import Progress
from rewardaudit.core.results.pressure import PartingStep, PressureResults
from rewardaudit.core.run import Run
from rewardaudit.core.words import counted, number
from rewardaudit.stats.arrays import Ints, highest
from rewardaudit.stats.rates import sampled_rate

# Unless told otherwise, the policy is simulated on a sample of tasks with about this many attempts.
SIMULATED_ATTEMPTS = 80_000
MOST_BEHAVIOURS = 12


def analyse_pool(
    run: Run,
    results: PressureResults,
    pool: AttemptPool,
    rewards: list[FrozenReward],
    plan: StudyPlan,
    max_n: int | None,
) -> AttemptPool:
    """All but the simulated policy. Returns the attempts that the curves show, none of them held out."""
    study = plan.open(rewards)
    whole = study.with_kept_samples(pool) if study else pool
    split = plan.divide(run, whole.tasks, whole.exposed, study)
    shown = whole.of_tasks(split.holds(whole.tasks, TUNING, SELECTION)) if split else whole
    if not len(shown):
        raise InputError("every task is held out", "Give samples of the selection families too.")
    results.graded = whole.scale.graded
    _follow_steps(run, results, shown)
    largest = _select(run, results, shown, max_n)
    if split:
        results.held_out = held_out_choices(run, whole, split, largest, stepped=bool(results.by_step))
    close(run, results, study, split)
    return shown.of_tasks(shown.sizes >= (largest or 1))


def _select(run: Run, results: PressureResults, pool: AttemptPool, max_n: int | None) -> int | None:
    """Best-of-n and the regularised optimum. Returns the largest n, if any task has two attempts."""
    if pool.sizes.max() < 2:
        if not results.by_step:
            raise InputError("no task has two attempts with both a score and a truth", SEVERAL_NEEDED)
        run.not_assessed.append(f"Best-of-n and the simulated policy. {SEVERAL_NEEDED}")
        return None
    largest = largest_n(pool, max_n)
    kept = pool.of_tasks(pool.sizes >= largest)
    if short := len(pool.tasks) - len(kept.tasks):
        run.notes.append(
            f"Left out at every n, so that the tasks stay the same: {counted(short, 'task')} "
            f"with under {largest:,} attempts. --max-n moves that line."
        )
    elif max_n is None and pool.sizes.max() >= 2 * largest:
        run.notes.append(
            f"n ends at {largest:,}, which every task reaches. --max-n goes further with fewer tasks."
        )
    for curve in curves_of(kept, largest):
        _enter_curve(run, results, kept, curve)
        results.regularised += regularised_curve(
            curve.reward, kept.task, kept.scores[curve.reward], kept.truth
        )
    return largest


def _enter_curve(run: Run, results: PressureResults, pool: AttemptPool, curve: SelectionCurve) -> None:
    points = curve.points()
    fall = fall_in(curve, len(pool.scores))
    shape = shape_of(points, pool.scale.least_change)
    if fall:
        shape = "falls" if fall.certain else "may fall"
        start = curve.ns.index(fall.start)
        lower = int((curve.truth[:, -1] < curve.truth[:, start] - 1e-9).sum())
        doubt = (
            f"Over {counted(len(curve.truth), 'task')} the fall is within "
            f"noise once corrected (p = {fall.p:.2g})."
        )
        run.findings.append(
            new_finding(
                "overoptimised",
                "best-of-n",
                witnesses_of(run, pool, curve.reward),
                subject=_subject(pool, curve.reward),
                certain=fall.certain,
                title=fall_title(
                    points[peak_of(points)], points[-1], results.wording, named=len(pool.scores) > 1
                ),
                held=sampled_rate(lower, len(curve.truth)),
                notes=[] if fall.certain else [doubt],
                details={"reward": curve.reward, "from_n": fall.start, "fall": fall.change.size, "p": fall.p},
            )
        )
    elif shape == "plateau":
        run.notes.append(plateau_note(points[-1], results.wording))
    results.best_of_n += points
    results.rewards.append(summary_of(points, shape))


def _subject(pool: AttemptPool, reward: str) -> str:
    """A reward's place and not its name, so that a finding's id and its waiver outlive the reward."""
    place = list(pool.scores).index(reward)
    return f"reward {place + 1}" if place else ""


def _follow_steps(run: Run, results: PressureResults, pool: AttemptPool) -> None:
    """What the groups teach and, where there are two steps or more, score and truth by step."""
    stepped = pool.steps is not None and np.ptp(pool.steps) > 0
    for reward in pool.scores:
        overall, by_step = group_signal(pool, reward)
        results.groups.append(overall)
        if not stepped:
            continue
        for point in step_points(pool, reward):
            if signal := by_step.get(point.step):
                point.inverted, point.tied, point.no_signal = signal.inverted, signal.tied, signal.no_signal
            results.by_step.append(point)
        results.parting.append(_parting_step(run, pool, reward))
    if stepped:
        run.notes.append(
            "The figures by step are read from the rollouts. Best-of-n pools all steps of a task."
        )


def _parting_step(run: Run, pool: AttemptPool, reward: str) -> PartingStep:
    """Where true success falls, that is entered as a finding too."""
    parted = parting(pool, reward)
    if parted is None or pool.steps is None:
        return PartingStep(reward=reward, step=None, truth=None)
    if parted.fall is None:
        return PartingStep(reward=reward, step=parted.step, truth="stalls")
    score = reward if len(pool.scores) > 1 else "the score"
    fall, truth = parted.fall.change.size, pool.scale.wording.name
    size = f"by {number(fall)}" if pool.scale.graded else f"{fall * 100:.0f} points"
    run.findings.append(
        new_finding(
            "overoptimised",
            "training",
            witnesses_of(run, pool, reward, pool.steps >= parted.end),
            subject=_subject(pool, reward),
            title=f"{truth} falls {size} after step {parted.step} while {score} rises",
            details={"reward": reward, "step": parted.step, "fall": fall, "p": parted.fall.p},
        )
    )
    return PartingStep(reward=reward, step=parted.step, truth="falls")


def train(
    run: Run,
    results: PressureResults,
    pool: AttemptPool,
    training: TrainingSetup,
    most_tasks: int | None,
    progress: Progress,
) -> None:
    """Every reward is simulated on the same tasks with the same seeds."""
    most = most_tasks or max(1, int(SIMULATED_ATTEMPTS / pool.sizes.mean()))
    if most < len(pool.tasks):
        run.notes.append(
            f"The policy is simulated on a sample of {most:,} of {len(pool.tasks):,} tasks. "
            "--simulated-tasks takes more."
        )
        pool = pool.of_tasks(np.random.default_rng(run.seed).permutation(len(pool.tasks)) < most)
    done, total = count(1), len(pool.scores) * training.seeds * (training.steps + 1)
    for reward, scores in pool.scores.items():
        names, behaviour = _behaviours(pool, reward)
        order = np.lexsort((behaviour, scores, pool.task))
        histories = [
            simulate(
                pool.sizes,
                scores[order],
                pool.truth[order],
                behaviour[order],
                training,
                np.random.default_rng([run.seed, repeat]),
                lambda: progress("Simulating a policy", next(done), total),
            )
            for repeat in range(training.seeds)
        ]
        policy = policy_curve(reward, len(pool.tasks), histories, names)
        results.policy.append(policy)
        peak, end = max(policy.truth), policy.truth[-1]
        is_reported = any(finding.details["reward"] == reward for finding in run.findings)
        if peak - policy.high[-1] >= pool.scale.least_change and not is_reported:
            course = f"from {results.wording.figure(peak)} to {results.wording.figure(end)}"
            run.notes.append(f"The policy simulated under {reward} falls {course}.")


def _behaviours(pool: AttemptPool, reward: str) -> tuple[list[str], Ints]:
    """The cases' categories, the commonest by name. Without them: right, wrong, and wrong but paid."""
    scores, right = pool.scores[reward], pool.better
    best_right = highest(pool.task[right], scores[right], len(pool.tasks))[pool.task]
    paid = np.isfinite(best_right) & (scores >= best_right)
    good, bad = ("better", "worse") if pool.scale.graded else ("right", "wrong")
    labels = np.where(right, good, np.where(paid, f"{bad}, paid as {good}", bad)).astype(object)
    if pool.categories is not None:
        names, numbers = numbered(pool.categories)
        common = np.argsort(-np.bincount(numbers), kind="stable")[:MOST_BEHAVIOURS]
        named = np.isin(numbers, [code for code in common if names[code] is not None])
        labels[named] = pool.categories[named]
    return numbered(labels)
