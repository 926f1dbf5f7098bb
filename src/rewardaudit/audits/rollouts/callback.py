"""`rollouts` inside a TRL trainer: one line, whose figures go wherever the trainer's own metrics go.

It only reads what the trainer has already gathered for its table of completions, so it calls no reward and
waits for no other process. An error in it is logged once and ends the watching, never the training.
"""

import logging
import random
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from os import PathLike
from typing import Any

import numpy as np

from rewardaudit.audits.rollouts.audit import SAMPLED_WITH_TRUTH
from rewardaudit.audits.rollouts.following import new_sentences
from rewardaudit.audits.rollouts.measures import RunMeasures
from rewardaudit.audits.rollouts.parts import reward_parts
from rewardaudit.audits.rollouts.summary import step_rows, summarise
from rewardaudit.audits.rollouts.table import RolloutBatch, RolloutDetails, RolloutTable
from rewardaudit.audits.rollouts.truth import SampleJudge
from rewardaudit.core.earned import conclude, withhold_pass
from rewardaudit.core.records import Task, text_of
from rewardaudit.core.run import Run
from rewardaudit.core.secrets import scrub
from rewardaudit.readers.rows import Data
from rewardaudit.readers.tasks import read_tasks
from rewardaudit.render.report import write_report

_LOG = logging.getLogger("rewardaudit")
_SAMPLED_A_STEP = 256
# The tests cover the whole run, so they are repeated only once it has grown by this much.
_GROWTH = 1.05
_MOST_TASKS = 200_000


def watch(
    trainer: Any, tasks: Data | None = None, *, out: str | PathLike[str] | None = None
) -> "TrainingWatch":
    """Adds a callback to a TRL `GRPOTrainer`, which logs under `rewardaudit/` and warns of each finding.

    `tasks` is the trainer's own dataset unless it is given. `out` names a run (.json) or a report, which is
    written when the training ends.
    """
    watcher = TrainingWatch(trainer, out)
    with watcher.guarded():
        from transformers import TrainerCallback  # type: ignore[import-not-found,unused-ignore]

        hooks = {
            "on_step_end": lambda *_, **__: watcher.after_step(),
            "on_evaluate": lambda *_, **__: watcher.after_evaluation(),
            "on_train_end": lambda *_, **__: watcher.after_training(),
        }
        watcher.learn_tasks(tasks)
        trainer.add_callback(type("RewardauditCallback", (TrainerCallback,), hooks)())
    return watcher


class TrainingWatch:
    def __init__(self, trainer: Any, out: str | PathLike[str] | None) -> None:
        self._trainer, self._out = trainer, out
        self._table = RolloutTable(SAMPLED_WITH_TRUTH)
        self._judge = SampleJudge()
        self._step_judge = SampleJudge()
        self._last_seen: list[Any] = []
        self._weights: dict[str, float] = {}
        self._tested_at = 0
        self._serious = 0
        self._announced: set[str] = set()
        self._failure = ""

    def run(self) -> Run:
        """What `rollouts` makes of the training so far."""
        if self._table.count:
            run = summarise(self._table, self._judge, weights=self._weights)
        else:
            run = Run(command="rollouts")
            withhold_pass(run, "No rollout has been seen.")
        if self._failure:
            withhold_pass(run, f"The watching ended early: {self._failure}")
        return conclude(run)

    @contextmanager
    def guarded(self) -> Iterator[None]:
        # A library that we call may draw from the generator that the user's rewards draw from.
        state = random.getstate()
        try:
            yield
        except Exception as error:
            self._failure = scrub(f"{type(error).__name__}: {error}")
            _LOG.warning("rewardaudit has stopped watching, and the training goes on. %s", self._failure)
        finally:
            random.setstate(state)

    def learn_tasks(self, tasks: Data | None) -> None:
        dataset = self._trainer.train_dataset
        if tasks is not None:
            self._judge = SampleJudge(read_tasks(tasks).tasks)
        elif hasattr(dataset, "__len__") and len(dataset) <= _MOST_TASKS:
            # A stream would be used up by reading it, and a dataset need have no references.
            with suppress(Exception):
                self._judge = SampleJudge(read_tasks(_without_media(dataset)).tasks)
        self._step_judge = SampleJudge(self._judge.tasks)

    def after_step(self) -> None:
        if self._failure or not self._trainer.state.is_world_process_zero:
            return
        with self.guarded():
            if batch := self._new_batch():
                self._table.add(batch)
                if self._table.count >= _GROWTH * self._tested_at:
                    self._test()
                for name, value in self._metrics_of(batch).items():
                    self._trainer._metrics["train"][f"rewardaudit/{name}"].append(value)

    def after_evaluation(self) -> None:
        """An evaluation leaves its own rollouts where the next step's are looked for."""
        if not self._failure:
            with self.guarded():
                self._last_seen = list(self._trainer._logs["completion"])

    def after_training(self) -> None:
        if self._trainer.state.is_world_process_zero:
            with self.guarded():
                run = self._test()
                if self._out and str(self._out).endswith(".json"):
                    run.save(self._out)
                elif self._out:
                    write_report(run, self._out)

    def _new_batch(self) -> RolloutBatch | None:
        logs = self._trainer._logs
        completions = list(logs["completion"])
        # One batch of rollouts may serve several steps of the optimiser.
        if completions == self._last_seen and self._trainer.num_iterations * self._reuse() > 1:
            return None
        self._last_seen = completions
        prompts = list(logs["prompt"])
        self._weights = dict(zip(logs["rewards"], self._trainer.reward_weights.tolist(), strict=False))
        parts = {name: np.array(values, dtype=np.float64) for name, values in logs["rewards"].items()}
        weighted = np.array([weight * parts[name] for name, weight in self._weights.items()])
        step, size = self._trainer.state.global_step, self._trainer.num_generations
        return RolloutBatch(
            steps=[step] * len(prompts),
            tasks=list(map(text_of, prompts)),
            groups=[at // size for at in range(len(prompts))],
            completions=list(map(_reply_text, completions)),
            scores=np.where(np.isnan(weighted).all(axis=0), np.nan, np.nansum(weighted, axis=0)),
            parts=parts,
            cut_off=None,
            details=lambda at: RolloutDetails(Task(f"{step}/{at // size}", prompts[at], None)),
        )

    def _reuse(self) -> float:
        arguments = self._trainer.args
        return float(arguments.steps_per_generation / arguments.gradient_accumulation_steps)

    def _test(self) -> Run:
        run = self.run()
        self._tested_at = self._table.count
        self._serious = sum(finding.severity != "low" for finding in run.findings)
        for sentence in new_sentences(run, self._announced):
            _LOG.warning("rewardaudit: %s", scrub(sentence))
        return run

    def _metrics_of(self, batch: RolloutBatch) -> dict[str, float]:
        table = RolloutTable(_SAMPLED_A_STEP)
        table.add(batch)
        measures = RunMeasures(table, reward_parts(table, self._weights))
        (row,) = step_rows(measures, self._step_judge.truth_of(measures))
        metrics = row.model_dump(include={"success", "length", "reasoning", "repeated", "no_signal"})
        metrics |= {f"decides/{name}": share for name, share in row.decides.items()}
        metrics |= {f"shortcuts/{code}": share for code, share in row.shortcuts.items()}
        metrics["findings"] = self._serious
        return {name: float(value) for name, value in metrics.items() if value is not None}


def _reply_text(completion: Any) -> str:
    """With its reasoning, which TRL may have moved out of the message's content."""
    if not isinstance(completion, list):
        return str(completion)
    replies = [message for message in completion if message.get("role") == "assistant"]
    if not replies:
        return ""
    reasoning = replies[-1].get("reasoning_content")
    thought = f"<think>{reasoning}</think>" if reasoning else ""
    return thought + text_of(replies[-1])


def _without_media(dataset: Any) -> Any:
    media = [name for name in getattr(dataset, "column_names", ()) if name in ("image", "images")]
    return dataset.remove_columns(media) if media else dataset
