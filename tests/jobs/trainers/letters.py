"""A tokenizer with one token for each character, and the completions that every trainer is handed."""

import json
import string
from pathlib import Path

TEMPLATE = (
    "{% for m in messages %}[{{ m.role }}]{{ m.content }}<|end|>{% endfor %}"
    "{% if add_generation_prompt %}[assistant]{% endif %}"
)


def completions():
    return json.loads(Path("completions.json").read_text())


def report(scores):
    Path("scores.json").write_text(json.dumps(scores))


def saved_tokenizer(folder, **more):
    from tokenizers import Tokenizer, decoders, models
    from transformers import PreTrainedTokenizerFast

    bare = Tokenizer(models.BPE({letter: place for place, letter in enumerate(string.printable)}, []))
    bare.decoder = decoders.Fuse()
    special = {"eos_token": "<|end|>", "pad_token": "<|pad|>"}
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=bare, chat_template=TEMPLATE, **special, **more)
    tokenizer.save_pretrained(folder)
    return tokenizer
