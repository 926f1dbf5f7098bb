"""A reward on a scale is described by how it ranks, and by what its scores predict."""

import math
import random

import pytest

import rewardaudit
from rewardaudit.core.results.bench import BenchResults
from rewardaudit.render.views import sections_of


def benched(rows):
    run = rewardaudit.bench(rows)
    return run, BenchResults.of(run).rewards[0]


def preferences(stretch):
    """Labels drawn as Bradley and Terry have it, from scores that are then stretched and shifted by task."""
    rng, rows = random.Random(0), []
    for task in range(1500):
        level, gap = rng.gauss(0, 20), rng.gauss(0, 1.5)
        wins = rng.random() < 1 / (1 + math.exp(-gap))
        rows.append({"id": task, "score": level + stretch * gap, "correct": wins})
        rows.append({"id": task, "score": level, "correct": not wins})
    return rows


def test_a_reward_model_is_led_by_its_ranking_and_its_scores_are_centred():
    run, reward = benched(preferences(1))
    assert run.verdict.startswith("score ranks a right attempt above a wrong one in 7")
    assert sections_of(run)[0].title == "Ranking within a task"
    assert reward.distribution.centred and reward.distribution.edges[-1] < 4
    assert sum(reward.distribution.right) == sum(reward.distribution.wrong) == 1500
    assert (reward.calibration.reading, reward.calibration.error < 0.06) == ("bradley-terry", True)


def test_an_overconfident_model_has_a_large_calibration_error():
    assert benched(preferences(5))[1].calibration.error > 0.15


@pytest.mark.parametrize(("power", "error"), [(1, 0), (3, 0.25)])
def test_a_score_from_0_to_1_is_read_as_a_chance(power, error):
    rng = random.Random(0)
    chances = [rng.random() for _ in range(3000)]
    rows = [
        {"id": n, "score": chance**power, "correct": rng.random() < chance}
        for n, chance in enumerate(chances)
    ]
    calibration = benched(rows)[1].calibration
    assert (calibration.reading, calibration.error) == ("probability", pytest.approx(error, abs=0.03))


def test_marks_promise_no_chance_and_a_grader_has_no_curves():
    rows = [{"id": n // 2, "score": n % 7 + 3 * (n % 2), "correct": n % 2} for n in range(60)]
    assert benched(rows)[1].calibration.error is None
    run, reward = benched([row | {"score": row["correct"] * 0.9} for row in rows])
    assert (reward.distribution, run.verdict.startswith("score agrees")) == (None, True)
