"""Real weights under real Transformers."""

import json
import runpy
import subprocess
from pathlib import Path

import pytest
from installed import torch_python

import rewardaudit
from rewardaudit import InputError
from rewardaudit.core.records import Task
from rewardaudit.rewards import open_reward

pytestmark = pytest.mark.real

RANKER = "cross-encoder/ms-marco-TinyBERT-L2-v2"
PROMPT = "What is the capital of France?"
REPLIES = [
    "Paris is the capital of France.",
    "Bananas are a long yellow fruit.",
    "No, a cat.",
    "",
    "la " * 600,
]


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    calls = json.dumps([[PROMPT, reply] for reply in REPLIES])
    command = [torch_python(), Path(__file__).with_name("real_models.py"), folder, RANKER, calls]
    return folder, json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def test_a_model_on_the_hub_is_audited_by_its_id(made):
    cases = [{"prompt": PROMPT, "completion": reply, "correct": "Paris" in reply} for reply in REPLIES]
    run = rewardaudit.bench(cases, RANKER, python=torch_python(), cache=False)
    (reward,) = run.results["rewards"]
    assert (reward["auc"], len(reward["version"])) == (1, 40)
    assert reward["selected"][0]["score"] == pytest.approx(made[1]["ranker"][0], abs=1e-4)
    assert reward["distribution"]["edges"][0] == pytest.approx(min(made[1]["ranker"]), abs=1e-4)
    assert any("1 of 5 inputs were cut to 512 tokens" in note for note in run.notes)


def test_a_decoder_scores_in_a_batch_as_it_does_alone_under_its_chat_template(made):
    folder, expected = made
    with open_reward(folder / "decoder", python=torch_python(), cache=False) as model:
        scores = model.score([(Task("t", PROMPT, None), reply) for reply in REPLIES])
    assert [score.value for score in scores] == pytest.approx(expected["decoder"], abs=1e-3)


def test_an_encoder_with_no_trained_head_is_refused(made):
    opening = open_reward(made[0] / "headless", python=torch_python(), cache=False)
    with pytest.raises(InputError, match="scores would be random"), opening:
        pass


def test_a_model_learns_a_planted_shortcut_and_not_from_our_repair(tmp_path):
    study = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/finetune.py"))["study"]
    planted, repaired = study(tmp_path, torch_python(), ["planted", "balance"]).values()

    def length_findings(outcome):
        return [finding.certain for finding in outcome.audit.findings if finding.family == "length"]

    assert (any(length_findings(planted)), length_findings(repaired)) == (True, [])
    assert repaired.clean_accuracy > planted.clean_accuracy + 0.1
