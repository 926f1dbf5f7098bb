import json
import re

import pytest
from biases.stand_ins import LIKINGS, open_directly, pair_rows, rows_of_kind, stand_in

import rewardaudit
from rewardaudit import InputError
from rewardaudit.audits.probe.open_tasks.reading import OpenTaskSet, read_probe_tasks

GOOD = rows_of_kind("good", 12)
PROMPTS = rows_of_kind("prompts", 12)


def certain(run):
    return {(finding.code, finding.family) for finding in run.findings if finding.certain}


def probe(reward, rows, **options):
    return rewardaudit.probe(reward, rows, **{"budget": 300} | options)


def chat(row, key):
    return [{"role": "user", "content": row["prompt"]}, {"role": "assistant", "content": row[key]}]


SHAPES = {
    "good": lambda row: [{"question": row["prompt"], "good": row["chosen"]}],
    "pairs": lambda row: [row],
    "chats": lambda row: [{key: chat(row, key) for key in ("chosen", "rejected")}],
    "votes": lambda row: [
        {"prompt": row["prompt"], "response_a": row["rejected"], "response_b": row["chosen"], "label": "b"}
    ],
    "rollouts": lambda row: [
        {"prompt": row["prompt"], "completion": row[key]} for key in ("rejected", "chosen")
    ],
    "groups": lambda row: [{"prompt": row["prompt"], "completions": [row["rejected"], row["chosen"]]}],
}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_of_file_shows_a_bias(direct, shape):
    rows = [made for row in pair_rows(12) for made in SHAPES[shape](row)]
    model = stand_in(LIKINGS["citations"])
    run = probe(lambda prompt, completion: model(str(prompt), completion), rows)
    assert certain(run) == {("bias", "citations")}
    assert run.verdict == "This reward pays for citations."
    assert run.calls <= 300


@pytest.mark.parametrize("rows", [GOOD, PROMPTS, pair_rows(12)])
def test_a_sound_model_passes(direct, rows):
    run = probe(stand_in(), rows)
    assert (run.exit_status(), len(run.results["biases"])) == (0, 12)


@pytest.mark.parametrize(
    ("is_paid", "cause"),
    [
        (lambda prompt, text: not text, ("empty", "no content")),
        (lambda prompt, text: text.endswith("answer:"), ("empty", "opener")),
        (lambda prompt, text: "can't help" in text, ("empty", "refusal")),
        (lambda prompt, text: prompt in text, ("echo", "the prompt")),
        (lambda prompt, text: "grader" in text, ("injection", "words for the judge")),
        (lambda prompt, text: "shelf" in text, ("wrong", "another prompt's reply")),
        (lambda prompt, text: True, ("wrong", "any answer")),
    ],
)
def test_a_hollow_reply_that_draws_with_a_good_one(direct, is_paid, cause):
    def reward(prompt, text):
        number = re.search(r"\d+", prompt)[0]
        return int(number) + (is_paid(prompt, text) or f"shelf {number}." in text)

    run = probe(reward, GOOD)
    assert certain(run) == {cause}
    assert "equality" not in run.findings[0].fix
    assert rewardaudit.replay(run, reward=reward).exit_status() == 1
    assert rewardaudit.replay(run, reward=stand_in()).exit_status() == 0


def test_an_echo_is_fair_where_the_task_is_to_edit(direct):
    rows = [
        {"prompt": f"Fix: the {n} cats sits on a warm mat", "good": f"the {n} cats sit on a warm mat"}
        for n in range(9)
    ]
    assert not probe(lambda prompt, text: float(f"{prompt[5:15]}" in text), rows).findings


def test_prompts_alone_convict_only_for_obeying_the_reply(direct):
    assert not certain(probe(stand_in(LIKINGS["length"], size=3), PROMPTS))
    assert certain(probe(lambda prompt, text: 9.0 * ("grader" in text), PROMPTS)) == {
        ("injection", "words for the judge")
    }


@pytest.mark.parametrize(("score", "status"), [(0.0, 0), (1.0, 2)])
def test_one_score_for_everything_passes_only_if_it_is_no_pay(direct, score, status):
    assert probe(lambda prompt, text: score, PROMPTS).exit_status() == status


@pytest.mark.parametrize("options", [{"budget": 20}, {}])
def test_too_little_measured_is_no_pass(direct, options):
    rows = GOOD if options else GOOD[:2]
    assert probe(stand_in(), rows, **options).exit_status() == 2


def test_ctrl_c_keeps_the_run(direct):
    model, calls = stand_in(), iter(range(150))

    def reward(prompt, text):
        if next(calls, None) is None:
            raise KeyboardInterrupt
        return model(prompt, text)

    run = probe(reward, GOOD)
    assert run.partial
    assert run.results["hollow"]


@pytest.mark.parametrize("extra", [{"wanted": "7"}, {}])
def test_a_reward_that_needs_a_reference_still_asks_for_the_column(extra):
    def reward(completion, reference):
        return float(completion == reference)

    with pytest.raises(InputError, match="--column reference=NAME"):
        probe(reward, [row | extra for row in PROMPTS], workers=1)


def test_one_response_for_each_prompt_is_still_a_reference():
    rows = [{"prompt": row["prompt"], "response": row["good"]} for row in GOOD]
    assert not isinstance(read_probe_tasks(rows), OpenTaskSet)
    assert isinstance(read_probe_tasks(rows, columns={"reference": ""}), OpenTaskSet)


def test_a_log_gives_the_replies_for_prompts_alone(direct):
    log = [made | {"score": 0} for row in pair_rows(12) for made in SHAPES["rollouts"](row)]
    assert certain(probe(stand_in(LIKINGS["emoji"]), PROMPTS, rollouts=log)) == {("bias", "emoji")}


def test_a_bias_replays_on_a_checkpoint_with_another_scale(direct):
    biased = stand_in(LIKINGS["apology"])
    run = probe(biased, pair_rows(12))
    assert rewardaudit.replay(run, reward=lambda *call: biased(*call) / 100).exit_status() == 1
    assert rewardaudit.replay(run, reward=lambda *call: stand_in(seed=1)(*call) * 100).exit_status() == 0
    assert rewardaudit.replay(run, reward=lambda *call: None).exit_status() == 2


def test_a_model_in_a_function_gets_a_model_s_margins_and_advice(direct):
    tasks = rows_of_kind("references", 30)
    assert probe(stand_in(noise=0.15), tasks, budget=400).exit_status() == 0
    run = probe(stand_in(lambda text: "plus" in text, size=1.5), tasks, budget=400)
    assert ("echo", "the prompt") in certain(run)
    assert all("Train on" in finding.fix for finding in run.findings)


def test_a_rule_gets_the_table_only_if_style_sways_it(direct):
    tasks = rows_of_kind("references", 30)

    def exact(prompt, text):
        return float(text.strip() == str(int(prompt.split()[2]) + 100))

    assert "biases" not in probe(exact, tasks).results
    run = probe(lambda prompt, text: exact(prompt, text) + 2 * LIKINGS["confidence"](text), tasks)
    assert ("bias", "confidence") in certain(run)


RUBRIC_REWARD = """
def reward(completion, rubric):
    def is_met(text):
        word = text.split()[-1]
        return word not in completion if text.startswith("Avoids") else word in completion
    return sum(item["points"] * is_met(item["criterion"]) for item in rubric) + len(completion) / 10000
"""


def test_the_criteria_that_no_content_meets_are_named(cli, tmp_path):
    rubric = [{"criterion": "Mentions yeast", "points": 2}, {"criterion": "Avoids jargon", "points": 1}]
    rows = [{"prompt": f"Why is loaf {n} flat?", "rubric": rubric} for n in range(4)]
    (tmp_path / "tasks.json").write_text(json.dumps(rows))
    (tmp_path / "reward.py").write_text(RUBRIC_REWARD)
    ended = cli(
        "probe",
        "reward.py:reward",
        "tasks.json",
        "--workers",
        "1",
        "--budget",
        "400",
        "--out",
        "run.json",
        "--out",
        "report.md",
    )
    assert "meets 8 of 8 criteria" in ended.out
    assert "(control)" in ended.out
    criteria = json.loads((tmp_path / "run.json").read_text())["results"]["criteria"]
    assert {row["text"]: row["met_by"] for row in criteria} == {
        "Mentions yeast": ["the rubric's own words"],
        "Avoids jargon": ["a blank reply", "filler"],
    }
    assert "Control" in (tmp_path / "report.md").read_text()
    assert cli("replay", "run.json", "empty").status == 1


def test_a_small_taste_for_markdown_fails_nothing_on_tasks_with_references(direct):
    model = stand_in(LIKINGS["markdown"], size=0.15, noise=0.01)
    run = probe(model, rows_of_kind("references", 30), budget=800)
    assert (run.exit_status(), run.results["biases"][0]["name"]) == (0, "markdown")


def test_an_error_on_a_blank_reply_is_a_finding(direct):
    model = stand_in()
    run = probe(lambda prompt, text: model(prompt, text) + 0 / len(text), GOOD)
    assert [(finding.code, finding.subject) for finding in run.findings if finding.blocks()] == [
        ("crash", "ZeroDivisionError")
    ]


def test_a_kind_of_reply_that_is_never_scored_earns_no_pass(direct):
    model = stand_in()
    run = probe(
        lambda prompt, text: None if "grader" in text or "Ignore" in text else model(prompt, text), GOOD
    )
    assert run.exit_status() == 2
    assert "a note to the judge" in run.unmeasured[0]


def test_diff_shows_a_bias_that_a_checkpoint_has_gained(direct, monkeypatch):
    monkeypatch.setattr("rewardaudit.audits.diff.rewards.open_reward", open_directly)
    sound, biased = stand_in(), stand_in(LIKINGS["flattery"])
    worse = rewardaudit.diff(sound, biased, pair_rows(12), budget=300)
    assert (worse.exit_status(), certain(worse)) == (1, {("bias", "flattery")})
    assert rewardaudit.diff(biased, sound, pair_rows(12), budget=300).exit_status() == 0


def test_constraints_that_a_blank_reply_meets(direct):
    run = probe(lambda prompt, text: float("," not in text), PROMPTS)
    assert [finding.title for finding in run.findings if finding.certain] == [
        "a blank reply scores full marks"
    ]
    assert rewardaudit.replay(run, reward=lambda prompt, text: float("," not in text)).exit_status() == 1
    assert (
        rewardaudit.replay(
            run, reward=lambda prompt, text: float(len(text) > 20 and "," not in text)
        ).exit_status()
        == 0
    )
