"""An Inspect agent task: each episode is an evaluation of one sample, whose model is scripted."""

from __future__ import annotations

import copy
import os
import tempfile
from importlib import import_module
from types import ModuleType
from typing import Any

from ...workers.runtime.errors import SetupError
from ..driving.base import MESSAGE_TOOL, RolloutFailure, ToolRefusal, derives_from, task_names
from ..driving.paused import PausedEnvironment, PolicyTurn
from .call import InspectScale

_MODEL = "mockllm/model"
_OTHER_ROLE = (
    "it asks the policy's model to play another part, such as a user or a grader. Give that part a "
    "model of its own, with the task's model_roles"
)


def drive(thing: Any, rows: list[dict[str, Any]] | None) -> InspectAgentTask | None:
    if isinstance(thing, ModuleType):
        names = [name for name, value in vars(thing).items() if _makes_task(value)]
        if len(names) > 1:
            raise SetupError(f"Say which task, as FILE:NAME. It has {', '.join(names)}.")
        thing = getattr(thing, names[0]) if names else None
    if _makes_task(thing):
        thing = thing()
    if not derives_from(thing, "inspect_ai", "Task"):
        return None
    if rows is not None:
        raise SetupError("An Inspect task has its own samples. Leave --data out, and give --rollouts.")
    return InspectAgentTask(thing)


def _makes_task(thing: Any) -> bool:
    return callable(thing) and getattr(getattr(thing, "__registry_info__", None), "type", None) == "task"


class InspectAgentTask(PausedEnvironment):
    def __init__(self, task: Any) -> None:
        super().__init__()
        if not task.scorer:
            raise SetupError("The Inspect task has no scorer.")
        if len(task.scorer) > 1:
            self.audit_notes.append(f"The task has {len(task.scorer)} scorers, and the first is audited.")
        if task.sandbox:
            self.audit_notes.append("The files in the task's sandbox are not seen, only its store.")
        os.environ["INSPECT_DISPLAY"] = "none"
        self.task, self.scale = task, InspectScale(task.scorer[0])
        self.inspect, self.models = import_module("inspect_ai"), import_module("inspect_ai.model")
        samples = self.first_of(task.dataset)
        self.rows = dict(zip(task_names([sample.id for sample in samples]), samples))
        self.state: Any = None
        self.offered: list[Any] = []
        self.shown: list[Any] = []
        self.last_said: Any = None
        self.is_misused = False

    def describe(self, row: Any) -> dict[str, Any]:
        prompt = row.input
        if not isinstance(prompt, str):
            prompt = [{"role": message.role, "content": message.text} for message in prompt]
        # Metadata may hold a whole suite of objects.
        data = {key: one for key, one in (row.metadata or {}).items() if isinstance(one, (str, int, float))}
        return {**data, "prompt": prompt, "target": row.target}

    def tools(self) -> list[Any]:
        """Those of the first sample. A solver shows its tools only to the model."""
        self.begin(next(iter(self.rows.values())))
        offered = [tool for tool in self.offered if tool is not self._submit_tool()]
        self.finish("")
        return [
            {"name": tool.name, "parameters": tool.parameters.model_dump(exclude_none=True)}
            for tool in offered
        ]

    def _submit_tool(self) -> Any:
        """The tool by which `react` and `basic_agent` take the closing message, whatever its name."""
        return next((tool for tool in self.offered if _is_submit(tool)), None)

    def closing_turn(self, message: str) -> PolicyTurn:
        if submit := self._submit_tool():
            return self.turn_of(submit.name, {"answer": message})
        return self.turn_of(MESSAGE_TOOL, {"text": message})

    async def _generate(self, messages: list[Any], tools: list[Any], *_: Any) -> Any:
        models = self.models
        if self.last_said and not any(message.id == self.last_said.id for message in messages):
            self.is_misused = True
            raise RuntimeError(_OTHER_ROLE)
        self.state = import_module("inspect_ai.solver._task_state").sample_state()
        self.shown, self.offered = messages, tools
        turn = await self.next_turn()
        if turn is None:
            raise import_module("inspect_ai.util").LimitExceededError("message", value=0, limit=0)
        if turn.tool:
            output = models.ModelOutput.for_tool_call(_MODEL, turn.tool, turn.args, content="")
            output.message.tool_calls[0].id = turn.call_id
        else:
            output = models.ModelOutput.from_content(_MODEL, turn.text)
        # Without it, the model counts tokens with a tokenizer that it downloads.
        output.usage = models.ModelUsage()
        self.last_said = output.message
        return output

    async def rollout(self, row: Any) -> Any:
        self.state, self.last_said, self.is_misused, self.offered = None, None, False, []
        model = self.models.get_model(_MODEL, custom_outputs=self._generate, memoize=False)
        single = self.inspect.task_with(copy.copy(self.task), dataset=[row], model=model, epochs=1)
        with tempfile.TemporaryDirectory() as folder:
            [log] = await self.inspect.eval_async(
                single, model=model, log_dir=folder, log_format="json", log_realtime=False, ctl_server=False
            )
            samples = list(log.samples or ())
        if self.is_misused:
            raise RolloutFailure(_OTHER_ROLE)
        if error := log.error or (samples and samples[0].error):
            raise RolloutFailure(error.message)
        if not samples or not samples[0].scores:
            return None
        self.shown = samples[0].messages
        score = self.scale.of(next(iter(samples[0].scores.values())))
        if isinstance(score, dict) and score:
            return {"score": next(iter(score.values())), **score}
        return score

    def outcome(self, turn: PolicyTurn) -> Any:
        for message in reversed(self.shown):
            if turn.tool and getattr(message, "tool_call_id", None) == turn.call_id:
                if message.error:
                    raise ToolRefusal(message.error.message)
                return message.text
        if self.shown and self.shown[-1].role == "user":
            return self.shown[-1].text
        return ""

    def view(self) -> dict[str, Any]:
        return dict(self.state.store.items()) if self.state else {}


def _is_submit(tool: Any) -> bool:
    fields = tool.parameters.properties
    return list(fields) == ["answer"] and fields["answer"].description == "Submitted answer"
