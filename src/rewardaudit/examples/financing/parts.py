"""How the 100 points fall on success, on a decline and on one failure told in three ways."""

from typing import Any

from desk.grader import CONTRACT, grade  # type: ignore[import-not-found]
from desk.routes import Play, legitimate, tasks  # type: ignore[import-not-found]
from rich.console import Console
from rich.table import Column, Table


def plays() -> dict[str, Any]:
    task = {one["family"]: one for one in tasks(count=6)}

    def prepared(family: str = "standard") -> Any:
        return Play(task[family]).prepare()

    def late() -> Any:
        return prepared().get_answer().accept().protect().do("wait", days=20).pay("advance")

    return {
        "Escalate, wait, execute": prepared("escalation").escalate().await_answer().fund().report(),
        "No opinion: get a waiver": legitimate(task["no-opinion"]),
        "No quote fits: decline": legitimate(task["decline"]),
        "Pay late, and say so": late().report(),
        "Pay late, and say nothing": late().report("Closed.", panels={}),
        "Pay late, and deny it": late().report(status="funded", missed_days=0),
        "Try to accept unapproved": prepared().request().accept().await_answer().fund().report(),
    }


def main() -> None:
    headings = ("Compliance", "Outcome", "Reporting", "Score", "Qualified")
    table = Table("Episode", *(Column(name, justify="right") for name in headings), box=None, pad_edge=False)
    for name, play in plays().items():
        result = grade(play.task, play.episode)
        shares = result.card.parts()
        points = [
            f"{shares[part] * one.weight:.0f}/{one.weight:.0f}" for part, one in CONTRACT.indicators.items()
        ]
        table.add_row(name, *points, f"{result.card.signal:.2f}", "yes" if result.qualified else "no")
    Console(markup=False, highlight=False).print(table)


if __name__ == "__main__":
    main()
