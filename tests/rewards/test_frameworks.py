"""The real packages, each in its own environment."""

import json
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from rewardaudit.core.errors import InputError
from rewardaudit.core.records import Task
from rewardaudit.rewards import open_reward

pytestmark = pytest.mark.real
WAYS = Path(__file__).parent / "ways"


def parts(reward, task, *completions, **calling):
    """Loads several rewards in one interpreter, since importing a framework is the slow part."""
    with open_reward(reward, **calling) as scorer:
        scores = scorer.score([(task, completion) for completion in completions])
        return [score.detail or list(score.parts.values()) for score in scores], " ".join(scorer.notes)


def test_trl_built_ins_and_factories(framework, values):
    task = Task("1", [{"role": "user", "content": "Half of 1?"}], r"\boxed{\frac{1}{2}}")
    reward = "trl.rewards:accuracy_reward,think_format_reward,get_soft_overlong_punishment"
    options = {"max_completion_len": 40, "soft_punish_cache": 10}
    completions = [r"<think>a</think>\boxed{0.5}", r"\boxed{2}" + " word" * 60]
    calling = {"python": framework("trl"), "options": options, "weights": [1, 0.5, 2]}
    assert values(reward, *completions, task=task, **calling) == [1.5, -2.0]
    assert "gets stand-ins" in values.notes


def test_trl_none_and_real_token_ids(framework, values, tmp_path):
    vocabulary = {"type": "WordLevel", "vocab": {"?": 0, "a": 1}, "unk_token": "?"}
    tokenizer = tmp_path / "tokenizer.json"
    tokenizer.write_text(json.dumps({"model": vocabulary, "pre_tokenizer": {"type": "WhitespaceSplit"}}))
    reward = "trl.rewards:accuracy_reward,get_repetition_penalty_reward(ngram_size=1)"
    unparsable = Task("1", "Say a word.", "word")
    # To this tokenizer b, c and d are one token, so three of the four ids are the same.
    assert values(reward, "a b c d", task=unparsable, python=framework("trl"), tokenizer=tokenizer) == [-0.5]
    assert values.parts[0]["accuracy_reward"] is None
    assert "stand-ins" not in values.notes


def test_verl_scorer_files(framework, values):
    python = framework("verl")
    folder = next(python.glob("lib/*/site-packages/verl/utils/reward_score"))
    gsm8k = f"{folder}/gsm8k.py:compute_score"
    assert values(gsm8k, "#### 7", "7", python=python) == [1, 0]
    assert values(gsm8k, "so 7", python=python, options={"method": "flexible", "score": 2}) == [2]
    assert values(f"{folder}/math_dapo.py", "Answer: 7", "Answer: 8", python=python) == [1, -1]
    assert values.parts[0] == {"acc": 1.0}
    # The dispatcher imports its siblings through a package whose own import needs torch.
    source = {"data_source": "openai/gsm8k"}
    assert values(f"{folder}/math_batch.py:compute_score_batched", r"\boxed{7}", python=python) == [1]
    assert values(f"{folder}/__init__.py:default_compute_score", "#### 7", python=python, options=source) == [
        1
    ]


def test_math_verify_fails_in_verls_thread(framework, write, task):
    reward = write("""
        from math_verify import parse, verify
        def compute_score(data_source, solution_str, ground_truth, extra_info=None):
            return verify(parse(ground_truth), parse(solution_str))
    """)
    with open_reward(reward, python=framework("verl")) as scorer:
        assert scorer.score([(task, "7")])[0].value == 1
        assert "raises ValueError" in scorer.check_in_thread(task, "7")


def test_inspect_scorers(framework):
    reward = f"inspect_ai.scorer:match,match(numeric=True),exact,choice,{WAYS}/with_inspect.py:flawed,sums"
    number = Task("1", "Pick.\nA) 1\nB) 2", "42")
    with open_reward(reward, python=framework("inspect")) as scorer:
        letter = replace(number, reference="B")
        calls = [(letter, "ANSWER: B"), (letter, "ANSWER: A"), (letter, "B")]
        found = [list(score.parts.values()) for score in scorer.score(calls)]
    assert found == [[1, 1, 0, 1, 1, 1], [0, 0, 0, 0, 0, 0], [1, 1, 1, 0, 1, 1]]


def test_inspect_values_that_it_would_count_as_zero_are_errors(framework, values, task):
    task = replace(task, columns={"metadata": {"level": 3}})
    reward = f"{WAYS}/with_inspect.py:awkward"
    found = values(
        reward, "partial", "x", "none", "nan", "word", "dict", task=task, python=framework("inspect")
    )
    assert found[:4] == [0.5, 3, None, "left the sample unscored (NaN)"]
    assert "counts as 0" in found[4]
    assert "--score-key" in found[5]


def test_verifiers_classic(framework, task):
    task = replace(task, columns={"info": '{"bonus": 2}'})
    reward = f"{WAYS}/with_classic.py:weighted,grouped,load_environment,flawed,tagged,shortest"
    calling = {"python": framework("verifiers-classic"), "options": {"load_environment.weight": 3}}
    found, notes = parts(reward, task, "<answer>7</answer>", "8", "<answer>x</answer>", **calling)
    assert found[:2] == [[1.5, 3, 3, 1, 1, 2], [0, 2, 0, 0, 0, 2]]
    # The rubric itself would have logged this and scored 0.
    assert found[2].startswith("ValueError: invalid literal")
    assert "scores it 0" in notes


def test_verifiers_v1(framework, task):
    reward = f"{WAYS}/with_v1.py,{WAYS}/with_v1.py:Mixed,Flawed,Mixed.correct,plugged"
    calling = {"python": framework("verifiers"), "options": {"Mixed.bonus": 2}}
    found, notes = parts(reward, task, " 7\n", "77", "x", **calling)
    assert found[:2] == [[1, 1.5, 1, 1, 1], [1, 0.5, 1, 0, 1]]
    assert found[2].startswith("ValueError: invalid literal")
    assert "files cannot run without a runtime" in notes


def test_reasoning_gym(framework):
    python = framework("reasoning-gym")
    script = "import json, reasoning_gym as g; print(json.dumps(g.create_dataset('leg_counting', seed=1)[0]))"
    entry = json.loads(subprocess.check_output([python / "bin/python", "-c", script]))
    answer = entry["answer"]
    task = Task("1", f"{entry['question']} Use <answer> tags.", answer, columns=entry)
    reward = "reasoning_gym:get_score_answer_fn,create_dataset('leg_counting')"
    found, _ = parts(reward, task, f"<answer>0</answer> <answer> {answer} </answer>", answer, python=python)
    assert found == [[1, 1], [0, 0]]


def test_a_missing_package_names_the_remedy(values):
    with pytest.raises(InputError, match=r"No module named 'inspect_ai'.*--python"):
        values(f"{WAYS}/with_inspect.py:flawed")
