"""Trains one of the study's policies twice from one start, with the callback and without. Needs torch."""

import contextlib
import copy
import io
import json
import site
import sys
from pathlib import Path

output, study, *packages = sys.argv[1:]
sys.path.insert(0, study)
# Ours come last, so that the trainer keeps its own versions of what we share.
for folder in packages:
    site.addsitedir(folder)


def main():
    import policy
    import rewards
    import torch
    import toy
    import train
    import transformers

    import rewardaudit

    torch.set_num_threads(1)
    transformers.set_seed(0)
    tokenizer = policy.new_tokenizer()
    start = policy.new_model(tokenizer)
    next(policy.warm_up(start, tokenizer, toy.split_tasks()[0], seed=0, every=120))

    def trained(name, prepare):
        trainer = train.new_trainer(copy.deepcopy(start), rewards.paid_blank, Path(output, name), 0, steps=40)
        prepare(trainer)
        with contextlib.redirect_stdout(io.StringIO()):
            trainer.train()
        return trainer

    watched = trained("watched", lambda trainer: rewardaudit.watch(trainer, out=f"{output}/watched.json"))
    alone = trained("alone", lambda trainer: None)
    weights = zip(watched.model.parameters(), alone.model.parameters(), strict=True)
    is_unchanged = all(torch.equal(one, other) for one, other in weights)
    print(json.dumps({"is_unchanged": is_unchanged, "history": watched.state.log_history[:-1]}))


main()
