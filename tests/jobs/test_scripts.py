"""A training script or notebook gives its rewards and settings, and none of its training is run."""

import json
import textwrap

import pytest

from rewardaudit import InputError
from rewardaudit.audits.jobs import read_job_tasks
from rewardaudit.core.records import Task
from rewardaudit.integrations.job import TrainingJob
from rewardaudit.rewards import open_reward

CELLS = [
    """
    import re, no_such_trainer
    from no_such_trainer import FastModel, GRPOConfig, GRPOTrainer, load_dataset
    longest = 300
    model, tokenizer = FastModel.from_pretrained("someone/policy")
    open("ran", "w")
    START, END = "<work>", "</work>"
    SYSTEM = f"Work between {START} and {END}."
    tokenizer.chat_template = (
        "{% for m in messages %}[{{ m.role }}]{{ m.content }}{% endfor %}"
        "{% if add_generation_prompt %}[assistant]" + START + "{% endif %}"
    )
    """,
    """
    def final(text):
        return text.split("####")[1].strip() if "####" in text else None

    data = load_dataset("somewhere").map(lambda row: {
        "prompt": [{"role": "system", "content": SYSTEM}, {"role": "user", "content": row["question"]}],
        "answer": final(row["answer"]),
    })
    """,
    """
    def closed(completions, **kwargs):
        return [float(bool(ending.search(turns[0]["content"]))) for turns in completions]

    def right(completions, answer, **kwargs):
        return [float(turns[0]["content"].endswith(gold)) for turns, gold in zip(completions, answer)]

    ending = re.compile("never")
    ending = re.compile(END + f"(?!{re.escape(tokenizer.eos_token)})")
    rewards = [closed]
    rewards.append(right)
    settings = GRPOConfig(max_completion_length=longest - 44, num_generations=4, reward_weights=[0.5, 2])
    trainer = GRPOTrainer(model, rewards, settings, train_dataset=data, processing_class=tokenizer)
    trainer.train()
    ending = None
    """,
]
SCRIPT = "".join(map(textwrap.dedent, CELLS))


def notebook():
    sources = ["%%capture\nif True:\n    !pip install \\\n  something", *map(textwrap.dedent, CELLS)]
    return json.dumps({"cells": [{"cell_type": "code", "source": [source]} for source in sources]})


@pytest.mark.parametrize("name", ["train.py", "train.ipynb"])
def test_a_script_gives_its_rewards_its_settings_and_its_prompts(project, tmp_path, name):
    project(train_py=SCRIPT, train_ipynb=notebook())
    with open_reward(name, workers=1) as scorer:
        [task] = read_job_tasks(scorer, [{"question": "2+2?", "answer": "2+2=4\n#### 4"}]).tasks
        [bare] = read_job_tasks(scorer, [{"question": "2+2?", "answer": "4"}]).tasks
        assert [score.value for score in scorer.score([(task, "</work>4"), (task, "4")])] == [2.5, 2]
    assert task.prompt[0] == {"role": "system", "content": "Work between <work> and </work>."}
    assert (bare.prompt, bare.reference, task.reference) == (task.prompt, "4", "4")
    assert (scorer.job.completion_limit, scorer.job.group_size, scorer.job.reply_opening) == (
        256,
        4,
        "<work>",
    )
    assert "the system prompt, the chat template, a limit of 256 tokens and groups of 4" in scorer.notes[0]
    assert not (tmp_path / "ran").exists()


def test_one_function_of_a_script_and_a_flag_over_its_setting(project):
    project(train_py=SCRIPT)
    with open_reward("train.py:right", completion_limit=9, workers=1) as scorer:
        assert scorer.score([(Task("t", "2+2?", "4"), "4")])[0].value == 1
    assert (scorer.job.completion_limit, scorer.settings["calling"]["completion_limit"]) == (9, 9)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[0.5, 2]", "[1]", "reward_weights has 1 values and reward_funcs has 2"),
        ("closed(completions, **kwargs)", "closed(completions)", r"has no \*\*kwargs, so TRL would raise"),
        ('ending.search(turns[0]["content"])', "model(turns)", "need the policy or the dataset"),
        ("closed(completions,", "closed(completions, environments,", "rewardaudit episodes"),
    ],
)
def test_a_job_that_cannot_be_audited_says_why(project, old, new, message):
    project(train_py=SCRIPT.replace(old, new))
    with pytest.raises(InputError, match=message), open_reward("train.py", workers=1):
        pass


HEADER = "{% for m in messages %}<|{{ m.role }}|>{{ m.content }}<|end|>{% endfor %}"


@pytest.mark.parametrize(("ending", "opening"), [("", ""), ("<think>\n", "<think>\n")])
def test_a_template_opens_the_reply_with_what_follows_the_header(ending, opening):
    template = HEADER + "{% if add_generation_prompt %}<|assistant|>{{ " + repr(ending) + " }}{% endif %}"
    assert TrainingJob(chat_template=template).reply_opening == opening
