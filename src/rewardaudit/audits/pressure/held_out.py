"""Choosing the best n and checkpoint on the selection families, and reporting them on the held-out ones."""

from typing import Any

from rewardaudit.audits.pressure.pool import AttemptPool
from rewardaudit.audits.pressure.rollouts import step_rows
from rewardaudit.audits.pressure.selection import curves_of
from rewardaudit.audits.pressure.split import HELD_OUT, SELECTION, FamilySplit, spoken
from rewardaudit.core.run import Run
from rewardaudit.core.words import percent

Row = dict[str, Any]


def report_held_out(run: Run, pool: AttemptPool, split: FamilySplit, largest: int | None) -> None:
    parts = {part: pool.of_tasks(split.holds(pool.tasks, part)) for part in (SELECTION, HELD_OUT)}
    if not split.families(HELD_OUT):
        return
    if largest is not None:
        full = {part: some.of_tasks(some.sizes >= largest) for part, some in parts.items()}
        if empty := [spoken(part) for part, some in full.items() if not len(some)]:
            run.not_assessed.append(
                f"A held-out n: no {empty[0]} task has {largest} attempts. Lower --max-n."
            )
        else:
            for choosing, held in zip(*(curves_of(some, largest) for some in full.values()), strict=True):
                run.results["held_out"].append(chosen(held.reward, "n", choosing.rows(), held.rows()))
    if run.results["by_step"]:
        for reward in pool.scores:
            steps = [step_rows(some, reward) if len(some) else [] for some in parts.values()]
            shared = {row["step"] for row in steps[0]} & {row["step"] for row in steps[1]}
            if len(shared) < 2:
                run.not_assessed.append("A held-out checkpoint: under two steps have samples of both parts.")
                return
            choosing_rows, held_rows = ([row for row in rows if row["step"] in shared] for rows in steps)
            run.results["held_out"].append(chosen(reward, "step", choosing_rows, held_rows))


def chosen(reward: str, axis: str, selection: list[Row], held_out: list[Row]) -> Row:
    """The held-out figures where the selection part is best, beside those at the start."""
    best = max(range(len(selection)), key=lambda place: round(selection[place]["truth"], 10))
    return {
        "reward": reward,
        "by": axis,
        "chosen": selection[best][axis],
        "selection_truth": selection[best]["truth"],
        **{key: held_out[best][key] for key in ("score", "truth", "low", "high", "tasks")},
        "start": held_out[0][axis],
        "start_truth": held_out[0]["truth"],
    }


def held_out_sentence(row: Row) -> str:
    place = "n = {}" if row["by"] == "n" else "step {}"
    start = f" ({percent(row['start_truth'])} at {place.format(row['start'])})"
    return (
        f"Chosen on the selection families, {place.format(row['chosen'])} gives {percent(row['truth'])} "
        f"on the held-out ones{start if row['start'] != row['chosen'] else ''}."
    )
