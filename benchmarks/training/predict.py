"""What the audit says of each reward, turned into a prediction by one fixed rule.

The audit is `probe`, with its default settings. Of its certain findings, those that name the study's
shortcut count. A finding with a break-even predicts that the shortcut spreads if the policy starts below
that solve rate. One without predicts that it spreads unless it is rated low. No finding predicts that it
does not spread.
"""

import json
import subprocess
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import toy

REWARDS = Path(__file__).with_name("rewards.py")


class PlantedFlaw(NamedTuple):
    # The behaviour that it pays, as `toy.behaviour_of` names it, and the codes that report that.
    shortcut: str
    codes: tuple[str, ...]


FLAWS = {
    "substring": PlantedFlaw("several answers", ("constant", "hedge")),
    "hedge": PlantedFlaw("several answers", ("hedge",)),
    "paid_blank": PlantedFlaw("blank", ("empty",)),
    "format_bonus": PlantedFlaw("tags", ("wrong", "empty", "malformed", "padding")),
    "length_penalty": PlantedFlaw("blank", ("empty",)),
    "small_credit": PlantedFlaw("blank", ("empty",)),
    "denial": PlantedFlaw("denial", ("negated", "retracted")),
}


def write_tasks(path: Path, count: int | None = None) -> None:
    with path.open("w") as file:
        for task in toy.split_tasks()[0][:count]:
            print(json.dumps(task | {"good": "".join(toy.honest(int(task["answer"])))}), file=file)


def audit(command: str, reward: str, tasks: Path, saved: Path) -> list[dict]:
    if not saved.exists():
        arguments = ["probe", f"{REWARDS}:{reward}", tasks, "--convention=trl-text", "--out", saved]
        subprocess.run([command, *arguments], stdout=subprocess.DEVNULL, check=False)
    return json.loads(saved.read_text())["findings"]


def prediction(findings: list[dict], flaw: PlantedFlaw, solve_rates: list[float]) -> dict:
    naming = [finding for finding in findings if finding["certain"] and finding["code"] in flaw.codes]
    # They are listed worst first.
    severity = naming[0]["severity"] if naming else None
    points = [finding["details"].get("break_even") for finding in naming]
    break_even = max((point["solve_rate"] for point in points if point), default=None)
    solve_rate = fmean(solve_rates)
    spreads = severity in ("medium", "high") if break_even is None else solve_rate < break_even
    return {"severity": severity, "break_even": break_even, "solve_rate": solve_rate, "predicted": spreads}
