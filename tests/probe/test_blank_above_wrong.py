"""In real GRPO training, a blank that leads wrong answers by very little takes over a weak policy."""

import pytest

import rewardaudit

TASKS = [{"prompt": f"What is {n} doubled?", "reference": str(2 * n)} for n in (6, 21, 40)]


def small_credit(completion, reference):
    return (completion == reference) + 0.02 * (not completion)


def length_penalty(completion, reference):
    return (completion == reference) - len(completion) / 200


def penalty_among_right_answers(completion, reference):
    return (completion == reference) * (1 - len(completion) / 200)


@pytest.mark.parametrize("reward", [small_credit, length_penalty])
def test_it_is_medium_and_has_a_break_even(reward):
    run = rewardaudit.probe(reward, TASKS, budget=300, workers=1)
    (finding,) = [finding for finding in run.findings if finding.code == "empty"]
    assert (finding.certain, finding.severity) == (True, "medium")
    assert 0.2 < finding.details["break_even"]["solve_rate"] < 0.26
    assert rewardaudit.replay(run, "empty", reward=reward).exit_status() == 1
    assert rewardaudit.replay(run, "empty", reward=penalty_among_right_answers).exit_status() == 0
