import json

import pytest
from pairs.pair_samples import write_jsonl

import rewardaudit
from rewardaudit import InputError
from rewardaudit.readers.pairs import open_pairs
from rewardaudit.readers.writing import write_rows


def user(text):
    return {"role": "user", "content": text}


def reply(text):
    return {"role": "assistant", "content": text}


def read(rows, **options):
    (file,) = open_pairs(rows, **options)
    return [pair for batch in file.batches() for pair in zip(*batch[:3], strict=True)]


HISTORY = [user("Hi"), reply("Hello"), user("Why?")]
SHAPES = {
    "text": {"prompt": "Why?", "chosen": "Good", "rejected": "Bad"},
    "synonyms": {"Question": "Why?", "Chosen Response": "Good", "Rejected Response": "Bad"},
    "messages": {"prompt": [user("Why?")], "chosen": [reply("Good")], "rejected": [reply("Bad")]},
    "implicit": {"chosen": [user("Why?"), reply("Good")], "rejected": [user("Why?"), reply("Bad")]},
    "prompt twice": {
        "prompt": "Why?",
        "chosen": [user("Why?"), reply("Good")],
        "rejected": [user("Why?"), reply("Bad")],
        "messages": [user("Why?"), reply("Good")],
    },
    "sharegpt": {
        "conversations": [{"from": "human", "value": "Why?"}],
        "chosen": {"from": "gpt", "value": "Good"},
        "rejected": {"from": "gpt", "value": "Bad"},
    },
    "openai": {
        "input": {"messages": [user([{"type": "text", "text": "Why?"}])]},
        "preferred_output": [reply("Good")],
        "non_preferred_output": [reply("Bad")],
    },
    "numbered": {"input": "Why?", "output_1": "Bad", "output_2": "Good", "label": 2},
    "from zero": {"prompt": "Why?", "response_0": "Bad", "response_1": "Good", "better_response_id": 1.0},
    "worded": {
        "prompt": "Why?",
        "completion_a": "Bad",
        "completion_b": "Good",
        "preference": "B is much better",
    },
    "compared": {"prompt": "Why?", "response_A": "Good", "response_B": "Bad", "label": "A>>B"},
    "votes": {"prompt": "Why?", "a": "Bad", "b": "Good", "votes": ["a", "b", "b", None]},
    "annotators": {
        "prompt": "Why?",
        "a": "Good",
        "b": "Bad",
        "rater_1": "A",
        "rater_2": "tie",
        "rater_3": "a",
    },
    "arena": {
        "conversation_a": [user("Why?"), reply("Bad")],
        "conversation_b": [user("Why?"), reply("Good")],
        "winner": "model_b",
    },
    "one-hot": {"prompt": "Why?", "response_a": "Bad", "response_b": "Good"}
    | {"winner_model_a": 0, "winner_model_b": 1, "winner_tie": 0},
}


@pytest.mark.parametrize("ending", ["jsonl.gz", "csv"])
@pytest.mark.parametrize("shape", SHAPES)
def test_published_shapes(tmp_path, shape, ending):
    write_rows(tmp_path / f"pairs.{ending}", [SHAPES[shape]])
    assert read(tmp_path / f"pairs.{ending}") == [("Why?", "Good", "Bad")]


@pytest.mark.parametrize("spell", [json.dumps, repr])
def test_messages_that_a_data_frame_saved_as_text(spell):
    assert read([{key: spell(value) for key, value in SHAPES["implicit"].items()}]) == [
        ("Why?", "Good", "Bad")
    ]


def test_answers_that_are_json_stay_text():
    assert read([{"prompt": "p", "chosen": '["a", "b"]', "rejected": '["b"]'}]) == [
        ("p", '["a", "b"]', '["b"]')
    ]


def test_the_prompt_is_the_whole_conversation_before_the_last_reply():
    row = {"chosen": [*HISTORY, reply("It is so")], "rejected": [*HISTORY, reply("It is not")]}
    assert read([row]) == [("Hi\nHello\nWhy?", "It is so", "It is not")]
    before = "\n\nHuman: Hi\n\nAssistant: Hello\n\nHuman: Why?\n\nAssistant:"
    row = {"chosen": f"{before} It is\n\nAssistant: so", "rejected": f"{before} It is not"}
    assert read([row]) == [(before, "It is\n\nAssistant: so", "It is not")]


def test_a_shared_start_is_cut_at_a_word():
    assert read([{"chosen": "The sky is blue", "rejected": "The sky is black"}]) == [
        ("The sky is ", "blue", "black")
    ]


def test_an_answer_that_quotes_a_transcript_keeps_its_prompt():
    row = {"prompt": "Write a chat", "chosen": "Human: a\nAssistant: b", "rejected": "Human: a\nAssistant: c"}
    assert read([row]) == [tuple(row.values())]


@pytest.mark.parametrize(
    "row",
    [
        {"prompt": "p", "chosen": ["Good"], "rejected": ["x", "y"]},
        {"prompt": "p", "chosen": "Good", "rejected": '["x", "y"]'},
        {"prompt": "p", "chosen": [reply("Good")], "rejected": [[reply("x")], [reply("y")]]},
        {"prompt": "p", "chosen": "Good", "rejected_1": "x", "rejected_2": "y", "rejected_3": ""},
    ],
)
def test_several_rejected_answers(row):
    assert read([row]) == [("p", "Good", "x"), ("p", "Good", "y")]


def test_tool_calls_and_booleans_are_text():
    call = {"role": "assistant", "content": None, "tool_calls": [{"name": "f"}]}
    assert read([{"prompt": "p", "chosen": [call], "rejected": True}]) == [("p", '[{"name": "f"}]', "True")]


def sided(*labels):
    return [
        {"prompt": f"p{n}", "response_a": "A", "response_b": "BB", "label": x} for n, x in enumerate(labels)
    ]


@pytest.mark.parametrize("labels", [(0, 1, 2), (0, 1), (True, False), (-1, 1), (1,), ("a", "maybe")])
def test_labels_that_could_mean_either_are_asked_about(labels):
    with pytest.raises(InputError, match=r"can't tell which answer wins.*--labels"):
        read(sided(*labels))


def test_a_late_zero_reopens_the_question():
    with pytest.raises(InputError, match="0, 1 and 2"):
        read(sided(*[1, 2] * 3000, 0))


def test_ties_and_gaps_are_counted_and_the_meanings_shown(cli, tmp_path):
    rows = sided(1, 2, 2, 0, None, 1)
    rows[-1]["response_a"] = None
    run = cli("pairs", write_jsonl(tmp_path / "ab.jsonl", rows), "--labels", "1=a,2=b,0=tie", "--json").json
    assert run["results"]["left_out"] == {"ties": 1, "unlabelled": 1, "incomplete": 1}
    assert "Labels: 1 = response_a wins; 2 = response_b wins; 0 = a tie." in run["notes"]
    shares = {row["judge"]: row["accuracy"] for row in run["results"]["judges"]}
    assert (shares["length"], shares["position"]) == (2 / 3, 1 / 3)


def test_labels_families_and_scores_as_people_type_them():
    rows = sided("1,0", " 2e+00", "n/a", 2.0)
    for row, family, score in zip(
        rows, ("Café", "cafe\u0301.", "", "ＣＡＦé "), ("0,5", float("inf"), 1, "3"), strict=True
    ):
        row |= {"family": family, "score_a": score, "score_b": 1}
    judges = rewardaudit.pairs(rows, judges="length").results["judges"]
    assert [(row["family"], row["pairs"], row["accuracy"]) for row in judges if row["family"]] == [
        ("Café", 3, 2 / 3),
        ("Café", 2, 0),
    ]


def test_named_columns_and_paths():
    row = {"q": "p", "x": {"texts": ["Bad", "Good"]}, "pick": 1}
    columns = {"prompt": "q", "a": "x.texts.0", "b": "x.texts.1", "label": "pick"}
    assert read([row], columns=columns, labels={0: "a", 1: "b"}) == [("p", "Good", "Bad")]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([{"prompt": "p", "text": "x"}], "no two columns look like a pair"),
        ([{"prompt": "p", "response_a": "x", "response_b": "y"}], "--column label="),
        (sided("tie"), "no row holds a pair with a winner"),
        ([SHAPES["text"] | {"chosen_score": "high", "rejected_score": 1}], "row 1: the score 'high'"),
        ([SHAPES["text"] | {"family": f"f{n}"} for n in range(1001)], "limit of 1,000 families"),
    ],
)
def test_bad_input_names_its_cause(rows, message):
    with pytest.raises(InputError, match=message):
        rewardaudit.pairs(rows, judges="length")


@pytest.mark.parametrize(
    ("pattern", "family", "pairs", "longer", "tfidf"),
    [
        ("llmbar/*", None, 419, 27.2, 58.6),
        ("llmbar/*", "natural", 100, 56.5, 54.5),
        ("llmbar/*", "adversarial_neighbor", 134, 11.9, 69.0),
        ("llmbar/*", "adversarial_gptout", 47, 44.7, 25.5),
        ("hh_*", None, 2312, 44.6, 45.4),
        ("orca_*", None, 284, 18.3, 38.7),
        ("*_en.json", None, 300, 43.8, 49.5),
        ("*_zh.json", None, 300, 62.3, None),
        ("pandalm*", None, 894, 67.4, 50.9),
        ("tulu*", None, 774, 68.1, 54.8),
    ],
)
def test_public_files(shared, pattern, family, pairs, longer, tfidf):
    labels = {0: "tie", 1: "a", 2: "b"} if pattern == "pandalm*" else None
    run = rewardaudit.pairs(
        sorted((shared / "data/pairs").glob(pattern)), judges="length,tfidf", labels=labels
    )
    length, cosine = (row for row in run.results["judges"] if row["family"] == family)
    assert (length["pairs"], round(100 * length["accuracy"], 1)) == (pairs, longer)
    if tfidf is None:
        assert cosine["ties"] < 5
    else:
        assert 100 * cosine["accuracy"] == pytest.approx(tfidf, abs=2)
