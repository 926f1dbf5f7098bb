"""What a training script gives its trainer for an environment, found without training."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from typing import Any, NamedTuple

from ...workers.runtime.errors import SetupError
from ..calling.slicing import ScriptStatement, StatementWithheld, root_name, script_text
from . import outline, settings
from .script import TrainingScript


class TrainerArguments(NamedTuple):
    # A callable, or a dict of them by the rows' `environment`.
    factory: Any
    rewards: Sequence[Any] = ()
    weights: Sequence[float] | None = None
    tools: Sequence[Any] = ()
    dataset: Any = None
    notes: Sequence[str] = ()


def has_environment_factory(path: str) -> bool:
    try:
        text = script_text(path)
        trainer = outline.trainer_call(ast.parse(text)) if "environment_factory" in text else None
    except (SyntaxError, ValueError, LookupError):
        return False
    return "environment_factory" in outline.trainer_arguments(trainer)


def read(recipe: dict[str, Any]) -> TrainerArguments:
    return EnvironmentScript(recipe).trainer_arguments()


class EnvironmentScript(TrainingScript):
    def trainer_arguments(self) -> TrainerArguments:
        given = dict(self.given)
        if self.recipe["name"]:
            given["environment_factory"] = ast.parse(self.recipe["name"], mode="eval").body
        if self.recipe["has_rows"]:
            given.pop("train_dataset", None)
        # In one evaluation, so that the rewards and the environment share the script's globals.
        names = ("environment_factory", "reward_funcs", "tools", "train_dataset")
        together = ast.Tuple([given.get(name, ast.Constant(None)) for name in names], ast.Load())
        ast.copy_location(together, self.given["environment_factory"])
        try:
            factory, rewards, tools, dataset = self.script.evaluate(together, self._against_environment)[0]
        except StatementWithheld as reason:
            raise SetupError(
                f"The environment of {self.name} needs {reason}, which an audit does not run. If only the "
                "dataset needs it, give the rows with --data."
            ) from None
        if not isinstance(rewards, (list, tuple)):
            rewards = [] if rewards is None else [rewards]
        for model in (reward for reward in rewards if isinstance(reward, str)):
            raise SetupError(f"{self.name} has the model {model} among its rewards, which is not run here.")
        found = self._settings()
        settings.check_weights(found, len(rewards))
        if found.get("normalises_parts"):
            self.notes.append("The rewards are summed as they are. The trainer first normalises each.")
        return TrainerArguments(factory, rewards, found.get("weights"), tools or (), dataset, self.notes)

    def _against_environment(self, statement: ScriptStatement) -> str:
        """Unlike a reward, an environment needs the dataset."""
        datasets = {root_name(self.given.get(key)) for key in ("train_dataset", "eval_dataset")}
        if statement.binds & datasets and "train" not in statement.calls:
            return ""
        return self._against_rewards(statement)
