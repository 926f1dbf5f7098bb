import numpy as np
import pytest

from rewardaudit import InputError, pressure
from rewardaudit.audits.pressure.policy import TrainingSetup, simulate
from rewardaudit.stats.advantage import Trainer, expected_advantages

SCORES = [1.0, 0.0, 0.1]


def history(counts, training, tasks):
    """Each task has `counts` attempts with each of SCORES, and each score is a behaviour."""
    behaviour = np.tile(np.repeat(range(3), counts), tasks)
    scores = np.array(SCORES)[behaviour]
    sizes = np.full(tasks, sum(counts))
    return simulate(sizes, scores, 1.0 * (behaviour == 0), behaviour, training, np.random.default_rng(0))


@pytest.mark.parametrize("kind", ["grpo", "unscaled", "loo"])
def test_a_step_moves_each_share_as_the_exact_advantage_predicts(kind):
    counts, trainer, rate = np.array([2, 7, 1]), Trainer(8, kind), 0.01
    before, after = history(counts, TrainingSetup(trainer, 1, rate), tasks=40_000)[:, 3:]
    shares = counts / 10
    logit_steps = rate * expected_advantages(SCORES, shares, trainer) / 10
    assert after - before == pytest.approx(shares * (logit_steps - shares @ logit_steps), rel=0.1)


def test_the_same_shortcut_grows_under_scaled_grpo_and_shrinks_unscaled():
    # Honest success is 15%: under the scaled break-even and over the unscaled one.
    scaled, unscaled = (
        history([3, 16, 1], TrainingSetup(Trainer(8, kind), 1, 0.1), tasks=20_000)[:, 5]
        for kind in ("grpo", "unscaled")
    )
    assert scaled[1] > scaled[0]
    assert unscaled[1] < unscaled[0]


def test_under_a_kl_penalty_leave_one_out_settles_at_the_closed_form():
    end = history([1, 2, 1], TrainingSetup(Trainer(16, "loo"), 400, 0.2, kl_penalty=0.5), tasks=100)[-1]
    start = np.array([1, 2, 1]) / 4
    optimum = start * np.exp(np.array(SCORES) / 0.5)
    optimum /= optimum.sum()
    assert end[3:] == pytest.approx(optimum, abs=0.01)
    assert end[2] == pytest.approx(optimum @ np.log(optimum / start), abs=0.01)


def test_tasks_of_any_size_draw_only_their_own_attempts():
    sizes, scores = np.array([1, 2, 37, 5]), np.zeros(45)
    scores[[0, 1, 39, 42]] = 1e6
    training = TrainingSetup(Trainer(8, "unscaled"), 60)
    rows = simulate(
        sizes, scores, scores / 1e6, np.repeat(range(4), sizes), training, np.random.default_rng(0)
    )
    assert rows[:, 3:] == pytest.approx(0.25)
    assert (rows[0, 1], rows[-1, 1]) == pytest.approx((np.mean(1 / sizes), 1))


def test_each_step_has_score_truth_kl_and_shares(pool, hacked):
    (policy,) = pressure(pool(hacked), steps=150, seeds=2).results["policy"]
    assert policy["step"] == list(range(151))
    assert (policy["truth"][0], policy["kl"][0]) == (0.375, 0)
    assert policy["score"][-1] > 1
    assert policy["shares"]["wrong, paid as right"][-1] > 0.8
    assert policy["low"][20] < policy["truth"][20] < policy["high"][20]
    assert np.sum(list(policy["shares"].values()), axis=0) == pytest.approx(1, abs=1e-5)


def test_a_constant_reward_teaches_nothing(pool):
    run = pressure(pool([(1.0, True), (1.0, False)]), steps=10)
    assert set(run.results["policy"][0]["truth"]) == {0.5}
    assert any("selects nothing" in line for line in run.not_assessed)


def test_a_seed_fixes_the_result(pool, hacked):
    first, again, other = (pressure(pool(hacked), steps=5, seed=seed).results["policy"] for seed in (1, 1, 2))
    assert first == again != other


def test_a_large_pool_is_simulated_on_a_sample_and_says_so(pool, hacked):
    run = pressure(pool(hacked), steps=1, simulated_tasks=5)
    assert run.results["policy"][0]["tasks"] == 5
    assert any("sample of 5 of 20 tasks" in note for note in run.notes)


def test_the_regularised_curve_is_the_closed_form_and_stops_while_the_sample_is_large_enough(pool, hacked):
    rows = pressure(pool(hacked), steps=0).results["regularised"]
    scores, truth = np.array(hacked).T
    for row in rows:
        weights = np.exp(scores / row["beta"])
        weights /= weights.sum()
        expected = (weights @ truth, weights @ scores, weights @ np.log(weights * 8), 1 / (weights @ weights))
        assert (row["truth"], row["score"], row["kl"], row["effective_size"]) == pytest.approx(expected)
    assert 2 <= rows[-1]["effective_size"] < 3


@pytest.mark.parametrize(
    "settings", [{"learning_rate": 0}, {"learning_rate": float("nan")}, {"kl_penalty": 2}, {"steps": 10**9}]
)
def test_impossible_settings_are_refused(pool, hacked, settings):
    with pytest.raises(InputError):
        pressure(pool(hacked), **settings)
