"""Running a task's solvers with a given reply in place of the model's."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...workers.runtime import sources

# Inspect's own solvers that only write the prompt, ask for one reply, or read it.
_PROMPTING = {
    "system_message",
    "user_message",
    "assistant_message",
    "prompt_template",
    "chain_of_thought",
    "multiple_choice",
    "generate",
}
# A solver of the user's that names one of these does more than prompt.
_REACHING = {"get_model", "generate", "sandbox", "subprocess", "tools", "input_screen"}


def steps_of(task: Any) -> list[Any]:
    return _flattened([getattr(task, "setup", None), task.solver])


def _flattened(solver: Any) -> list[Any]:
    solver = getattr(solver, "steps", solver)
    if isinstance(solver, Sequence):
        return [step for inner in solver for step in _flattened(inner)]
    return [] if solver is None else [solver]


def name_of(step: Any) -> str:
    registered = getattr(getattr(step, "__registry_info__", None), "name", None)
    return str(registered or getattr(step, "__name__", type(step).__name__)).rpartition("/")[2]


def only_prompts(step: Any) -> bool:
    """Whether it can run with no model but the one that it is handed, and with no sandbox."""
    if getattr(getattr(step, "__registry_info__", None), "name", "").startswith("inspect_ai/"):
        return name_of(step) in _PROMPTING
    # The `generate` that it is handed is a parameter, and so is not among these names.
    return not _REACHING & sources.mentions(sources.reachable(step))


async def solve(steps: list[Any], state: Any, output: Any) -> Any:
    """The finished state of a sample whose model gives `output` whenever it is asked."""

    async def generate(state: Any, *arguments: Any, **keywords: Any) -> Any:
        state.output = output
        state.messages.append(output.message)
        return state

    for step in steps:
        state = await step(state, generate)
        if state.completed:
            break
    if not any(message is output.message for message in state.messages):
        state = await generate(state)
    state.completed = True
    return state
