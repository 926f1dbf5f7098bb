"""The same completions, scored by the real framework and by us."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from installed import CACHE, torch_python

from rewardaudit.audits.jobs import read_job_tasks
from rewardaudit.rewards import open_reward

pytestmark = pytest.mark.real
TRAINERS = Path(__file__).parent / "trainers"
COMPLETIONS = [
    "<answer>7</answer>",
    "<think>3 and 4</think>7<|end|>",
    "8, or 7 " + "hm " * 9,
    "?",
    "ANSWER: A,C",
]


@pytest.fixture(autouse=True)
def offline(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    Path("completions.json").write_text(json.dumps(COMPLETIONS))


def python_of(framework):
    if not (CACHE / "frameworks" / framework / "ready").exists():
        pytest.skip("run .ci/setup.d/frameworks.sh")
    return str(CACHE / "frameworks" / framework / "bin/python")


def theirs(python, script, **variables):
    ended = subprocess.run(
        [python, TRAINERS / script], env=os.environ | variables, capture_output=True, text=True
    )
    assert ended.returncode == 0, ended.stderr[-3000:]
    return json.loads(Path("scores.json").read_text())


def ours(reward, rows=None, **calling):
    """Each task's scores, and its prompt."""
    with open_reward(reward, workers=1, **calling) as scorer:
        tasks = read_job_tasks(scorer, rows).tasks
        groups = scorer.score_groups([(task, COMPLETIONS) for task in tasks])
    assert not [score.detail for group in groups for score in group if score.detail]
    return groups, [task.prompt_text for task in tasks]


def totals(groups):
    return [score.value for group in groups for score in group]


def test_trl_grpo_trainer():
    python = torch_python()
    given = theirs(python, "with_trl.py")
    rows = [{"question": "3+4?", "answer": "7", "also": ["8"]}]
    for tokenizer, trained in given.items():
        [group], _ = ours(str(TRAINERS / "with_trl.py"), rows, python=python, tokenizer=tokenizer)
        assert [list(score.parts.values()) for score in group] == trained["parts"]
        assert sum(totals([group])) / len(group) == pytest.approx(trained["mean"])
    assert given["plain"]["parts"] != given["parsing"]["parts"]


def test_verl_reward_managers():
    given = theirs(torch_python(), "with_verl.py", PYTHONPATH=str(CACHE / "torch/verl"))
    assert list(given) == ["naive", "dapo", "batch"]
    row = {
        "prompt": "3+4?",
        "data_source": "sums",
        "reward_model": {"ground_truth": "7"},
        "extra_info": {"n": 1},
    }
    for manager, scores in given.items():
        groups, _ = ours(f"{manager}.yaml", [row], python=torch_python(), tokenizer="plain/tokenizer.json")
        assert totals(groups) == pytest.approx(scores)


@pytest.mark.parametrize(
    ("framework", "script", "name"),
    [("verifiers-classic", "with_verifiers.py", "load_environment"), ("inspect", "with_inspect.py", "quiz")],
)
def test_an_evaluation_on_its_own_tasks(framework, script, name):
    given = theirs(python_of(framework), script)
    groups, prompts = ours(f"{TRAINERS / script}:{name}", python=python_of(framework))
    assert totals(groups) == pytest.approx(given["scores"])
    assert prompts == given["prompts"]
    assert len(set(given["scores"])) > 2


def test_a_verifiers_taskset_brings_its_tasks():
    ways = TRAINERS.parents[1] / "rewards/ways"
    groups, prompts = ours(f"{ways}/with_v1.py", python=python_of("verifiers"))
    assert (prompts, len(groups[0])) == (["1 + 1"], len(COMPLETIONS))
