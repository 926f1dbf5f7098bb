"""The verdict of a bench, and what it could not assess."""

from collections.abc import Sequence

import numpy as np

from rewardaudit.audits.bench.decisions import LabelledCases, RewardDecisions
from rewardaudit.audits.bench.measures import Record
from rewardaudit.audits.scoring import unscored
from rewardaudit.core.words import counted, listed, number, percent

SOURCES = {"label": "the labels", "checker": "the checker"}


def verdict(labelled: LabelledCases, rewards: Sequence[Record], changes: Sequence[Record]) -> str:
    """The last reward is taken as the one in question."""
    last = rewards[-1]
    agreement, paid, refused, errors = (
        last[key] for key in ("agreement", "false_accept", "false_reject", "errors")
    )
    faults = [
        f"{verb} {rate['count']:,} of {rate['of']:,} {noun}"
        for verb, rate, noun in (("accepts", paid, "wrong"), ("refuses", refused, "right"))
        if rate["of"]
    ]
    share = percent(agreement["count"] / agreement["of"])
    sentences = [
        f"{last['name']} agrees with {SOURCES[labelled.source]} on {share} "
        f"of {counted(agreement['of'], 'attempt')}: it {' and '.join(faults)}."
    ]
    if errors["count"]:
        sentences.append(
            f"It failed on {counted(errors['count'], 'attempt')}, which those figures leave out."
        )
    for reward in rewards:
        if 0 < reward["false_reject"]["count"] == reward["false_reject"]["of"]:
            sentences.append(
                f"{reward['name']} accepts no right attempt, so it is probably miswired: "
                "check the reference, the answer's format and the threshold."
            )
    if changes and changes[-1]["new"] == last["name"]:
        sentences.append(_change(changes[-1]))
    return " ".join(sentences)


def _change(change: Record) -> str:
    left = sorted(change["categories"], key=lambda part: -part["remaining"])
    names = [part["category"] for part in left if part["remaining"]]
    kinds = f" ({'mostly ' * (len(names) > 2)}{listed(names[:2])})" if names else ""
    opened = f", and {change['opened']:,} newly accepted" if change["opened"] else ""
    regressed = (
        f"It newly refuses {counted(change['regressed'], 'right attempt')}."
        if change["regressed"]
        else "This set holds no right attempt that it newly refuses."
    )
    return (
        f"Against {change['old']}: {counted(change['fixed'], 'wrong attempt')} no longer accepted, "
        f"{change['remaining']:,} still accepted{kinds}{opened}. {regressed}"
    )


def not_assessed(labelled: LabelledCases, decisions: Sequence[RewardDecisions]) -> list[str]:
    """What these cases cannot show."""
    cases, known = labelled.cases, labelled.right | labelled.wrong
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
        if reward.graded and not reward.given
    ]
