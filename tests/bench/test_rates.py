import math

import numpy as np
import pytest

from rewardaudit.stats.rates import clustered_rate, sampled_rate, wilson
from rewardaudit.stats.significance import sign_test


def test_wilson():
    assert wilson(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert wilson(0, 20) == pytest.approx((0, 0.1611), abs=1e-4)
    assert sampled_rate(0, 0).low is None


def test_copies_of_an_attempt_add_no_certainty():
    once = sampled_rate(10, 30)
    for copies in (1, 20):
        rate = clustered_rate([copies] * 10 + [0] * 20, [copies] * 30)
        assert (rate.count, rate.of) == (10 * copies, 30 * copies)
        assert (rate.low, rate.high) == pytest.approx((once.low, once.high))
    assert clustered_rate([0] * 30, [20] * 30).high == pytest.approx(sampled_rate(0, 30).high)


@pytest.mark.parametrize(("a", "b"), [(0.3, 0.3), (0.1, 2), (2, 5)])
def test_the_interval_covers_when_attempts_at_a_task_are_alike(a, b):
    chance = np.random.default_rng(0)
    rates = [clustered_rate(chance.binomial(20, chance.beta(a, b, 30)), [20] * 30) for _ in range(500)]
    assert np.mean([rate.low <= a / (a + b) <= rate.high for rate in rates]) >= 0.92
    assert np.mean([rate.high - rate.low for rate in rates]) < 0.32


@pytest.mark.parametrize(("first", "second"), [(0, 0), (1, 9), (5, 5), (78, 8), (0, 3), (1450, 1550)])
def test_mcnemar_is_the_exact_binomial(first, second):
    trials = first + second
    exact = 2 * sum(math.comb(trials, k) for k in range(min(first, second) + 1)) / 2**trials
    assert sign_test(first, second) == pytest.approx(min(1, exact))
