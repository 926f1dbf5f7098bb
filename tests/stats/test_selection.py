from itertools import combinations
from statistics import mean

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rewardaudit.stats.selection import best_of_n, best_of_unlimited, rank_weights, sizes_up_to

attempts = st.tuples(st.sampled_from([-1.0, 0.0, 0.5, 1.0, 1.05]), st.sampled_from([0.0, 0.25, 1.0]))


def brute_force(pool, n):
    def winner(drawn):
        top = max(score for score, _ in drawn)
        return mean(value for score, value in drawn if score == top)

    return mean(winner(drawn) for drawn in combinations(pool, n))


@given(st.lists(st.lists(attempts, min_size=1, max_size=7), min_size=1, max_size=4), st.randoms())
def test_best_of_n_equals_brute_force_in_any_row_order(pools, random):
    rows = [(task, *attempt) for task, pool in enumerate(pools) for attempt in pool]
    random.shuffle(rows)
    table = best_of_n(*zip(*rows, strict=True), ns=range(1, 8))
    expected = [[brute_force(pool, n) if n <= len(pool) else np.nan for n in range(1, 8)] for pool in pools]
    np.testing.assert_allclose(table, expected, atol=1e-12)


def test_a_tie_is_broken_at_random():
    table = best_of_n([0, 0, 1, 1, 2, 2, 3, 3], [1, 1, 1, 1, 1, 1, 1, 0], [0, 1, 0, 1, 0, 1, 1, 0], [2])
    assert table.sum() == 2.5


def test_a_reward_that_is_99_percent_accurate_collapses():
    success = [best_of_unlimited([0, 1, 1.05], [0.7, 0.29, 0.01], n)[1] for n in (8, 64, 256)]
    assert [round(100 * share) for share in success] == [87, 53, 8]


def test_a_large_pool_approaches_the_unlimited_one():
    scores = np.repeat([0, 1, 1.05], [70_000, 29_000, 1_000])
    table = best_of_n(np.zeros(len(scores)), scores, scores == 1, [8, 64, 256])
    assert (100 * table[0]).round().tolist() == [87, 53, 8]


def test_kinds_that_tie_share_the_win_by_their_shares():
    wins = best_of_unlimited([1, 0, 1, 2], [0.3, 0.6, 0.1, 0], 2)
    assert wins == pytest.approx([0.48, 0.36, 0.16, 0])


def test_weights_hold_where_the_binomials_would_overflow():
    assert rank_weights(100_000, 50_000).sum() == pytest.approx(1)


def test_an_unscored_attempt_is_refused():
    with pytest.raises(ValueError, match="no score"):
        best_of_n([0, 0], [1, np.nan], [1, 0], [1])


@pytest.mark.parametrize("largest", [1, 2, 16, 17, 100, 1024])
def test_sizes_hold_each_power_of_two_and_the_largest(largest):
    sizes = sizes_up_to(largest)
    assert {2**power for power in range(largest.bit_length())} <= set(sizes)
    assert sizes[-1] == largest
