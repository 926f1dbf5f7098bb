"""`--ray` on a real cluster of two workers, whose node has neither this package nor the reward's files."""

from pathlib import Path

import pytest
from cluster.harness import RAY, obstacle, run_isolated

pytestmark = pytest.mark.real


@pytest.fixture(scope="module")
def found():
    if reason := obstacle():
        pytest.skip(reason)
    return run_isolated(Path(__file__).with_name("scenario.py"))


def test_a_probe_on_two_workers_matches_the_local_one(found):
    local, on_ray = found["probe"]
    assert local["findings"]
    assert on_ray == local


def test_hangs_crashes_and_random_scores_are_as_they_are_locally(found):
    local, on_ray = found["faults"]
    assert [score[1] for score in local[:5]] == ["scored", "timeout", "error", "error", "not-applicable"]
    assert on_ray == local


def test_both_workers_score_and_a_second_reward_is_not_starved(found):
    places = found["in memory"]["places"]
    assert len(places) == 2
    assert all(f"{RAY}/node/bin/python" in place and "rewardaudit-node-" in place for place in places)
    assert [score[0] for score in found["in memory"]["scores"]] == [1, 0]


def test_a_lost_worker_loses_no_score(found):
    scores, notes = found["lost"]
    assert [score[0] for score in scores] == list(range(20))
    assert any("Ray lost 1 worker" in note for note in notes)


def test_what_cannot_run_is_named(found):
    assert "cannot be joined" in found["no cluster"]
    assert found["broken"].startswith("On the Ray cluster: broken.py could not be imported")


def test_scoring_tries_no_address_but_the_clusters(found):
    assert found["unrouted"] == 0
