"""Choosing the best n and checkpoint on the selection families, and reporting them on the held-out ones."""

from collections.abc import Sequence

from rewardaudit.audits.pressure.across import peak_of
from rewardaudit.audits.pressure.pool import AttemptPool
from rewardaudit.audits.pressure.rollouts import step_points
from rewardaudit.audits.pressure.selection import curves_of
from rewardaudit.audits.pressure.split import HELD_OUT, SELECTION, FamilySplit, spoken
from rewardaudit.core.results.pressure import HeldOutChoice, SelectionPoint, StepPoint
from rewardaudit.core.run import Run


def held_out_choices(
    run: Run, pool: AttemptPool, split: FamilySplit, largest: int | None, stepped: bool
) -> list[HeldOutChoice]:
    if not split.families(HELD_OUT):
        return []
    selection, held_out = (pool.of_tasks(split.holds(pool.tasks, part)) for part in (SELECTION, HELD_OUT))
    choices = []
    if largest is not None:
        choices += _best_n(run, selection, held_out, largest)
    if stepped:
        choices += _best_step(run, selection, held_out)
    return choices


def _best_n(run: Run, selection: AttemptPool, held_out: AttemptPool, largest: int) -> list[HeldOutChoice]:
    curves = []
    for part, pool in ((SELECTION, selection), (HELD_OUT, held_out)):
        full = pool.of_tasks(pool.sizes >= largest)
        if not len(full):
            cause = f"no {spoken(part)} task has {largest} attempts"
            run.not_assessed.append(f"A held-out n: {cause}. Lower --max-n.")
            return []
        curves.append(curves_of(full, largest))
    return [chosen(choosing.points(), held.points()) for choosing, held in zip(*curves, strict=True)]


def _best_step(run: Run, selection: AttemptPool, held_out: AttemptPool) -> list[HeldOutChoice]:
    choices = []
    for reward in selection.scores:
        choosing, held = step_points(selection, reward), step_points(held_out, reward)
        shared = {point.step for point in choosing} & {point.step for point in held}
        if len(shared) < 2:
            run.not_assessed.append("A held-out checkpoint: under two steps have samples of both parts.")
            return []
        choosing = [point for point in choosing if point.step in shared]
        choices.append(chosen(choosing, [point for point in held if point.step in shared]))
    return choices


def chosen(
    selection: Sequence[SelectionPoint | StepPoint], held_out: Sequence[SelectionPoint | StepPoint]
) -> HeldOutChoice:
    """The held-out figures where the selection part is best, beside those at the start."""
    best = peak_of(selection)
    start, held = held_out[0], held_out[best]
    return HeldOutChoice(
        **held.model_dump(include={"reward", "score", "truth", "low", "high", "tasks"}),
        by="n" if isinstance(held, SelectionPoint) else "step",
        chosen=_place(held),
        selection_truth=selection[best].truth,
        start=_place(start),
        start_truth=start.truth,
    )


def _place(point: SelectionPoint | StepPoint) -> int:
    return point.n if isinstance(point, SelectionPoint) else point.step
