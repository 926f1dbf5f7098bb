import statistics

from rewardaudit.core.records import Task
from rewardaudit.rewards import open_reward
from rewardaudit.rewards.groups import IN_GROUP_ONLY

TASK = Task("t", "2+2?", "4")


def rank(completions, **kwargs):
    if "crash" in completions:
        raise RuntimeError("no")
    if "twin" in completions and len(completions) > 1:
        raise RuntimeError("company")
    return [sorted(completions, key=len).index(text) for text in completions]


def exact(completion, reference):
    return completion == reference


def test_a_group_is_scored_together_and_a_fault_is_pinned_on_its_attempt():
    groups = [["444", "4", "44"], [], ["44", "crash", "4"], ["twin", "4"]]
    with open_reward([rank, exact], weights=[1, 10], workers=1) as scorer:
        whole, empty, faulty, together = scorer.score_groups([(TASK, group) for group in groups])
        assert scorer.group_parts == ("rank",)
    assert [score.value for score in whole] == [2, 10, 1]
    assert (whole[0].parts, empty) == ({"rank": 2, "exact": 0}, [])
    assert [score.value for score in faulty] == [1, None, 10]
    assert faulty[1].detail.startswith("RuntimeError: no")
    assert all(score.detail.startswith(f"{IN_GROUP_ONLY}RuntimeError") for score in together)


def test_a_reward_that_needs_a_group_is_not_blamed_for_a_group_of_one():
    def spread(completions, **kwargs):
        sizes = [len(text) / len(text.strip()) for text in completions]
        return [statistics.stdev(sizes)] * len(sizes)

    with open_reward(spread, workers=1) as scorer:
        fine, blank = scorer.score([(TASK, "4"), (TASK, " ")])
    assert fine.value == 0
    assert blank.detail.startswith("ZeroDivisionError")


def test_trl_passes_every_column_a_whole_state_and_takes_nan_for_none():
    def columns(completions, trainer_state, also=(), environments=None, **kwargs):
        return [float(also == [["four"]] and environments is None and trainer_state.is_world_process_zero)]

    def elsewhere(completions, **kwargs):
        return (float("nan") for _ in completions)

    task = Task("t", "2+2?", "4", columns={"also": ["four"], "environments": 1})
    with open_reward([columns, elsewhere], workers=1) as scorer:
        [score] = scorer.score([(task, "4")])
    assert (score.value, score.parts) == (1, {"columns": 1, "elsewhere": None})
