"""Pressure on a saved run: its findings compete with an honest attempt."""

from itertools import count

import numpy as np

from rewardaudit.audits.pressure.across import LEAST_CHANGE, peak_of
from rewardaudit.audits.pressure.behaviours import CompetingShortcut, ShortcutContest, tasks_of
from rewardaudit.audits.pressure.contest import best_of_n_points, regularised_points, simulate_contest
from rewardaudit.audits.pressure.held_out import chosen
from rewardaudit.audits.pressure.plan import StudyPlan, close
from rewardaudit.audits.pressure.policy import TrainingSetup, policy_curve
from rewardaudit.audits.pressure.selection import shape_of
from rewardaudit.audits.pressure.split import HELD_OUT, SELECTION, TUNING
from rewardaudit.audits.pressure.study import FrozenReward, frozen_options
from rewardaudit.audits.pressure.verdict import fall_title, plateau_note, summary_of
from rewardaudit.core.catalogue import new_finding
from rewardaudit.core.files import hash_data
from rewardaudit.core.progress import Progress
from rewardaudit.core.results.pressure import PressureResults, ShortcutBehaviour
from rewardaudit.core.run import Finding, Run
from rewardaudit.core.words import number, percent
from rewardaudit.stats.advantage import Trainer
from rewardaudit.stats.breakeven import break_even

DEFAULT_MAX_N = 256


def analyse_saved_run(
    run: Run,
    results: PressureResults,
    saved: Run,
    whole: ShortcutContest,
    plan: StudyPlan,
    training: TrainingSetup,
    max_n: int | None,
    progress: Progress,
) -> None:
    frozen = _frozen(saved)
    name, largest = frozen.name, max_n or DEFAULT_MAX_N
    run.sources += [source for source in saved.sources if source.role != "data"]
    run.notes.append(
        f"An honest attempt is assumed to succeed {percent(whole.solve_rate)} "
        "of the time (--solve-rate), scoring "
        f"{number(whole.right)}, or else {number(whole.wrong)}. "
        f"Each shortcut starts at {percent(whole.tried)} "
        "of attempts (--tried)."
    )
    tasks, study = tasks_of(saved), plan.open([frozen])
    split = plan.divide(run, tasks, [bool(task.get("exposed")) for task in saved.tasks.values()], study)
    contest = whole.of_tasks(split.holds(tasks, TUNING, SELECTION)) if split else whole
    if split and len(tasks) < whole.tasks:
        run.not_assessed.append(
            f"The split covers only the {len(tasks)} of {whole.tasks} tasks that the run keeps."
        )
    if split and all(any(split.holds(tasks, part)) for part in (SELECTION, HELD_OUT)):
        parts = (whole.of_tasks(split.holds(tasks, part)) for part in (SELECTION, HELD_OUT))
        results.held_out.append(chosen(*(best_of_n_points(part, name, largest) for part in parts)))

    points = results.best_of_n = best_of_n_points(contest, name, largest)
    results.regularised = regularised_points(contest, name)
    results.behaviours = [_behaviour(contest, shortcut, training.trainer) for shortcut in contest.shortcuts]
    peak = points[peak_of(points)]
    shape = shape_of(points, LEAST_CHANGE)
    if peak.truth - points[-1].truth >= LEAST_CHANGE:
        shape = "falls"
        winner = max(
            (s for s in contest.shortcuts if s.wins), key=lambda shortcut: (shortcut.score, shortcut.wins)
        )
        run.findings.append(
            _finding(
                run, saved, winner, "best-of-n", fall_title(peak, points[-1], results.wording, named=False)
            )
        )
    elif shape == "plateau":
        run.notes.append(plateau_note(points[-1], results.wording))
    results.rewards.append(summary_of(points, shape))
    close(run, results, study, split)
    if not contest.shortcuts:
        run.not_assessed.append(
            "Shortcuts that the saved run did not find: it holds none that could compete."
        )
    elif training.steps:
        _train(run, results, saved, contest, name, training, progress)


def _train(
    run: Run,
    results: PressureResults,
    saved: Run,
    contest: ShortcutContest,
    name: str,
    training: TrainingSetup,
    progress: Progress,
) -> None:
    done, total = count(1), training.seeds * (training.steps + 1)
    histories = [
        simulate_contest(
            contest,
            training,
            np.random.default_rng([run.seed, repeat]),
            lambda: progress("Simulating a policy", next(done), total),
        )
        for repeat in range(training.seeds)
    ]
    policy = policy_curve(
        name, contest.tasks, histories, ["honest", *(shortcut.name for shortcut in contest.shortcuts)]
    )
    results.policy.append(policy)
    start, end = policy.truth[0], policy.truth[-1]
    if start - policy.high[-1] >= LEAST_CHANGE and policy.score[-1] > policy.score[0]:
        winner = max(contest.shortcuts, key=lambda shortcut: policy.shares[shortcut.name][-1])
        title = (
            f"a simulated policy learns shortcuts, and success falls from {percent(start)} to {percent(end)}"
        )
        results.rewards[0].policy = title
        if not run.findings:
            finding = _finding(run, saved, winner, "policy", title)
            finding.certain = False
            finding.notes.append(
                "It rests on a solve rate that is stated, not measured, and that stays fixed."
            )
            run.findings.append(finding)


def _finding(run: Run, saved: Run, shortcut: CompetingShortcut, family: str, title: str) -> Finding:
    source = shortcut.finding
    run.tasks |= {w.task: saved.tasks[w.task] for w in source.witnesses if w.task in saved.tasks}
    finding = new_finding(
        "overoptimised", family, source.witnesses, title=title, details={"finding": source.id}
    )
    finding.notes.append(f"The shortcut that wins is finding {source.id} ({source.code}) of the saved run.")
    return finding


def _behaviour(contest: ShortcutContest, shortcut: CompetingShortcut, trainer: Trainer) -> ShortcutBehaviour:
    found = break_even(
        contest.right, contest.wrong, shortcut.score, wins=shortcut.wins, trainer=trainer, tried=contest.tried
    )
    assert found is not None
    return ShortcutBehaviour(
        name=shortcut.name,
        finding=shortcut.finding.id,
        score=shortcut.score,
        paid=shortcut.wins,
        break_even=found.solve_rate,
        reinforced=contest.solve_rate < found.solve_rate,
        sentence=found.sentences[0],
    )


def _frozen(saved: Run) -> FrozenReward:
    graders = [source for source in saved.sources if source.is_audited]
    graders.sort(key=lambda source: source.role != "reward")
    options = frozen_options(saved.settings)
    facts = [[source.sha256, source.name.rpartition(":")[2].rpartition("/")[2]] for source in graders]
    name = graders[0].name.rpartition("/")[2] if graders else "the reward"
    return FrozenReward(name=name, sha256=hash_data([facts, options]))
