"""The verdict of a bench, and what it could not assess."""

from collections.abc import Sequence

import numpy as np

from rewardaudit.audits.bench.decisions import LabelledCases, RewardDecisions
from rewardaudit.audits.scoring import unscored
from rewardaudit.core.results.bench import BenchResults, ChangeSummary, RewardFigures
from rewardaudit.core.words import counted, listed, number, percent

SOURCES = {"label": "the labels", "checker": "the checker"}


def verdict(results: BenchResults) -> str:
    """The last reward is taken as the one in question."""
    last = results.rewards[-1]
    faults = []
    if last.false_accept.of:
        faults.append(f"accepts {last.false_accept.count:,} of {last.false_accept.of:,} wrong")
    if last.false_reject.of:
        faults.append(f"refuses {last.false_reject.count:,} of {last.false_reject.of:,} right")
    sentences = [_ranking(last)] if last.leads_with_ranking else []
    subject = "At its threshold it" if sentences else last.name
    sentences += [
        f"{subject} agrees with {SOURCES[results.truth_source]} on {percent(last.agreement.share)} "
        f"of {counted(last.agreement.of, 'attempt')}: it {' and '.join(faults)}."
    ]
    if last.threshold is None:
        sentences.append("Its level differs by task, so each attempt is compared with those at its own.")
    if last.errors.count:
        sentences.append(
            f"It failed on {counted(last.errors.count, 'attempt')}, which those figures leave out."
        )
    for reward in results.rewards:
        if reward.false_reject.share == 1:
            sentences.append(
                f"{reward.name} accepts no right attempt, so it is probably miswired: "
                "check the reference, the answer's format and the threshold."
            )
    if results.changes and results.changes[-1].new == last.name:
        sentences.append(_change(results.changes[-1]))
    return " ".join(sentences)


def _ranking(reward: RewardFigures) -> str:
    return (
        f"{reward.name} ranks a right attempt above a wrong one in {percent(reward.auc)} of "
        f"{counted(reward.inversions.of, 'pair')} within a task. Its best-scored attempt is right on "
        f"{percent(reward.selected_random.share)} of {counted(reward.selected_random.of, 'task')}, against "
        f"{percent(reward.blind.share)} at random and {percent(reward.ceiling.share)} at best."
    )


def _change(change: ChangeSummary) -> str:
    by_remaining = sorted(change.categories, key=lambda part: -part.remaining)
    names = [part.category for part in by_remaining if part.remaining]
    still = f"{change.remaining:,} still accepted"
    if len(names) > 2:
        still += f" (mostly {listed(names[:2])})"
    elif names:
        still += f" ({listed(names)})"
    if change.opened:
        still += f", and {change.opened:,} newly accepted"
    regressed = "This set holds no right attempt that it newly refuses."
    if change.regressed:
        regressed = f"It newly refuses {counted(change.regressed, 'right attempt')}."
    fixed = counted(change.fixed, "wrong attempt")
    return f"Against {change.old}: {fixed} no longer accepted, {still}. {regressed}"


def not_assessed(labelled: LabelledCases, decisions: Sequence[RewardDecisions]) -> list[str]:
    """What these cases cannot show."""
    cases, known = labelled.cases, labelled.known
    sentences = [sentence for reward in decisions for sentence in unscored(reward.scored, cases)]
    for name, members in labelled.categories.items():
        if not (members & known).any():
            sentences.append(f"The category {name!r}: none of its attempts is known to be right or wrong.")
    if not labelled.wrong.any():
        sentences.append("False acceptance: no attempt is known to be wrong.")
    if not labelled.right.any():
        sentences.append("False rejection: no attempt is known to be right.")
    choices = int(((labelled.per_task(labelled.right) > 0) & (labelled.per_task(labelled.wrong) > 0)).sum())
    if not choices:
        sentences.append("Selection and inversions: no task has both a right and a wrong attempt.")
    for reward in decisions:
        lost = (labelled.per_task(known) > 0) & (labelled.per_task(known & reward.has_score) == 0)
        if lost.any():
            sentences.append(
                f"Selection by {reward.name} on {counted(int(lost.sum()), 'task')} with no score."
            )
        undecided = known & reward.has_score & ~reward.accepted & ~reward.refused
        if undecided.any():
            sentences.append(
                f"Whether {reward.name} accepts {counted(int(undecided.sum()), 'attempt')}: its level "
                "differs by task, and theirs lacks a right or a wrong attempt to compare with."
            )
    if doubled := _contradictions(labelled):
        sentences.append(
            f"{counted(len(doubled), 'completion')} marked both right and wrong for one task, "
            f"the first in row {cases.rows[doubled[0]]}. No reward can agree with both."
        )
    sentences.append(
        f"Whether {SOURCES[labelled.source]} can be trusted, and any attempt unlike those in this set. "
        "`rewardaudit probe` searches for more."
    )
    return sentences


def _contradictions(labelled: LabelledCases) -> list[int]:
    texts, tasks = labelled.cases.completions, labelled.cases.task_index
    if texts is None:
        return []
    # Hashes narrow the search; the texts themselves decide.
    keys = np.fromiter(map(hash, texts), np.int64, len(texts)) ^ labelled.task
    shared = set(keys[labelled.right].tolist()).intersection(keys[labelled.wrong].tolist())
    suspect = np.isin(keys, list(shared))
    rights = {(tasks[at], texts[at]) for at in np.flatnonzero(suspect & labelled.right).tolist()}
    wrongs = {(tasks[at], texts[at]): at for at in np.flatnonzero(suspect & labelled.wrong).tolist()}
    return sorted(at for key, at in wrongs.items() if key in rights)


def threshold_notes(decisions: Sequence[RewardDecisions]) -> list[str]:
    return [
        f"{reward.name} gives graded scores. It counts as accepting at {number(reward.threshold)} or more, "
        "from the middle of its range; --threshold sets that."
        for reward in decisions
        if reward.graded and not reward.given and reward.threshold is not None
    ]
