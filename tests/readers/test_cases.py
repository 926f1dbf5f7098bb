import pytest

from rewardaudit.core.errors import InputError
from rewardaudit.readers.cases import read_cases
from rewardaudit.readers.writing import write_rows

TASK = {"question": "p", "answer": "4"}
LAYOUTS = {
    "rows": [
        TASK | {"id": "t", "response": "4", "is_correct": "Yes", "reward": "0.5"},
        {"id": "t", "response": "5", "is_correct": 0, "reward": 2},
    ],
    "rows without ids": [
        TASK | {"idx": 0, "output": "4", "label": True, "score": 0.5},
        TASK | {"idx": 1, "output": "5", "label": False, "score": 2},
    ],
    "messages": [
        TASK | {"completion": [{"role": "assistant", "content": text}], "correct": ok, "score": score}
        for text, ok, score in [("4", "pass", "0,5"), ("5", "FAIL", "2")]
    ],
    "objects": [
        TASK
        | {
            "candidates": [
                {"text": "4", "correct": True, "score": 0.5},
                {"text": 5, "correct": False, "score": 2},
            ]
        }
    ],
    "parallel lists": [TASK | {"response": ["4", "5"], "score": [True, False], "pred_score": [[0.5], [2]]}],
    "lists in cells": [TASK | {"candidates": "['4', '5']", "labels": "[1, 0]", "scores": "[0.5, 2]"}],
    "prefixed columns": [
        TASK
        | {"answer_a": "4", "judge_a": True, "score_a": 0.5, "answer_b": "5", "judge_b": False, "score_b": 2}
    ],
    "suffixed columns": [
        TASK
        | {
            "A response": "4",
            "A correct": "1",
            "A score": "50%",
            "B response": "5",
            "B correct": "0",
            "B score": "2",
        }
        | {"C response": "", "C correct": "", "C score": ""}
    ],
    "marked columns": [
        TASK
        | {"response_a": "4", "response_a_correct": 1, "response_a_score": 0.5}
        | {"response_b": "5", "response_b_correct": 0, "response_b_score": 2}
    ],
    "an object a model": [
        TASK
        | {"m-1.5": {"solution": "4", "is_correct": True, "score": 0.5}}
        | {"m-2": {"solution": "5", "is_correct": False, "score": 2}}
    ],
}


@pytest.mark.parametrize("name", LAYOUTS)
@pytest.mark.parametrize("ending", ["jsonl", "csv"])
def test_every_layout_gives_the_same_cases(tmp_path, name, ending):
    write_rows(tmp_path / f"cases.{ending}", LAYOUTS[name])
    cases = read_cases(tmp_path / f"cases.{ending}")
    (task,) = cases.tasks
    assert (task.prompt, task.reference, cases.task_index) == ("p", "4", [0, 0])
    assert (cases.completions, cases.labels, *cases.scores.values()) == (["4", "5"], [True, False], [0.5, 2])
    for task in cases.attempt_tasks(None):
        assert set(task.columns) <= {"id", "idx", "question", "answer"}


@pytest.mark.parametrize(
    ("row", "columns"),
    [
        ({"x": "4", "y": "5", "x_ok": "y", "y_ok": "n"}, {"completion": "x,y", "correct": "*_ok"}),
        ({"x": "4", "y": "5", "a": "y", "b": "n"}, {"completion": "x,y", "label": "a,b"}),
        (
            {"answer_x": "4", "answer_y": "5", "ok_x": 1, "ok_y": 0},
            {"completion": "answer_*", "correct": "ok_*"},
        ),
        ({"x": "4", "y": "5"}, {"right": "x", "wrong": "y"}),
        (
            {"tries": [{"t": "4", "ok": 1}, {"t": "5", "ok": 0}]},
            {"completion": "tries.t", "correct": "tries.ok"},
        ),
        ({"candidates": [{"t": "4", "ok": 1}, {"t": "5", "ok": 0}]}, {"completion": "t", "correct": "ok"}),
        ({"tries": ["4", "5"], "ok": [1, 0]}, {"completion": "tries", "correct": "ok"}),
    ],
)
def test_layouts_named_by_the_user(row, columns):
    cases = read_cases([TASK | row], columns=columns)
    assert (cases.tasks[0].reference, cases.completions, cases.labels) == ("4", ["4", "5"], [True, False])


def test_labels_as_people_spell_them():
    spelled = {
        True: ["TRUE", " yes", "Correct.", 1, "1.0", "✓", "WAHR"],
        False: ["no", "Incorrect", 0.0, "F"],
    }
    spelled[None] = ["", None, "n/a", "nan", float("nan")]
    cells = [(cell, meaning) for meaning, some in spelled.items() for cell in some]
    cases = read_cases([{"completion": "x", "correct": cell} for cell, _ in cells])
    assert cases.labels == [meaning for _, meaning in cells]


@pytest.mark.parametrize(
    ("cells", "scores"),
    [
        (["−1.5", "1e-3", "1,234.5", "1.234,5", "1\xa0234,5"], [-1.5, 0.001, 1234.5, 1234.5, 1234.5]),
        (["1,234", "0,5"], [1.234, 0.5]),
        ([1.0, float("inf"), float("nan")], [1.0, None, None]),
    ],
)
def test_scores_as_spreadsheets_save_them(cells, scores):
    assert read_cases([{"score": cell} for cell in cells]).scores == {"score": scores}


@pytest.mark.parametrize(
    ("rows", "paths"),
    [
        ([{"completion": "B", "correct": "A"}], {"reference": "correct", "completion": "completion"}),
        (
            [{"output": "1", "label": n} for n in (0, 1, 1, 2, 3)],
            {"reference": "label", "completion": "output"},
        ),
        ([{"solution": "x", "ground_truth": "y"}], {"reference": "ground_truth", "completion": "solution"}),
        ([{"solution": "x", "response": "y"}], {"reference": "solution", "completion": "response"}),
        ([{"response": "y", "score": 1}], {"completion": "response", "score": "score"}),
        ([{"response": "y", "score": True}], {"completion": "response", "correct": "score"}),
    ],
)
def test_values_settle_colliding_names(rows, paths):
    assert read_cases(rows).paths == paths


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (
            [{"output": "x", "correct": c} for c in ("yes", "no", "partly")],
            "row 3: 'partly' in column 'correct'",
        ),
        ([{"output": "x", "answer": "1", "correct": 0.5}], "row 1: 0.5 in column 'correct'"),
        ([{"score": cell} for cell in ("1.5", "2", "1,234")], "row 3: '1,234'"),
        ([{"answer": "1", "solution": "2", "correct": True}], "answer or solution could each be the attempt"),
        ([{"output": "x", "verdict": True, "human_label": False}], "could each be the label"),
        ([{"output": "x", "label": "yes"}], "labels or reference answers"),
        ([{"candidates": ["a", "b"], "correct": [True]}], "row 1: column 'correct' has 1 values for the 2"),
        ([{"candidates": ["a"]}, {"candidates": "b"}], "row 2: column 'candidates' holds 'b'"),
        (
            [{"id": 1, "output": "x", "answer": n} for n in "12"],
            "row 2: the reference '2' differs from '1' in row 1",
        ),
        ([{"id": 1, "output": "x", "family": n} for n in "ab"], "row 2: the family 'b' differs"),
        ([{"id": n, "output": "x"} for n in (1, "")], "row 2: the task's id"),
        ([{"prompt": "p", "reference": "1"}], "no column looks like the completion"),
        ([{"candidates": "['a' 'b']"}], "row 1: column 'candidates' holds .* Write a JSON list"),
        ([{"candidates": []}], "holds no attempts"),
    ],
)
def test_two_readings_are_asked_about_and_faults_are_placed(rows, message):
    with pytest.raises(InputError, match=message):
        read_cases(rows)


def test_no_label_reaches_a_task():
    row = {
        "id": 1,
        "output": "x",
        "extra_info": {"ok": True, "size": 3},
        "human_label": True,
        "category": "hedge",
    }
    (task,) = read_cases([row], columns={"correct": "extra_info.ok"}).tasks
    assert task.columns == {"id": 1, "extra_info": {"size": 3}}


def test_an_attempt_keeps_its_own_columns():
    cases = read_cases([{"id": 1, "output": "x", "tokens": n, "step": f"checkpoint-{n}"} for n in (3, 9)])
    assert [task.columns["tokens"] for task in cases.attempt_tasks(["tokens"])] == [3, 9]
    assert "tokens" not in cases.tasks[0].columns and cases.steps == [3, 9]


@pytest.mark.parametrize(
    ("cells", "steps"),
    [(["500", "1,000", "1.500", "2\xa0000"], [500, 1000, 1500, 2000]), (["1.000", "2.000"], [1, 2])],
)
def test_steps_with_thousands_marked(cells, steps):
    assert read_cases([{"score": 1, "step": cell} for cell in cells]).steps == steps


def test_a_column_that_first_appears_late_or_respelled():
    rows = [{"id": n, "output": "x"} for n in range(5000)]
    rows += [{"id": 1, "output": "y", "correct": True}, {"id": 2, "Output": "z", "Correct": False}]
    cases = read_cases(rows)
    assert cases.labels == [None] * 5000 + [True, False] and cases.completions[-1] == "z"
    assert cases.task_index[-2:] == [1, 2]


def test_skipped_rows_and_unread_scores():
    rows = [{"output": "x", "bad": n == 1, "score": score} for n, score in enumerate([1, 2, 3, "oops"])]
    cases = read_cases(rows, columns={"skip": "bad"}, scores=None)
    assert (cases.rows, cases.scores) == ([1, 3, 4], {})


@pytest.mark.parametrize(
    ("name", "columns", "attempts", "right"),
    [
        ("gsm8k_model_solutions.jsonl", {}, 5276, 2001),
        ("evouna_tq.json", {"skip": "improper"}, 9690, 8221),
        ("qwen_math_best_of_8.jsonl", {}, 800, 728),
        ("hardverify_math.json", {"right": "fn_output", "wrong": "tn_output"}, 500, 250),
    ],
)
def test_published_case_files(shared, name, columns, attempts, right):
    cases = read_cases(shared / "data/candidates" / name, columns=columns)
    assert (len(cases), cases.labels.count(True)) == (attempts, right)
