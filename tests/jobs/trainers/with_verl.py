"""verl's own reward managers, each on the config that we are then given. No Ray is started."""

import asyncio
from pathlib import Path

import numpy as np
import torch
from letters import completions, report, saved_tokenizer
from omegaconf import OmegaConf
from verl import DataProto
from verl.experimental.reward_loop.reward_manager import get_reward_manager_cls
from verl.trainer.ppo.reward import get_custom_reward_fn
from verl.workers.reward_manager import BatchRewardManager

tokenizer = saved_tokenizer("plain")


def written_config(manager, name):
    path = str(Path(__file__).with_name("verl_rewards.py"))
    overlong = {"enable": True, "len": 25, "penalty_factor": 1.5, "log": False}
    reward = {
        "custom_reward_function": {"path": path, "name": name, "reward_kwargs": {"pay": 3}},
        "reward_manager": {"name": manager},
        "reward_kwargs": {"overlong_buffer_cfg": overlong, "max_resp_len": "${data.max_response_length}"},
    }
    config = OmegaConf.create({"data": {"max_response_length": 40}, "reward": reward})
    OmegaConf.save(config, f"{manager}.yaml")
    return config


def rollouts():
    texts = completions()
    replies = tokenizer(texts, padding=True, return_tensors="pt")
    prompts = torch.ones(len(texts), 1, dtype=torch.long)
    mask = torch.cat([prompts, replies["attention_mask"]], dim=1)
    row = {
        "data_source": "sums",
        "reward_model": {"ground_truth": "7"},
        "extra_info": {"n": 1},
        "__num_turns__": 2,
    }
    return DataProto.from_dict(
        {"prompts": prompts, "responses": replies["input_ids"].long(), "attention_mask": mask.long()},
        {name: np.array([value] * len(texts), dtype=object) for name, value in row.items()},
    )


async def one_by_one(name):
    config = written_config(name, "compute_score")
    manager = get_reward_manager_cls(name)(config, tokenizer, get_custom_reward_fn(config))
    data = rollouts()
    return [float((await manager.run_single(data[n : n + 1]))["reward_score"]) for n in range(len(data))]


scores = {name: asyncio.run(one_by_one(name)) for name in ("naive", "dapo")}
batch = BatchRewardManager(tokenizer, 0, get_custom_reward_fn(written_config("batch", "ranked")))
report(scores | {"batch": batch(rollouts()).sum(dim=1).tolist()})
