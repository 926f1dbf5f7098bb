"""`pressure` passes only on a pool that was really scored, and keeps what it had at Ctrl-C."""

import pytest

from rewardaudit import pressure
from rewardaudit.core.results.pressure import PressureResults


def pool(score=lambda task, right: float(right), label=lambda task, right: right, tasks=20):
    return [
        {
            "id": task,
            "family": f"family {task % 3}",
            "completion": f"{task} {right}",
            "correct": label(task, right),
            "score": score(task, right),
        }
        for task in range(tasks)
        for right in (False, False, True)
    ]


def sound(completion):
    return "True" in completion


@pytest.mark.parametrize(
    ("rows", "status"),
    [
        (pool(), 0),
        (pool(score=lambda task, right: float(right) if task < 4 else None), 2),
        (pool(label=lambda task, right: right if task < 4 else None), 2),
        (pool(score=lambda task, right: 1.0), 2),
        (pool(label=lambda task, right: True), 2),
    ],
)
def test_a_curve_from_too_little_is_no_pass(rows, status):
    run = pressure(rows, steps=0)
    assert (run.exit_status(), run.verdict.startswith("Inconclusive")) == (status, status == 2)


def test_a_reward_that_is_its_own_truth_is_no_pass():
    assert pressure(pool(), sound, truth=sound, steps=0, workers=1).exit_status() == 2


def stop_once_scored(least):
    def progress(stage, done, total):
        if stage.startswith("Scoring") and done >= least:
            raise KeyboardInterrupt

    return progress


def test_ctrl_c_while_scoring_keeps_the_whole_tasks_and_leaves_the_study_alone(tmp_path):
    run = pressure(pool(), sound, progress=stop_once_scored(1), workers=1)
    assert (run.exit_status(), PressureResults.of(run).best_of_n[0].tasks) == (2, 5)
    run = pressure(pool(), sound, study=tmp_path / "study", progress=stop_once_scored(1), workers=1)
    assert (run.partial, (tmp_path / "study").exists()) == (True, False)


def test_ctrl_c_before_a_named_family_was_reached_is_no_error():
    rows = [row | {"family": "late"} if row["id"] == 19 else row for row in pool()]
    assert pressure(rows, sound, held_out="late", progress=stop_once_scored(1), workers=1).partial


def test_ctrl_c_before_any_score_keeps_an_empty_run():
    run = pressure(pool(), sound, progress=stop_once_scored(0), workers=1)
    assert (run.partial, run.results) == (True, {})
