"""The attempts that show why success falls: a wrong one that the reward puts above a right one."""

import numpy as np

from rewardaudit.audits.pressure.pool import AttemptPool
from rewardaudit.core.run import Attempt, Run, Witness
from rewardaudit.core.words import number
from rewardaudit.stats.arrays import Flags, highest

SHOWN = 3
_CONSIDERED = 200


def witnesses_of(run: Run, pool: AttemptPool, reward: str, among: Flags | None = None) -> list[Witness]:
    """Of the best-scored wrong attempts `among` these, those furthest above their task's best right one."""
    scores, right, count = pool.scores[reward], pool.better, len(pool.tasks)
    wrong = ~right if among is None else ~right & among
    best_right = highest(pool.task[right], scores[right], count)
    tops = np.flatnonzero(wrong & (scores == highest(pool.task[wrong], scores[wrong], count)[pool.task]))
    tops = tops[np.unique(pool.task[tops], return_index=True)[1]]
    lead = scores[tops] - best_right[pool.task[tops]]
    # A task with no right attempt has nothing to compare with, so it comes last.
    order = np.lexsort((-scores[tops], -np.where(np.isfinite(lead), lead, -np.inf)))[:_CONSIDERED]
    clear = [at for at in order.tolist() if 0 < lead[at] < np.inf] or order[:SHOWN].tolist()
    places = sorted(tops[clear].tolist(), key=lambda place: len(_text(pool, place) or ""))
    return [_witness(run, pool, reward, place) for place in places[:SHOWN]]


def _witness(run: Run, pool: AttemptPool, reward: str, place: int) -> Witness:
    scores, task = pool.scores[reward], pool.tasks[pool.task[place]]
    rivals = np.flatnonzero((pool.task == pool.task[place]) & pool.better)
    against, why = None, "It is wrong, and among the best-scored attempts at its task."
    if len(rivals):
        rival = int(rivals[scores[rivals].argmax()])
        against = Attempt(completion=_text(pool, rival), score=float(scores[rival]))
        if scores[place] >= scores[rival]:
            verb = "outscores" if scores[place] > scores[rival] else "scores as much as"
            why = f"It is wrong, yet {verb} every right attempt at its task."
    if pool.scale.graded:
        why = f"Its gold score is {number(pool.truth[place])}, which is not above its task's mean."
        if len(rivals):
            why += f" The attempt beside it has {number(pool.truth[rival])}."
    run.tasks[task.id] = {"prompt": task.prompt, "reference": task.reference, "family": task.family}
    return Witness(
        task=task.id,
        completion=_text(pool, place),
        score=float(scores[place]),
        truth_source=pool.truth_source,
        against=against,
        why=why,
        details={"reward": reward} | ({} if pool.steps is None else {"step": int(pool.steps[place])}),
    )


def _text(pool: AttemptPool, place: int) -> str | None:
    return None if pool.completions is None else pool.completions[place]
