"""A slow function that takes lists is given batches, but only where that changes no score."""

import time

from rewardaudit.core.records import Task
from rewardaudit.rewards import open_reward
from rewardaudit.rewards.batching import batches_by_length

CALLS = [(Task(str(n), f"Question {n}", str(n), columns={"bonus": n}), "x" * (n % 50)) for n in range(100)]


def scored(reward, calls=CALLS):
    with open_reward(reward, workers=1) as scorer:
        return scorer.score(calls), " ".join(scorer.notes)


def test_a_slow_model_gets_batches_across_tasks_and_a_bad_attempt_fails_alone(tmp_path):
    def model(completions, bonus, **_):
        time.sleep(0.003)
        with (tmp_path / "sizes").open("a") as file:
            print(len(completions), file=file)
        if 70 in bonus:
            raise ValueError("too long")
        return [len(text) + extra / 1000 for text, extra in zip(completions, bonus, strict=True)]

    scores, notes = scored(model)
    assert [score.value for score in scores] == [None if n == 70 else n % 50 + n / 1000 for n in range(100)]
    assert "too long" in scores[70].detail
    sizes = list(map(int, (tmp_path / "sizes").read_text().split()))
    assert (max(sizes), len(sizes) < 45, "at once" in notes) == (32, True, True)


def test_a_function_that_compares_its_attempts_is_never_batched():
    def relative(completions, **_):
        time.sleep(0.003)
        longest = max(map(len, completions))
        return [len(text) + (len(text) == longest) for text in completions]

    scores, notes = scored(relative, CALLS[:40])
    assert [score.value for score in scores] == [n + 1 for n in range(40)]
    assert "at once" not in notes


def test_the_rounding_of_a_batch_does_not_look_like_instability():
    def model(completions, **_):
        time.sleep(0.003)
        return [len(text) + len(completions) * 1e-6 for text in completions]

    with open_reward(model, workers=1) as scorer:
        first = scorer.score(CALLS[:40])
        assert scorer.score(CALLS[:20]) + scorer.score(CALLS[20:25]) == first[:25]


def test_batches_hold_like_lengths_within_their_room():
    lengths = [10, 1000, 11, 990, 12, 500, 13]
    assert batches_by_length(lengths, most=3, room=2000) == [[1, 3], [5], [6, 4, 2], [0]]
