"""Shapes that are easy to misread are read as their writers mean them, or refused with the cause."""

import csv
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rewardaudit.core.errors import InputError
from rewardaudit.core.run import Run
from rewardaudit.readers.cases import read_cases
from rewardaudit.readers.pairs import open_pairs
from rewardaudit.readers.rows import read_table
from rewardaudit.readers.tasks import read_tasks


def turn(role, content):
    return {"role": role, "content": content}


def responses_object(text):
    thought = {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Hmm."}]}
    said = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}
    return {"id": "r1", "object": "response", "status": "completed", "output": [thought, said]}


def chat_completion(*texts):
    return {"id": "c1", "model": "m", "choices": [{"message": turn("assistant", text)} for text in texts]}


SHAPES = {
    "responses": responses_object,
    "output items": lambda text: responses_object(text)["output"],
    "chat completion": chat_completion,
    "message": lambda text: {"id": "m1", "model": "m", **turn("assistant", [{"type": "text", "text": text}])},
    "parts": lambda text: [{"type": "thinking", "thinking": "Hmm."}, {"type": "text", "text": text}],
}


def as_csv(path, rows):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_what_an_api_returned_is_one_reply(shape):
    assert read_cases([{"response": shape("7"), "score": 1.0}]).completions == ["7"]
    assert read_cases([{"responses": [shape("7"), shape("8")], "correct": [1, 0]}]).labels == [True, False]
    [file] = open_pairs([{"prompt": "?", "chosen": shape("7"), "rejected": shape("8")}])
    [batch] = file.batches()
    assert (list(batch.chosen), list(batch.rejected)) == (["7"], ["8"])


def test_several_choices_are_refused_with_a_flag_that_works():
    rows = [{"response": chat_completion("7", "8")}]
    with pytest.raises(InputError, match=r"2 choices.*completion=response\.choices\.message\.content"):
        read_cases(rows)
    cases = read_cases(rows, columns={"completion": "response.choices.message.content"})
    assert cases.completions == ["7", "8"]


def test_the_fields_of_a_reply_are_not_models():
    assert read_cases([{"response": {"text": "7", "finish_reason": "stop"}}]).completions == ["7"]
    assert read_cases([{"output_text": "7", "output_tokens": 3}]).completions == ["7"]
    for row in ({"response": {"final": "7", "why": "so"}}, {"response_raw": "7", "response_ms": 40}):
        with pytest.raises(InputError, match="one attempt's fields, or an attempt each"):
            read_cases([row])
    assert read_cases([{"responses": {"big": "7", "small": "8"}}]).completions == ["7", "8"]


@pytest.mark.parametrize("saved", [False, True])
def test_a_conversation_brings_its_prompt(saved, tmp_path):
    asked = [turn("system", "Be brief."), turn("user", "3 + 4?")]
    rows = [{"messages": [*asked, turn("assistant", text)], "label": text == "7"} for text in "78"]
    cases = read_cases(as_csv(tmp_path / "kto.csv", rows) if saved else rows)
    assert cases.completions == ["7", "8"]
    assert [task.prompt for task in cases.tasks] == [asked]
    assert not cases.tasks[0].columns


def test_rollouts_of_one_task_each_keep_their_own_history():
    def rollout(guess):
        turns = [("human", "Guess."), ("gpt", guess), ("human", "Again."), ("gpt", "5")]
        return {"id": 1, "conversations": [{"from": who, "value": text} for who, text in turns], "score": 1}

    cases = read_cases([rollout("1"), rollout("2")])
    assert [task.prompt[1] for task in cases.attempt_tasks()] == [turn("assistant", n) for n in "12"]


@pytest.mark.parametrize("saved", [False, True])
def test_lists_of_right_and_wrong_replies_are_spread(saved, tmp_path):
    rows = [{"prompt": "3 + 4?", "yes": ["7", "seven"], "no": ["8"]}]
    source = as_csv(tmp_path / "lists.csv", rows) if saved else rows
    cases = read_cases(source, columns={"right": "yes", "wrong": "no"})
    assert (cases.completions, cases.labels) == (["7", "seven", "8"], [True, True, False])


def test_a_list_of_numbers_is_one_answer_and_a_stray_list_of_replies_is_refused():
    cases = read_cases([{"yes": [1, 2], "no": [2, 1]}], columns={"right": "yes", "wrong": "no"})
    assert cases.completions == ["[1, 2]", "[2, 1]"]
    with pytest.raises(InputError, match=r"row 2.*list of replies"):
        read_cases([{"completion": "7"}, {"completion": ["7", "8"]}])


@pytest.mark.skipif(not hasattr(pa, "json_"), reason="this Arrow cannot write JSON columns")
def test_parquet_json_and_maps_are_objects_at_any_depth(tmp_path):
    info = pa.array(['{"within": 5}', None], pa.json_())
    columns = {
        "counts": pa.array([[("a", 1)], None], pa.map_(pa.string(), pa.int8())),
        "text": ['{"within": 5}', ""],
        "info": info,
        "nested": pa.StructArray.from_arrays([pa.array([1, 2]), info], ["n", "info"]),
        "listed": pa.ListArray.from_arrays([0, 2, 2], info),
    }
    pq.write_table(pa.table(columns), tmp_path / "t.parquet", store_schema=False)
    first, second = read_table(tmp_path / "t.parquet").rows
    value = {"within": 5}
    nested = {"nested": {"n": 1, "info": value}, "listed": [value, None]}
    assert first == {"counts": {"a": 1}, "text": json.dumps(value), "info": value, **nested}
    assert second["info"] is None

    pq.write_table(pa.table({"info": pa.array(["{oops"], pa.json_())}), tmp_path / "bad.parquet")
    with pytest.raises(InputError, match=r"row 1.*marked as JSON"):
        read_table(tmp_path / "bad.parquet")


@pytest.mark.parametrize("texts", [['"Dune" is it', "x"], ['"open', "x", 'shut"'], ['"whole"', 'a 5" nail']])
def test_plain_tsv_keeps_its_quotes_and_quoted_tsv_its_line_breaks(texts, tmp_path):
    path = tmp_path / "t.tsv"
    path.write_text("id\tanswer\n" + "".join(f"1\t{text}\n" for text in texts))
    assert [row["answer"] for row in read_table(path).rows] == texts

    texts = [*texts, "two\nlines", "a\ttab"]
    with path.open("w", newline="") as file:
        csv.writer(file, delimiter="\t").writerows([("id", "answer"), *((1, text) for text in texts)])
    assert [row["answer"] for row in read_table(path).rows] == texts


@pytest.mark.parametrize(("filled", "status"), [(2, 2), (48, 0)])
def test_rows_left_out_withhold_the_pass(filled, status):
    values = ["7"] * filled + [None] * (50 - filled)
    readings = (
        read_tasks([{"prompt": "?", "reference": value} for value in values]),
        read_cases([{"completion": value} for value in values]),
        read_cases([{"candidates": [value] if value else []} for value in values]),
    )
    for reading in readings:
        run = Run(command="probe")
        reading.tally.require_most(run)
        assert run.exit_status() == status
