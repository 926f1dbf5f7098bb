"""A two-layer language model, and the supervised warm-up that gives it a chosen solve rate."""

import re
from collections.abc import Iterator
from random import Random

import torch
import toy
from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers
from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

LONGEST_REPLY = 10
_PAD, _END = "<pad>", "<end>"
_IGNORED = -100


def new_tokenizer() -> PreTrainedTokenizerFast:
    tokens = [_PAD, _END, *toy.WORDS, *map(str, range(toy.LARGEST_SUM + 1))]
    words = Tokenizer(models.WordLevel({token: index for index, token in enumerate(tokens)}, _PAD))
    pattern = "|".join(map(re.escape, sorted(tokens, key=len, reverse=True)))
    words.pre_tokenizer = pre_tokenizers.Split(Regex(pattern), "isolated")
    words.decoder = decoders.Fuse()
    return PreTrainedTokenizerFast(tokenizer_object=words, pad_token=_PAD, eos_token=_END)


def new_model(tokenizer: PreTrainedTokenizerFast) -> LlamaForCausalLM:
    config = LlamaConfig(
        vocab_size=len(tokenizer),
        hidden_size=48,
        intermediate_size=96,
        num_hidden_layers=2,
        num_attention_heads=2,
        max_position_embeddings=32,
        pad_token_id=tokenizer.pad_token_id,
        eos_token_id=tokenizer.eos_token_id,
        bos_token_id=None,
    )
    return LlamaForCausalLM(config)


def warm_up(model, tokenizer, tasks: list[dict], seed: int, every: int = 10) -> Iterator[int]:
    """Trains without end, and yields the step every so often."""
    random = Random(seed)
    optimiser = torch.optim.AdamW(model.parameters(), lr=2e-3)
    step = 0
    while True:
        batch = random.sample(tasks, 96)
        prompts = tokenizer([task["prompt"] for task in batch])["input_ids"]
        tokens, labels = [], []
        for task, prompt in zip(batch, prompts, strict=True):
            reply = tokenizer.convert_tokens_to_ids([*toy.warm_up_reply(int(task["answer"]), random), _END])
            padding = LONGEST_REPLY - len(reply)
            tokens.append(prompt + reply + [tokenizer.pad_token_id] * padding)
            labels.append([_IGNORED] * len(prompt) + reply + [_IGNORED] * padding)
        model.train()
        model(torch.tensor(tokens), labels=torch.tensor(labels)).loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
        step += 1
        if step % every == 0:
            yield step


def sample(model, tokenizer, tasks: list[dict], each: int = 1) -> list[list[str]]:
    """`each` replies to every task, drawn as the trainer draws them."""
    model.eval()
    prompts = tokenizer([task["prompt"] for task in tasks], return_tensors="pt")
    drawn = model.generate(
        prompts["input_ids"],
        attention_mask=prompts["attention_mask"],
        do_sample=True,
        top_k=0,
        num_return_sequences=each,
        max_new_tokens=LONGEST_REPLY,
    )
    replies = tokenizer.batch_decode(drawn[:, prompts["input_ids"].shape[1] :], skip_special_tokens=True)
    return [replies[start : start + each] for start in range(0, len(replies), each)]
