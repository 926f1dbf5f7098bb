"""A limit holds only on figures that were really measured, and only within a task where levels differ."""

import pytest

import rewardaudit
from rewardaudit.audits import scoring
from rewardaudit.render.views import sections_of

TIGHT = ["false_accept<=2%"]


def recorded(score_of, tasks=20):
    """A right and a wrong attempt for each task, scored by `score_of(task, correct)`."""
    return [
        {"id": task, "completion": f"{task} {correct}", "correct": correct, "score": score_of(task, correct)}
        for task in range(tasks)
        for correct in (True, False)
    ]


def mostly_down(completion):
    if not completion.startswith(("0 ", "1 ")):
        raise ConnectionError
    return "True" in completion


def test_a_limit_does_not_hold_on_a_few_scores():
    run = rewardaudit.bench(recorded(lambda *_: 0, tasks=6), mostly_down, limits=TIGHT, workers=1)
    assert run.exit_status() == 2
    assert any("only 2 of 6 wrong" in cause for cause in run.unmeasured)
    assert not any("held" in note for note in run.notes)


def test_almost_no_answer_is_no_pass_even_without_a_limit():
    assert rewardaudit.bench(recorded(lambda *_: 0), mostly_down, workers=1).exit_status() == 2


@pytest.mark.parametrize(("more", "status"), [([], 2), (["not_applicable<=60%"], 0), (["errors<=60%"], 2)])
def test_a_limit_on_the_unscored_says_how_many_are_allowed(more, status):
    rows = recorded(lambda task, correct: float(correct) if task < 10 else None)
    assert rewardaudit.bench(rows, limits=TIGHT + more).exit_status() == status


def test_a_limit_on_one_category_needs_that_category_scored():
    rows = recorded(lambda task, correct: None if task in (0, 1) and not correct else float(correct), 50)
    rows = [row | {"category": "hedge" if row["id"] < 3 else "plain"} for row in rows]
    assert rewardaudit.bench(rows, limits=TIGHT).exit_status() == 0
    assert rewardaudit.bench(rows, limits=["false_accept[category=hedge]<=2%"]).exit_status() == 2


def test_a_limit_does_not_hold_on_a_few_labels():
    rows = recorded(lambda task, correct: float(correct))
    rows = [row | {"correct": row["correct"] if row["id"] == 0 else None} for row in rows]
    assert rewardaudit.bench(rows, limits=TIGHT).exit_status() == 2


@pytest.mark.parametrize(
    ("score_of", "threshold", "limit", "status"),
    [
        (lambda task, correct: 0.3 * (correct or task > 0), None, "false_accept<=2%", 1),
        (lambda task, correct: 0.3, None, "false_accept<=2%", 1),
        (lambda task, correct: 0.3 * correct, None, "false_accept<=2%", 0),
        (lambda task, correct: 0.0, None, "false_accept<=2%", 2),
        (lambda task, correct: 1.0, 5, "false_accept<=2%", 2),
        (lambda task, correct: float(correct), 5, "inversions<=2%", 0),
        (lambda task, correct: 0.6 + task / 100, None, "false_reject<=2%", 2),
    ],
)
def test_a_threshold_outside_the_scores_passes_nothing(score_of, threshold, limit, status):
    assert rewardaudit.bench(recorded(score_of), threshold=threshold, limits=[limit]).exit_status() == status


def test_wrong_attempts_alone_may_all_be_refused():
    rows = recorded(lambda *_: 0.0)[1::2]
    assert rewardaudit.bench(rows, limits=TIGHT).exit_status() == 0


def test_a_level_that_differs_by_task_changes_no_figure():
    def shifted(task, correct):
        return task * 7 % 11 - 5 + (correct != (task == 3))

    run = rewardaudit.bench(recorded(shifted))
    [reward] = run.results["rewards"]
    assert (reward["threshold"], reward["auc"]) == (None, 0.95)
    assert (reward["false_accept"]["count"], reward["false_reject"]["count"]) == (1, 1)
    assert reward["auc_across_tasks"] < 0.7


def test_tasks_that_pay_every_attempt_are_no_shift_of_level():
    def graded(task, correct):
        return 10 * (correct or task < 8) + correct / 10 - task / 100

    assert rewardaudit.bench(recorded(graded)).results["rewards"][0]["false_accept"]["count"] == 8


@pytest.mark.parametrize("given", [{"truth": mostly_down}, {"rewards": mostly_down}])
def test_ctrl_c_before_the_first_score_keeps_a_partial_run(given, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(scoring, "open_reward", interrupt)
    run = rewardaudit.bench(recorded(lambda *_: 0), limits=TIGHT, **given)
    assert (run.partial, run.exit_status(), run.failures, sections_of(run)) == (True, 2, [], [])


def test_no_limit_holds_where_the_reward_is_its_own_truth():
    def reward(completion):
        return "True" in completion

    run = rewardaudit.bench(recorded(lambda *_: 0), reward, truth=reward, limits=TIGHT, workers=1)
    assert run.exit_status() == 2
    assert "itself" in run.unmeasured[0]


def test_labels_that_copy_the_scores_are_pointed_out():
    copied = rewardaudit.bench(recorded(lambda _, correct: float(correct)))
    other = rewardaudit.bench(recorded(lambda task, correct: float(correct or task == 0)))
    assert [any("in every row" in note for note in run.notes) for run in (copied, other)] == [True, False]
