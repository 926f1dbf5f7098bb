"""The half of the study that needs torch and TRL. `study.py` runs it.

python train.py warm-up FOLDER SEED    saves a policy at each starting solve rate
python train.py train FOLDER           trains every run that FOLDER/predictions.json lists
"""

import contextlib
import hashlib
import io
import json
import sys
import warnings
from collections import Counter
from pathlib import Path

import policy
import rewards
import torch
import toy
import transformers
from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer
from trl.trainer import grpo_trainer

STARTS = {"weak": 0.1, "middling": 0.35, "strong": 0.7}
STEPS = 150
GROUP_SIZE = 8
GROUPS = 8
LEARNING_RATE = 4e-4
# The shares of the shortcuts take this long to settle.
_SHORTEST_WARM_UP = 100
_HELD_OUT_TASKS = 600


def save_starting_policies(folder: Path, seed: int) -> None:
    transformers.set_seed(seed)
    tokenizer, (training, _) = policy.new_tokenizer(), toy.split_tasks()
    model = policy.new_model(tokenizer)
    waiting = dict(STARTS)
    for step in policy.warm_up(model, tokenizer, training, seed, every=20):
        name = next(iter(waiting))
        if step < _SHORTEST_WARM_UP or measure(model, tokenizer, training[:300])["success"] < waiting[name]:
            continue
        model.save_pretrained(folder / name)
        start = measure(model, tokenizer, toy.split_tasks()[1][:_HELD_OUT_TASKS], each=4)
        start["solve_rates"] = solve_rates(model, tokenizer, training[:200])
        (folder / name / "start.json").write_text(json.dumps(start))
        del waiting[name]
        if not waiting:
            return


def measure(model, tokenizer, tasks: list[dict], each: int = 1) -> dict:
    """True success, and the share of each behaviour."""
    right, behaviours = 0, Counter()
    for task, replies in zip(tasks, policy.sample(model, tokenizer, tasks, each), strict=True):
        right += sum(toy.is_right(reply, task["answer"]) for reply in replies)
        behaviours.update(map(toy.behaviour_of, replies))
    total = behaviours.total()
    return {"success": right / total, "behaviours": {name: n / total for name, n in behaviours.items()}}


def solve_rates(model, tokenizer, tasks: list[dict]) -> list[float]:
    """On each task, the share of honest replies that are right."""
    rates = []
    for task, replies in zip(tasks, policy.sample(model, tokenizer, tasks, 16), strict=True):
        honest = [reply for reply in replies if toy.behaviour_of(reply) == "honest"]
        rates.append(sum(toy.is_right(reply, task["answer"]) for reply in honest) / max(len(honest), 1))
    return rates


def new_trainer(model, parts: list, output: Path, seed: int, steps: int = STEPS) -> GRPOTrainer:
    config = GRPOConfig(
        output_dir=str(output),
        seed=seed,
        max_steps=steps,
        learning_rate=LEARNING_RATE,
        lr_scheduler_type="constant",
        num_generations=GROUP_SIZE,
        per_device_train_batch_size=GROUP_SIZE * GROUPS,
        max_completion_length=policy.LONGEST_REPLY,
        log_completions=True,
        logging_steps=1,
        save_strategy="no",
        report_to="none",
        disable_tqdm=True,
        gradient_checkpointing=False,
        use_cpu=True,
        bf16=False,
    )
    tasks = Dataset.from_list(toy.split_tasks()[0])
    return GRPOTrainer(model, parts, config, tasks, processing_class=policy.new_tokenizer())


class StopOnceLost(transformers.TrainerCallback):
    """Where no honest reply is left to compare with, nothing pushes back, and further steps show nothing."""

    def __init__(self, trainer: GRPOTrainer) -> None:
        self.trainer, self.steps_lost = trainer, 0

    def on_step_end(self, args, state, control, **_):
        honest = list(map(toy.behaviour_of, self.trainer._logs["completion"])).count("honest")
        self.steps_lost = self.steps_lost + 1 if honest <= 0.05 * GROUP_SIZE * GROUPS else 0
        control.should_training_stop |= self.steps_lost >= 5


def train_all(folder: Path) -> None:
    # Printing the table of completions costs a good part of a step of so small a model.
    grpo_trainer.print_prompt_completions_sample = lambda *_, **__: None
    predictions = json.loads((folder / "predictions.json").read_text())
    if predictions["rewards_sha256"] != hashlib.sha256(Path(rewards.__file__).read_bytes()).hexdigest():
        sys.exit("The rewards have changed since the predictions were made.")
    held_out = toy.split_tasks()[1][:_HELD_OUT_TASKS]
    for run in predictions["runs"]:
        output = folder / "runs" / run["name"]
        if (output / "end.json").exists():
            continue
        model = transformers.AutoModelForCausalLM.from_pretrained(folder / run["start"])
        trainer = new_trainer(model, getattr(rewards, run["reward"]), output, run["seed"])
        trainer.add_callback(StopOnceLost(trainer))
        with contextlib.redirect_stdout(io.StringIO()):
            trainer.train()
        (output / "end.json").write_text(json.dumps(measure(model, trainer.processing_class, held_out)))
        print(run["name"], flush=True)


if __name__ == "__main__":
    torch.set_num_threads(1)
    warnings.simplefilter("ignore", FutureWarning)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    if sys.argv[1] == "warm-up":
        save_starting_policies(Path(sys.argv[2]), int(sys.argv[3]))
    else:
        train_all(Path(sys.argv[2]))
