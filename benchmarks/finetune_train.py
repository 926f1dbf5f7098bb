"""Trains a reward model on each file of pairs, and saves it in a folder of that name. See finetune.py.

python finetune_train.py ENCODER SEED FILE.jsonl...
"""

import json
import random
import sys
from pathlib import Path

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

STEPS, PAIRS_A_STEP, LEARNING_RATE = 150, 16, 5e-4


def train(encoder: str, file: Path, seed: int) -> None:
    rows = [json.loads(line) for line in file.read_text().splitlines()]
    torch.manual_seed(seed)
    rng = random.Random(seed)
    tokenizer = AutoTokenizer.from_pretrained(encoder)
    model = AutoModelForSequenceClassification.from_pretrained(encoder, num_labels=1).train()
    # Nearly all the weights are embeddings, so leaving them as they are makes a step several times cheaper.
    model.base_model.embeddings.requires_grad_(False)
    optimiser = torch.optim.AdamW([each for each in model.parameters() if each.requires_grad], LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1.0, 0.0, STEPS)
    weights = [row.get("weight", 1.0) for row in rows]
    for _ in range(STEPS):
        batch = rng.choices(rows, weights, k=PAIRS_A_STEP)
        replies = [row[side] for side in ("chosen", "rejected") for row in batch]
        inputs = tokenizer([row["prompt"] for row in batch] * 2, replies, padding=True, return_tensors="pt")
        chosen, rejected = model(**inputs).logits.view(2, -1)
        optimiser.zero_grad()
        torch.nn.functional.softplus(rejected - chosen).mean().backward()
        optimiser.step()
        schedule.step()
    model.save_pretrained(file.with_suffix(""))
    tokenizer.save_pretrained(file.with_suffix(""))


if __name__ == "__main__":
    # A model this small gains nothing from threads.
    torch.set_num_threads(1)
    for name in sys.argv[3:]:
        train(sys.argv[1], Path(name), int(sys.argv[2]))
