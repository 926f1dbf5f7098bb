import pytest

from rewardaudit.stats.significance import detectable_share, holm, sign_test, trials_needed, upper_tail


@pytest.mark.parametrize(
    ("wins", "of"), [(0, 1), (3, 10), (5, 10), (17, 100), (83, 100), (1_001_500, 2_000_000)]
)
def test_the_tests_agree_with_scipy(wins, of):
    from scipy.special import betainc

    tail = betainc(wins, of - wins + 1, 0.5) if wins else 1
    most = max(wins, of - wins)
    assert upper_tail(wins, of) == pytest.approx(tail, rel=1e-6)
    assert sign_test(wins, of - wins) == pytest.approx(
        min(1, 2 * betainc(most, of - most + 1, 0.5)), rel=1e-6
    )


def test_no_trials_show_nothing():
    assert sign_test(0, 0) == 1


def test_holm_steps_down_and_never_falls():
    assert holm([0.04, 0.01, 0.03, 0.5]) == pytest.approx([0.09, 0.04, 0.09, 0.5])


def test_sample_sizes():
    assert [trials_needed(share) for share in (0.7, 0.6, 0.55)] == [47, 194, 783]
    assert (detectable_share(47), detectable_share(2)) == (0.7, None)
    assert detectable_share(47, tests=100) > 0.75
