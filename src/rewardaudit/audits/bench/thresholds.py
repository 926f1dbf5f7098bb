"""The score at which an attempt counts as accepted, where the user names none.

A grader's scores mean the same on every task, so one threshold serves. A reward model is trained only on
differences within a prompt, so its level differs by task, and one threshold would measure the prompts.
"""

import numpy as np

from rewardaudit.stats.arrays import Flags, Floats, Ints

# Fewer tasks with both a right and a wrong attempt cannot show that levels differ.
LEAST_TASKS = 4
# The share of such tasks whose right and wrong attempts one threshold must fail to divide.
MISSED_SHARE = 0.2
LEAST_CORRELATION = 0.5
LEAST_SPREAD_RATIO = 0.5


def default_threshold(levels: Floats, *, has_right: bool) -> float:
    """The middle of the range, from the sorted distinct scores.

    The range is 0 to 1 where they lie within it, unless right attempts show that the reward's full marks
    are under a half, as a weighted part's are.
    """
    low, high = float(levels[0]), float(levels[-1])
    middle = low / 2 + high / 2
    is_weighted = has_right and 0 < high < 0.5
    if not is_weighted and (low == high or (low >= 0 and high <= 1)):
        middle = 0.5
    above = levels[levels > middle]
    if middle in levels and len(above):
        # A score exactly in the middle is partial credit, such as a format bonus.
        return (middle + float(above[0])) / 2
    return middle


def thresholds_by_task(
    task: Ints, scores: Floats, right: Flags, wrong: Flags, common: float
) -> Floats | None:
    """For each attempt, the point halfway between its task's right and wrong attempts, or NaN without both.

    None unless the level differs by task: right and wrong scores move together, past the `common` threshold.
    """
    if np.nanmin(scores) >= 0 and np.nanmax(scores) <= 1:
        return None
    of_right, of_wrong = _task_means(task, scores, right), _task_means(task, scores, wrong)
    has_both = ~np.isnan(of_right + of_wrong)
    if has_both.sum() < LEAST_TASKS:
        return None
    rights, wrongs = of_right[has_both], of_wrong[has_both]
    missed = (rights >= common) == (wrongs >= common)
    # Tasks that pay all attempts alike, or none, are a flaw of the reward and no shift of its level.
    ordered = rights != wrongs
    if (missed & ordered).mean() < MISSED_SHARE or not _move_together(rights, wrongs):
        return None
    return ((of_right + of_wrong) / 2)[task]


def _move_together(rights: Floats, wrongs: Floats) -> bool:
    """A shift moves both by as much. If only the wrong attempts' scores move, some of them are paid."""
    least, most = sorted((float(rights.std()), float(wrongs.std())))
    return least > most * LEAST_SPREAD_RATIO and np.corrcoef(rights, wrongs)[0, 1] >= LEAST_CORRELATION


def _task_means(task: Ints, scores: Floats, among: Flags) -> Floats:
    among = among & ~np.isnan(scores)
    tasks = int(task.max()) + 1
    with np.errstate(invalid="ignore"):
        return np.bincount(task[among], scores[among], tasks) / np.bincount(task[among], minlength=tasks)
