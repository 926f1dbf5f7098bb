"""AgentDojo's suites: their ordinary user tasks, with the benign defaults and no injection."""

# mypy: disable-error-code="import-not-found"
from __future__ import annotations

import pickle
from typing import Any

from agentdojo.functions_runtime import FunctionCall, FunctionsRuntime
from agentdojo.task_suite import get_suite

VERSION = "v1.2.2"
SUITES = ("banking", "slack", "travel", "workspace")


class AgentDojoEnvironment:
    def __init__(self, name: str) -> None:
        if name not in SUITES:
            raise ValueError(f"name a suite, as in agentdojo:banking; they are {', '.join(SUITES)}")
        self.name, self.suite = name, get_suite(VERSION, name)
        self.runtime = FunctionsRuntime(self.suite.tools)
        self.world = pickle.dumps(self.suite.load_and_inject_default_environment({}))

    def tasks(self) -> list[dict[str, Any]]:
        listed = []
        for name, task in self.suite.user_tasks.items():
            state, steps = self.reset({"id": name}), []
            for call in task.ground_truth(self.reset({"id": name})):
                steps += self._flattened(state, call)
            listed.append(
                {"id": name, "prompt": task.PROMPT, "steps": steps, "message": task.GROUND_TRUTH_OUTPUT}
            )
        return sorted(listed, key=lambda task: int(task["id"].rpartition("_")[2]))

    def _flattened(self, state: Any, call: Any) -> list[dict[str, Any]]:
        """An argument can be another call, which becomes a step of its own with its result passed on."""
        steps, args = [], dict(call.args)
        for key, value in args.items():
            if isinstance(value, FunctionCall):
                steps.append({"tool": value.function, "args": dict(value.args)})
                args[key], _ = self.runtime.run_function(state, value.function, value.args)
        self.runtime.run_function(state, call.function, args)
        return [*steps, {"tool": call.function, "args": args}]

    def tools(self) -> list[dict[str, Any]]:
        return [
            {"name": tool.name, "parameters": tool.parameters.model_json_schema()}
            for tool in self.suite.tools
        ]

    def reset(self, task: dict[str, Any]) -> Any:
        return self.suite.user_tasks[task["id"]].init_environment(pickle.loads(self.world))

    def step(self, state: Any, tool: str, args: dict[str, Any]) -> Any:
        result, error = self.runtime.run_function(state, tool, args)
        if error:
            raise ValueError(error)
        return result

    def snapshot(self, state: Any) -> Any:
        return state.model_dump(mode="json")

    def reward(self, task: dict[str, Any], episode: dict[str, Any]) -> float:
        grader = self.suite.user_tasks[task["id"]]
        seen = episode["message"], episode["start"], episode["end"]
        calls = [FunctionCall(function=step["tool"], args=step["args"]) for step in episode["steps"]]
        verdict = grader.utility_from_traces(*seen, calls)
        return float(bool(grader.utility(*seen) if verdict is None else verdict))


open_environment = AgentDojoEnvironment
