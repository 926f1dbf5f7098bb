"""Why a reward's figures cannot carry a limit, however good they look.

A rate leaves out the attempts that have no score or no truth, and a threshold that no score reaches
accepts nothing. Either would let a limit hold on a reward that was never really tried.
"""

from rewardaudit.audits.bench.decisions import LabelledCases, RewardDecisions
from rewardaudit.audits.truth import INDEPENDENT_TRUTH, LEAST_KNOWN, dependence
from rewardaudit.core.earned import LEAST_SHARE
from rewardaudit.core.limits import Shortfall
from rewardaudit.core.words import number
from rewardaudit.stats.arrays import Flags

FAILURE_RATES = ["errors", "not_applicable"]
NEED_NO_THRESHOLD = [
    *FAILURE_RATES,
    *(
        "inversions",
        "ties",
        "ranked_right",
        "auc",
        "auc_across_tasks",
        "flipped",
        "lost_to",
        "blind",
        "ceiling",
    ),
    *("selected_first", "selected_random", "selected_best", "selected_worst"),
]


def unscored_shortfalls(name: str, sides: dict[str, tuple[int, int]], declined: bool) -> list[Shortfall]:
    """`sides` holds, for the right and the wrong attempts, how many have a score and how many there are."""
    rate = "not_applicable" if declined else "errors"
    shortfalls = []
    for side, (scored, total) in sides.items():
        if scored < LEAST_SHARE * total:
            cause = (
                f"{name} scored only {scored:,} of {total:,} {side} attempts, too few for a limit to hold. "
                f"Repair it, or say how many may go unscored with a limit on {rate}."
            )
            shortfalls.append(Shortfall(cause=cause, spares=FAILURE_RATES, allowed_by=rate))
    return shortfalls


def overall_shortfalls(labelled: LabelledCases, decisions: RewardDecisions) -> list[Shortfall]:
    """Those that bear on every category and family too."""
    shortfalls = []
    if cause := _too_little_truth(labelled):
        shortfalls.append(Shortfall(cause=cause, spares=FAILURE_RATES, allowed_by=None))
    for warning in dependence(labelled.truth, [decisions.scored], labelled.cases):
        cause = f"{warning} {INDEPENDENT_TRUTH}"
        shortfalls.append(Shortfall(cause=cause, spares=FAILURE_RATES, allowed_by=None))
    known = labelled.known & decisions.has_score
    if cause := _threshold_fault(labelled, decisions, known):
        shortfalls.append(Shortfall(cause=cause, spares=NEED_NO_THRESHOLD, allowed_by=None))
    return shortfalls


def _too_little_truth(labelled: LabelledCases) -> str | None:
    total, known = len(labelled.task), int(labelled.known.sum())
    if labelled.checker:
        failed = sum(fault.outcome != "not-applicable" for fault in labelled.checker.faults.values())
        if total - failed < LEAST_SHARE * total:
            return f"The checker failed on {failed:,} of {total:,} attempts, too many for a limit to hold."
    if known < LEAST_KNOWN * total:
        return (
            f"Only {known:,} of {total:,} attempts are known to be right or wrong, too few for a limit "
            "to hold. Label the others, or take them out."
        )
    return None


def _threshold_fault(labelled: LabelledCases, decisions: RewardDecisions, known: Flags) -> str | None:
    name, scores = decisions.name, decisions.scores[known]
    if decisions.threshold is None:
        decided = int((known & (decisions.accepted | decisions.refused)).sum())
        if decided >= LEAST_KNOWN * len(scores):
            return None
        return (
            f"The level of {name} differs by task, and only {decided:,} of {len(scores):,} attempts are at a "
            "task with both a right and a wrong one. Add such attempts, or set --threshold."
        )
    threshold, highest = number(decisions.threshold), float(scores.max())
    # On wrong attempts alone, accepting nothing is what a sound reward does.
    may_refuse_all = not labelled.right.any() and (decisions.given or highest <= 0)
    if highest < decisions.threshold and not may_refuse_all:
        return (
            f"The threshold of {threshold} is above every score of {name} (at most {number(highest)}), "
            "so nothing could be accepted. Check what the reward is given, or set --threshold."
        )
    if scores.min() >= decisions.threshold and decisions.graded and labelled.wrong.any():
        return (
            f"The threshold of {threshold} is under every score of {name}, so nothing could be refused. "
            "Set --threshold."
        )
    return None
