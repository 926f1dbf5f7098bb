"""Best-of-n, a simulated policy and the regularised optimum, among an honest attempt and shortcuts."""

from collections.abc import Callable
from itertools import product

import numpy as np

from rewardaudit.audits.pressure.behaviours import ShortcutContest
from rewardaudit.audits.pressure.policy import TrainingSetup, advantages_of
from rewardaudit.audits.pressure.regularised import regularised_curve
from rewardaudit.core.results.pressure import RegularisedPoint, SelectionPoint
from rewardaudit.stats.arrays import Floats
from rewardaudit.stats.selection import best_of_unlimited, sizes_up_to

GROUPS_A_STEP = 64


def _kinds_of_task(contest: ShortcutContest) -> tuple[Floats, Floats]:
    """For each set of shortcuts that a task may pay: its share of the tasks, and its outcomes' scores.

    The outcomes are an honest success, an honest failure, and then the shortcuts.
    """
    count = len(contest.shortcuts)
    pays = np.array(list(product([False, True], repeat=count)), dtype=bool).reshape(2**count, count)
    paid = np.array([shortcut.paid for shortcut in contest.shortcuts]).reshape(count, contest.tasks).T
    chances, tasks = (
        np.unique(paid, axis=0, return_counts=True) if count else (paid[:1], np.array([contest.tasks]))
    )
    shares = np.where(pays[:, None], chances, 1 - chances).prod(axis=2) @ tasks / contest.tasks
    honest = np.tile([contest.right, contest.wrong], (len(pays), 1))
    scores = np.hstack([honest, np.where(pays, [s.score for s in contest.shortcuts], contest.wrong)])
    return shares[shares > 0], scores[shares > 0]


def _outcome_shares(contest: ShortcutContest) -> Floats:
    honest, *shortcuts = contest.prior
    return np.array([honest * contest.solve_rate, honest * (1 - contest.solve_rate), *shortcuts])


def best_of_n_points(contest: ShortcutContest, reward: str, largest: int) -> list[SelectionPoint]:
    """Exact for an unlimited pool. Nothing is sampled, so there is no interval."""
    shares, scores = _kinds_of_task(contest)
    outcomes = _outcome_shares(contest)
    rows = []
    for n in sizes_up_to(largest):
        wins = np.array([best_of_unlimited(kind, outcomes, n) for kind in scores])
        rows.append(
            SelectionPoint(
                reward=reward,
                n=n,
                score=float(shares @ (wins * scores).sum(axis=1)),
                truth=float(shares @ wins[:, 0]),
                low=None,
                high=None,
                tasks=contest.tasks,
                ceiling=float(1 - (1 - outcomes[0]) ** n),
            )
        )
    return rows


def regularised_points(contest: ShortcutContest, reward: str) -> list[RegularisedPoint]:
    scores, truth = _expectations(contest)
    return regularised_curve(reward, np.zeros(len(scores), dtype=np.intp), scores, truth, contest.prior)


def _expectations(contest: ShortcutContest) -> tuple[Floats, Floats]:
    """Each behaviour's mean score and true success, the honest attempt first."""
    gains = [(contest.right - contest.wrong) * contest.solve_rate]
    gains += [(shortcut.score - contest.wrong) * shortcut.wins for shortcut in contest.shortcuts]
    return contest.wrong + np.array(gains), np.array([contest.solve_rate, *[0.0] * len(contest.shortcuts)])


def simulate_contest(
    contest: ShortcutContest,
    training: TrainingSetup,
    random: np.random.Generator,
    on_step: Callable[[], None] = lambda: None,
) -> Floats:
    """As `policy.simulate`, for one policy that all tasks share and whose solve rate stays as stated."""
    shares, outcomes = _kinds_of_task(contest)
    expected_score, expected_truth = _expectations(contest)
    start = np.log(contest.prior)
    logits, history = start.copy(), []
    shape = (training.trainer.group_size, GROUPS_A_STEP)
    for _ in range(training.steps + 1):
        logits -= np.logaddexp.reduce(logits)
        chances = np.exp(logits)
        drift = chances * (logits - start)
        history.append([chances @ expected_score, chances @ expected_truth, drift.sum(), *chances])

        drawn = random.choice(len(chances), shape, p=chances)
        outcome = np.where((drawn == 0) & (random.random(shape) < contest.solve_rate), 0, drawn + 1)
        scores = outcomes[random.choice(len(shares), GROUPS_A_STEP, p=shares), outcome]
        push = (
            np.bincount(drawn.ravel(), advantages_of(scores, training.trainer).ravel(), len(chances))
            / drawn.size
        )
        logits += training.learning_rate * (push - training.kl_penalty * (drift - chances * drift.sum()))
        on_step()
    return np.array(history)
