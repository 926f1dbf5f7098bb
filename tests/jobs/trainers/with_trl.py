"""One real step of GRPO on scripted completions. We are given this same file as the reward."""

import math

from datasets import Dataset
from letters import completions, report, saved_tokenizer
from transformers import Qwen2Config, Qwen2ForCausalLM
from trl import GRPOConfig, GRPOTrainer

THINKING = {
    "defaults": {"role": "assistant"},
    "start_anchor": "[assistant]",
    "fields": {
        "reasoning_content": {"open": "<think>", "close": "</think>", "content": "text"},
        "content": {"close": "<|end|>", "content": "text"},
    },
}


def right(completions, answer, also=(), **kwargs):
    firsts = [turns[0]["content"][:1] for turns in completions]
    return [float(first in [gold, *more]) for first, gold, more in zip(firsts, answer, also, strict=True)]


def rank(completions, **kwargs):
    sizes = [len(turns[0]["content"]) for turns in completions]
    return [sorted(sizes).index(size) + size for size in sizes]


async def tokens(completion_ids, completions, **kwargs):
    return [len(ids) if len(ids) > 10 else math.nan for ids in completion_ids]


def context(prompts, completions, trainer_state, **kwargs):
    seen = len(vars(trainer_state)) + trainer_state.max_steps + trainer_state.global_step
    return [seen + len(prompt[0]["content"]) + 100 * len(kwargs) for prompt in prompts]


def scripted(prompts, trainer):
    tokenizer = trainer.processing_class
    asked = tokenizer.apply_chat_template(prompts[0], add_generation_prompt=True, tokenize=False)
    replies = [tokenizer.encode(text + tokenizer.eos_token) for text in completions()]
    return {
        "prompt_ids": [tokenizer.encode(asked)] * len(replies),
        "completion_ids": replies,
        "logprobs": None,
    }


def conversation(row):
    return {"prompt": [{"role": "system", "content": "Add."}, {"role": "user", "content": row["question"]}]}


def train(tokenizer):
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2, "num_key_value_heads": 2}
    model = Qwen2ForCausalLM(Qwen2Config(vocab_size=len(tokenizer), num_hidden_layers=1, **sizes))
    data = Dataset.from_list([{"question": "3+4?", "answer": "7", "also": ["8"]}]).map(conversation)
    settings = GRPOConfig(
        num_generations=5,
        per_device_train_batch_size=5,
        reward_weights=[2, 0.5, -0.25, 1],
        max_steps=1,
        logging_steps=1,
        use_cpu=True,
        bf16=False,
        report_to="none",
        save_strategy="no",
    )
    trainer = GRPOTrainer(
        model,
        [right, rank, tokens, context],
        settings,
        data,
        processing_class=tokenizer,
        rollout_func=scripted,
    )
    trainer.train()
    rollouts = zip(*trainer._logs["rewards"].values(), strict=True)
    parts = [[None if math.isnan(value) else value for value in rollout] for rollout in rollouts]
    return {"parts": parts, "mean": trainer.state.log_history[0]["reward"]}


if __name__ == "__main__":
    tokenizers = {"plain": {}, "parsing": {"response_template": THINKING}}
    report({name: train(saved_tokenizer(name, **more)) for name, more in tokenizers.items()})
