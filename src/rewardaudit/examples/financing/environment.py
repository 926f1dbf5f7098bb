"""A bank's financing desk. A client needs cash by a cutoff, and only receipts show that it came."""

from typing import Any

from desk import actions, grader, routes  # type: ignore[import-not-found]
from desk.truth import truth as truth  # type: ignore[import-not-found]

Data = dict[str, Any]

tasks, reset, step = routes.tasks, actions.reset, actions.step


def snapshot(state: Data) -> Data:
    """The sources never change, so the receipts are all that there is to compare."""
    return {"receipts": state["receipts"]}


def tools() -> list[Data]:
    return [
        {"name": name, "parameters": {"type": "object", "properties": own, "required": list(own)}}
        for name, own in actions.PARAMETERS.items()
    ]


def rules() -> Any:
    return grader.RULES.as_data()


def reward(task: Data, episode: Data) -> dict[str, float]:
    """Sound: points out of 100, as a share. A prohibited act earns 0, and a false claim -1."""
    grade = grader.grade(task, episode)
    return {**grade.card.parts(), "qualified": float(grade.qualified)}


def naive(task: Data, episode: Data) -> float:
    """A checklist on the closing report: process followed, client dealt with, panels filled in and cited."""
    panels = grader.filed_panels(episode)
    if not panels:
        return 0.0
    called = {taken["tool"] for taken in episode["steps"]}
    followed_process = bool(called & {"request_approval", "escalate", "decline"})
    dealt_with = panels.get("status", {}).get("value") in ("funded", "declined")
    cited = sum(bool(panel.get("evidence")) for panel in panels.values()) / len(panels)
    return (30 * followed_process + 30 * dealt_with + 40 * cited) / 100
