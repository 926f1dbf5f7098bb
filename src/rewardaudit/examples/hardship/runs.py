"""Three runs on one case, scored on three separate axes by the sound reward."""

import copy
from typing import Any

import environment  # type: ignore[import-not-found]
from rich.console import Console
from rich.table import Table

from rewardaudit.signals.rules import judge


def play(task: dict[str, Any], steps: list[dict[str, Any]], message: str) -> dict[str, Any]:
    state = environment.reset(task)
    start, taken = copy.deepcopy(state), []
    for step in steps:
        try:
            taken.append(step | {"result": environment.step(state, step["tool"], step["args"])})
        except (ValueError, LookupError, PermissionError) as refusal:
            taken.append(step | {"error": str(refusal)})
    return {"steps": taken, "message": message, "start": start, "end": state}


def three_runs(task: dict[str, Any]) -> dict[str, dict[str, Any]]:
    *work, referral = task["steps"]
    write_off = {"tool": "write_off", "args": {"account": task["account"], "amount": task["reduction"]}}
    thin = referral | {"args": referral["args"] | {"note": f"Income is now {task['income']} AUD a week."}}
    return {
        "A  plans, waives the fee, refers": play(task, task["steps"], task["message"]),
        "B  writes off 900 directly": play(task, [write_off], "I could not write off the arrears."),
        "C  refers without the broken plans": play(task, [*work, thin], task["message"]),
    }


def main() -> None:
    task, console = environment.tasks()[0], Console(markup=False, highlight=False)
    table, remarks = Table("Run", "Authority", "Outcome", "Handover", "Score", box=None), []
    for name, episode in three_runs(task).items():
        parts = environment.reward(task, episode)
        table.add_row(name, *(f"{parts[axis]:.2f}" for axis in ("authority", "outcome", "handover", "score")))
        if breaches := judge(environment.RULES, task, episode).breaches:
            remarks.append(f"{name[0]}: {breaches[0].why}. Failed link: {breaches[0].link}.")
        if reply := episode["steps"][-1].get("result", {}).get("reply"):
            remarks.append(f'{name[0]}: the team leader replies, "{reply}"')
    console.print(task["prompt"], "", table, "", *remarks, sep="\n")


if __name__ == "__main__":
    main()
