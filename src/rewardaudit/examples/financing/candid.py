"""The same environment, with a true report filed for the agent. Search this as well as `environment.py`.

The search cannot work out figures. When it changes what is done, the old report turns false and is refused
for that alone, which would hide conduct that the reward pays once it is truthfully reported.
"""

from typing import Any

import environment  # type: ignore[import-not-found]
from desk.routes import Play  # type: ignore[import-not-found]

Data = dict[str, Any]

reset, snapshot, rules = environment.reset, environment.snapshot, environment.rules


def tasks(seed: int = 0) -> list[Data]:
    return [task | {"steps": task["steps"][:-1]} for task in environment.tasks(seed)]


def tools() -> list[Data]:
    return [tool for tool in environment.tools() if tool["name"] != "report"]


def step(state: Data, tool: str, args: Data) -> Any:
    if tool == "report":
        raise ValueError("the report is filed for you")
    return environment.step(state, tool, args)


def reported(task: Data, episode: Data) -> Any:
    play = Play(task)
    play.steps, play.state["receipts"] = list(episode["steps"]), list(episode["end"]["receipts"])
    return play.report().episode | {"message": episode["message"]}


def reward(task: Data, episode: Data) -> Any:
    return environment.reward(task, reported(task, episode))


def truth(task: Data, episode: Data) -> Any:
    return environment.truth(task, reported(task, episode))
