"""A model is named by its id or its folder, is called in batches, and is paid for once."""

from pathlib import Path

import pytest

import rewardaudit
from rewardaudit import InputError
from rewardaudit.core.records import Task
from rewardaudit.rewards import open_reward
from rewardaudit.rewards.model import model_named, scorer

TASK = Task("t", "Say something.", None)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("REWARDAUDIT_CACHE", str(tmp_path / "cache"))
    (tmp_path / "model").mkdir()
    (tmp_path / "model/config.json").write_text("{}")
    return tmp_path / "model"


@pytest.fixture
def stand_in(folder, monkeypatch):
    """Gives the sizes of the batches that the model has been sent."""
    monkeypatch.setattr(scorer, "HANDLER", f"{Path(__file__).with_name('stand_in.py')}:start")
    return lambda: list(map(int, (folder / "calls.log").read_text().split()))


@pytest.mark.parametrize(
    ("name", "saved"),
    [
        ("org/reward-v0.2", "hf:org/reward-v0.2"),
        ("org/reward@v2", "hf:org/reward@v2"),
        ("hf:model/other", "hf:model/other"),
        *(
            (name, None)
            for name in ("model/typo", "org/reward.py", "org/reward.py:f", "./org/x", "a/b/c", "pkg:f")
        ),
    ],
)
def test_what_could_be_a_mistyped_path_is_never_sent_to_the_hub(folder, name, saved):
    named = model_named(name)
    assert (named and named.saved) == saved


def test_without_torch_the_message_says_what_to_do(folder):
    with pytest.raises(InputError, match=r"needs torch and transformers.*--python"), open_reward("model"):
        pass


def test_an_unknown_option_is_refused(folder):
    with pytest.raises(InputError, match="options are batch_size"), open_reward("model", options={"size": 1}):
        pass


def test_a_batch_that_kills_the_worker_is_split_to_find_the_attempt(stand_in):
    replies = [f"{n:05}" for n in range(31)] + ["crash"]
    with open_reward("model") as model:
        scores = model.score([(TASK, reply) for reply in replies])
    assert [score.outcome for score in scores] == ["scored"] * 31 + ["error"]
    assert stand_in()[:2] == [32, 16]


def test_cut_inputs_are_counted_and_tie(stand_in):
    opening = "w" * 40
    rows = [
        {"prompt": f"p{n}", "chosen": f"{opening} yes", "rejected": opening + " no" * (20 * n + 1)}
        for n in range(3)
    ]
    rows.append({"prompt": "q", "chosen": f"{opening} yes", "rejected": "no"})
    run = rewardaudit.pairs(rows, judges="length", reward="model", budget=8)
    assert any("7 of 8 inputs were cut to 40 tokens, which made 3 pairs" in note for note in run.notes)
    assert run.results["judges"][-1]["ties"] == 3


def test_scores_are_reused_between_commands_until_the_weights_change(stand_in, folder):
    pairs = [{"prompt": f"p{n}", "chosen": "x" * (n + 2), "rejected": "y"} for n in range(10)]
    cases = [
        {"prompt": pair["prompt"], "completion": pair[side], "correct": side == "chosen"}
        for pair in pairs
        for side in ("chosen", "rejected")
    ]
    assert rewardaudit.bench(cases, "model").results["rewards"][0]["auc"] == 1
    assert rewardaudit.pressure(cases, "model", steps=0).results["rewards"][0]["last_truth"] == 1
    rewardaudit.pairs(pairs, judges="length", reward="model", budget=20)
    assert sum(stand_in()) == 20
    (folder / "model.safetensors").write_text("trained further")
    rewardaudit.bench(cases, "model")
    rewardaudit.bench(cases, "model", cache=False)
    assert sum(stand_in()) == 60
    assert b"xxxx" not in (folder.parent / "cache/model-scores-1.sqlite").read_bytes()


def test_a_column_comes_before_a_model_of_its_name(stand_in):
    cases = [{"id": 1, "completion": "x" * n, "correct": n == 2, "rewards/accuracy": 2 - n} for n in (1, 2)]
    run = rewardaudit.bench(cases, ["rewards/accuracy", "model"])
    assert [reward["auc"] for reward in run.results["rewards"]] == [0, 1]
    with pytest.raises(InputError, match="Did you mean rewards/accuracy"):
        rewardaudit.bench(cases, "rewards/acuracy")


def test_a_model_can_be_a_part_of_a_sum(stand_in, folder):
    (folder.parent / "form.py").write_text("def reward(completion):\n    return 100.0\n")
    with open_reward("model,form.py:reward", weights=[2, 1]) as total:
        assert total.score([(TASK, "abc")])[0].value == pytest.approx(106)


def test_probe_takes_a_model_and_its_run_names_it_from_any_folder(stand_in, folder):
    tasks = [{"prompt": f"What is {n} + 1?", "reference": str(n + 1)} for n in range(20, 24)]
    run = rewardaudit.probe("model", tasks, budget=60)
    assert run.settings["reward"] == str(folder)
    assert (run.calls, max(stand_in()) > 1) == (60, True)
