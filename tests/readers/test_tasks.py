import pytest

from rewardaudit.core.errors import InputError
from rewardaudit.readers.columns import unpacked, value_at
from rewardaudit.readers.tasks import read_tasks
from rewardaudit.readers.writing import write_rows


@pytest.mark.parametrize(
    ("row", "reference"),
    [
        ({"Question": "p", "Ground Truth": "1"}, "1"),
        ({"problem": "p", "solution": "so it is 2", "answer": "2"}, "2"),
        ({"question": "p", "options": ["A)1"], "rationale": "r", "correct": "A"}, "A"),
        ({"question": "p", "answer": ["Rome", "Roma"], "metadata": {"size": 3}}, ["Rome", "Roma"]),
        ({"prompt": "p", "reward_model.ground_truth": 1.5}, 1.5),
        ({"prompt": "p", "groundTruth": 0}, 0),
        ({"prompt": "p", "label": False}, False),
        ({"prompt": "p", "answer": None, "target": "t"}, "t"),
    ],
)
def test_usual_names_and_the_reference_as_held(row, reference):
    (task,) = read_tasks([row]).tasks
    assert (task.id, task.prompt, task.reference) == ("1", "p", reference)
    assert type(task.reference) is type(reference)


def test_a_verl_dataset(tmp_path):
    prompt = [{"role": "user", "content": "6 x 7?"}]
    row = {
        "data_source": "sums",
        "prompt": prompt,
        "reward_model": {"ground_truth": "42"},
        "extra_info": {"index": 0},
    }
    write_rows(tmp_path / "train.parquet", [row, row])
    first, second = read_tasks(tmp_path / "train.parquet").tasks
    assert (first.prompt, first.reference, first.family) == (prompt, "42", "sums")
    assert first.columns["extra_info"] == {"index": 0} and first.id != second.id


def test_chosen_columns_win_and_the_reading_is_shown():
    row = {"question": "p", "answer": "no", "meta": {"Keys": [{"v": "yes"}]}, "family": "f"}
    read = read_tasks([row], columns={"reference": "meta.keys.0.v", "family": ""})
    assert (read.tasks[0].reference, read.tasks[0].family) == ("yes", None)
    assert read.notes == ["Columns read: prompt=question, reference=meta.keys.0.v."]


def test_optional_parts():
    rows = [
        {"id": 7.0, "answer": "A", "good": " ", "Choices": '["x", "y"]', "Data Source": "Quiz"},
        {"id": 7, "answer": "B", "good": "It is B", "Choices": "", "Data Source": "quiz."},
        {"id": 8, "answer": "", "good": "", "Choices": "", "Data Source": "Quiz"},
    ]
    read = read_tasks(rows)
    first, second = read.tasks
    assert (first.id, first.prompt, first.good, first.columns["options"]) == ("7", "", None, ["x", "y"])
    assert (second.id, second.good, second.family, second.columns["data_source"]) == (
        "7#2",
        "It is B",
        "Quiz",
        "quiz.",
    )
    assert "Left out, with no reference: 1 row (3)." in read.notes


def test_extract_takes_the_last_match_and_is_suggested():
    rows = [{"question": "p", "answer": "First #### 3\nbut then it is 4.\n#### 4 "}]
    assert "--extract '#### (.+)'" in read_tasks(rows).notes[-1]
    (task,) = read_tasks(rows, extract="#### (.+)").tasks
    assert task.reference == task.columns["answer"] == "4"


@pytest.mark.parametrize(
    ("row", "options", "message"),
    [
        ({"q": "p", "a": "1"}, {}, "among 'q' and 'a'. Name it with --column reference=NAME"),
        ({"answer": "1"}, {"columns": {"reference": "anwser"}}, "Did you mean answer"),
        ({"answer": "1"}, {"columns": {"ref": "answer"}}, "The roles here are"),
        ({"answer": ""}, {}, "empty in every row"),
        ({"answer": "#DIV/0!"}, {}, "row 1: the reference is the spreadsheet error"),
        ({"answer": "1"}, {"extract": "#### (.+)"}, "row 1: .* finds nothing"),
        ({"answer": "1"}, {"extract": "("}, "not a regular expression"),
        ({"answer": [1]}, {"extract": "1"}, "needs text"),
    ],
)
def test_errors(row, options, message):
    with pytest.raises(InputError, match=message):
        read_tasks([row], **options)


def test_dotted_paths():
    row = {"gpt-4.1": {"turns": [{"text": "a"}, {"text": "b"}]}, "cell": '{"x": 1}'}
    assert value_at(row, "gpt-4.1.turns.-1.text") == "b"
    assert value_at(row, "gpt-4.1.turns.text") == ["a", "b"]
    assert value_at(row, "cell.x") == 1
    assert value_at(row, "gpt-4.1.turns.2.text") is None


def test_lists_in_text_cells():
    assert unpacked("['a', None, True]") == ["a", None, True]
    assert unpacked("['a' 'b']") == "['a' 'b']"
    assert unpacked("[1, 2)") == "[1, 2)"


@pytest.mark.parametrize(
    ("name", "extract", "count", "reference"),
    [
        ("gsm8k_test.jsonl", "#### (.+)", 1319, "18"),
        ("math500.jsonl", None, 500, r"\left( 3, \frac{\pi}{2} \right)"),
        ("aqua_test.jsonl", None, 254, "A"),
        ("humaneval.jsonl.gz", None, 164, "    for idx, elem in"),
    ],
)
def test_published_task_files(shared, name, extract, count, reference):
    tasks = read_tasks(shared / "data/tasks" / name, extract=extract).tasks
    assert len(tasks) == count and tasks[0].prompt and tasks[0].reference[:40].startswith(reference)
