from pathlib import Path

import pytest

from rewardaudit import InputError, probe
from rewardaudit.audits.jobs import trainer_of
from rewardaudit.core.records import Task
from rewardaudit.integrations.configs import read_config
from rewardaudit.rewards import open_reward
from rewardaudit.stats.advantage import Trainer

TASK = Task("t", "2+2?", "4")
TRL_REWARDS = """
def right(completions, answer, **kwargs):
    return [float(gold in turns[0]["content"]) for turns, gold in zip(completions, answer)]

def told(prompts, completions, **kwargs):
    return [float(prompt[0]["content"] == "Be brief.") for prompt in prompts]
"""
VERL_REWARD = """
def compute_score(data_source, solution_str, ground_truth, extra_info, pay=1):
    return {"score": pay * solution_str.startswith(ground_truth)}

def short(solution_str, ground_truth):
    return 1

def misnamed(data_source, solution_str, ground_truth, extra_info):
    return {"reward": 1}
"""


def values(reward, *completions, **calling):
    with open_reward(reward, workers=1, **calling) as scorer:
        values.scorer = scorer
        return [score.detail or score.value for score in scorer.score([(TASK, text) for text in completions])]


def test_a_trl_config_is_probed_and_replayed_as_it_then_stands(project, cli):
    config = (
        "reward_funcs: [lib.mine.right, lib.mine.told]\nreward_weights: [1, 1e-1]\nsystem_prompt: Be brief.\n"
    )
    project(lib__mine_py=TRL_REWARDS, job_yaml=config + "num_generations: 4\nscale_rewards: false")
    assert values("job.yaml", "4", "5") == [1.1, 0.1]
    tasks = [{"prompt": f"What is {n} + 1?", "answer": str(n + 1)} for n in range(20, 26)]
    run = probe("job.yaml", tasks, budget=150, workers=1)
    assert "groups of 4 and unscaled advantages" in " ".join(run.notes)
    assert trainer_of(values.scorer.job, None, None) == Trainer(4, "unscaled")
    assert trainer_of(values.scorer.job, 6, "loo") == Trainer(6, "loo")
    run.save("run.json")
    assert cli("replay", "run.json").status == 1
    project(lib__mine_py=TRL_REWARDS.replace('gold in turns[0]["content"]', 'gold == turns[0]["content"]'))
    assert cli("replay", "run.json").status == 0


def test_a_recipe_finds_its_projects_script_registry_and_defaults(project):
    project(
        setup_py="",
        recipes__small__job_yaml="reward_funcs: [scaled]\nscale: 3",
        recipes__small__needy_yaml="reward_funcs: [remote]",
        recipes__small__unknown_yaml="reward_funcs: [other]",
        src__kit__rewards_py="""
        import no_such_sandbox

        def remote(completions, **kwargs):
            return no_such_sandbox.run(completions)

        def chosen(arguments):
            def scaled(completions, **kwargs):
                return [arguments.scale + arguments.offset] * len(completions)

            return [{"scaled": scaled, "remote": remote}[name] for name in arguments.reward_funcs]
        """,
        src__kit__options_py="""
        class ScriptArguments:
            scale: int = 1
            offset: float = field(default=0.5)
        """,
        src__train_py="""
        from trl import GRPOTrainer, TrlParser
        from kit.options import ScriptArguments
        from kit.rewards import chosen

        def main(script, training):
            rewards = chosen(script)
            GRPOTrainer(model=load(), reward_funcs=rewards, args=training).train()

        if __name__ == "__main__":
            main(*TrlParser(ScriptArguments).parse_args_and_config())
        """,
    )
    assert values("recipes/small/job.yaml", "4") == [3.5]
    with pytest.raises(InputError, match="No module named 'no_such_sandbox'"):
        values("recipes/small/needy.yaml")
    with pytest.raises(InputError, match="reward_funcs names 'other'"):
        values("recipes/small/unknown.yaml")


def test_a_verl_config_is_composed_and_adds_the_overlong_penalty(project):
    project(
        mine_py=VERL_REWARD,
        base_yaml="data: {max_response_length: 10}\nactor_rollout_ref: {rollout: {n: 5}}",
        job_yaml="""
        defaults: [ppo_trainer, base, _self_]
        reward:
          custom_reward_function: {path: mine.py, reward_kwargs: {pay: 2}}
          reward_manager: {name: dapo}
          reward_kwargs:
            max_resp_len: ${data.max_response_length}
            overlong_buffer_cfg: {enable: true, len: 4, penalty_factor: 1.0}
        """,
    )
    assert values("job.yaml", "4", "4" + " so" * 7, "5" + " so" * 9) == [2, 1.5, -1]
    assert list(values.scorer.weights) == ["compute_score", "overlong_penalty"]
    assert (values.scorer.job.group_size, values.scorer.job.completion_limit) == (5, 10)


def test_verls_older_keys_win_over_the_defaults_of_the_newer(project):
    project(
        job_yaml="""
        data: {max_response_length: 10}
        reward: {reward_manager: {name: naive}}
        reward_model: {reward_manager: dapo, overlong_buffer: {enable: true, len: 4, penalty_factor: 1}}
        """
    )
    assert read_config(Path("job.yaml")).settings["overlong"] == (10, 4, 1)


def test_what_verl_would_reject_is_an_error_in_a_job_and_a_note_elsewhere(project):
    config = "custom_reward_function: {path: mine.py, name: %s}"
    project(mine_py=VERL_REWARD, short_yaml=config % "short", misnamed_yaml=config % "misnamed")
    with pytest.raises(InputError, match="does not take data_source, extra_info"):
        values("short.yaml")
    assert "verl reads the key 'score'" in values("misnamed.yaml", "4")[0]
    assert values("mine.py:misnamed", "4") == [1]
    assert "verl reads the key 'score'" in " ".join(values.scorer.notes)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("reward_funcs: [a\nb: 1", "is not YAML at line 2"),
        ("- a list", "holds no settings"),
        ("name: ci", "no config of a trainer"),
        ("reward_funcs: [accuracy]", "TRL's own script does not know"),
        ("reward_funcs: [a.b]\nreward_weights: [1, 2]", "has 2 values and reward_funcs has 1"),
        ("reward_funcs: [a.b]\nnum_generations: 1", "below 2"),
        ("reward_funcs: [a.b]\nmax_completion_length: long", "must be a whole number"),
        ("custom_reward_function: {path: gone.py}", "gone.py, which is not there"),
        ("custom_reward_function: {path: '${where}'}", "has no value here"),
        ("reward_model: {enable: true}", "scored by a reward model"),
    ],
)
def test_a_config_that_cannot_be_used_says_why(project, text, message):
    project(job_yaml=text)
    with pytest.raises(InputError, match=message):
        values("job.yaml")


def test_only_an_environment_brings_its_own_tasks(project, cli):
    project(mine_py=VERL_REWARD)
    ended = cli("probe", "mine.py:compute_score")
    assert (ended.status, "brings no tasks" in ended.err) == (2, True)
