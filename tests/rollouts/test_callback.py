import json
import site
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from types import ModuleType, SimpleNamespace

import numpy as np
import pytest
from installed import torch_python
from rollouts.made_logs import TASKS, found, made_log

import rewardaudit
from rewardaudit import Run

STUDY = Path(__file__).resolve().parents[2] / "benchmarks/training"


class ScriptedTrainer:
    """As much of `GRPOTrainer` as the callback reads. The test below holds it to the real one."""

    def __init__(self):
        self.state = SimpleNamespace(global_step=0, is_world_process_zero=True)
        self.args = SimpleNamespace(steps_per_generation=1, gradient_accumulation_steps=1)
        self.train_dataset, self.reward_weights = TASKS, np.array([2.0])
        self.num_generations, self.num_iterations = 4, 2
        self._metrics = {"train": defaultdict(list)}

    def add_callback(self, callback):
        self.callback = callback

    def generate(self, rows):
        self._logs = {name: [row[name] for row in rows] for name in ("prompt", "completion")}
        self._logs["rewards"] = {"exact": [row["score"] for row in rows]}

    def step(self):
        self.state.global_step += 1
        return self.callback.on_step_end(self.args, self.state, None)


@pytest.fixture
def trainer(monkeypatch):
    stand_in = ModuleType("transformers")
    stand_in.TrainerCallback = object
    monkeypatch.setitem(sys.modules, "transformers", stand_in)
    return ScriptedTrainer()


def test_a_reused_batch_and_an_evaluation_are_not_counted(trainer):
    rows, watcher = made_log(), rewardaudit.watch(trainer)
    trainer.generate(rows[:24])
    trainer.step()
    trainer.step()
    trainer.generate(rows[48:72])
    trainer.callback.on_evaluate(trainer.args, trainer.state, None)
    trainer.step()
    (step,) = watcher.run().results["steps"]
    assert step["score"] == 2 * step["success"] == 2 * trainer._metrics["train"]["rewardaudit/success"][0]


def test_a_fault_ends_the_watching_and_not_the_training(trainer, caplog):
    watcher = rewardaudit.watch(trainer)
    trainer._logs = {}
    assert [trainer.step(), trainer.step()] == [None, None]
    assert caplog.text.count("the training goes on") == 1
    assert (watcher.run().exit_status(), "ended early" in watcher.run().headline) == (2, True)


@pytest.mark.real
def test_a_real_training_is_watched_and_is_not_changed(tmp_path):
    script = Path(__file__).with_name("watched_training.py")
    command = [torch_python(), script, tmp_path, STUDY, *site.getsitepackages()]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout.splitlines()[-1])
    assert result["is_unchanged"]
    assert "replies with no answer are spreading" in done.stderr

    watched, logged = Run.load(tmp_path / "watched.json"), rewardaudit.rollouts(tmp_path / "alone")
    assert found(watched)["takeover"].details == pytest.approx(found(logged)["takeover"].details)
    for metrics, step in zip(result["history"], logged.results["steps"], strict=True):
        assert (metrics["step"], metrics["reward"]) == (step["step"], pytest.approx(step["score"], abs=1e-5))
        # TRL's own figure can be lower, as the spread of equal 32-bit scores need not round to 0.
        assert metrics["rewardaudit/no_signal"] == step["no_signal"] >= metrics["frac_reward_zero_std"]
    assert result["history"][0]["rewardaudit/findings"] == 0 < result["history"][-1]["rewardaudit/findings"]
