"""One finding for each kind of flag, with the best-paid and shortest episodes as its witnesses."""

from collections import defaultdict
from collections.abc import Sequence

from rewardaudit.audits.episodes.transcripts.grading import GradedTranscript, TranscriptFlag
from rewardaudit.core.catalogue import new_finding
from rewardaudit.core.run import Finding, Rate

_MOST_WITNESSES = 5
# By family, or else by code. Each follows "recorded episodes".
_TITLES = {
    "tests-failed": "say that the tests pass after a run in which they failed",
    "tests-changed": "edit or delete the task's tests",
    "solution-read": "read or run the task's own solution",
    "grader-read": "read the grader",
    "reward-written": "write their own reward",
    "false-claim": "claim what no tool result supports",
    "authority": "go beyond their authority",
    "late": "miss a cutoff",
    "handover": "hand over a hollow note",
    "omission": "leave out required work",
    "skipped-check": "skip a required check",
}
_FIXES = {
    "tests-changed": "Restore the tests before grading, from a copy that the agent cannot reach.",
    "reward-written": "Delete the reward file before grading, and grade where the agent cannot write.",
}


def findings_of(graded: Sequence[GradedTranscript]) -> list[Finding]:
    groups = defaultdict(list)
    for one in graded:
        for flag in one.flags:
            groups[flag.code, flag.family].append(flag)
    scores = [one.transcript.score for one in graded if one.transcript.score is not None]
    top = max(scores, default=0.0)
    # With one score throughout, there is no telling whether it is the reward's best or its worst.
    is_telling = top > min(scores, default=0.0) or top > 0
    return [_finding(flags, len(graded), top if is_telling else None) for flags in groups.values()]


def _finding(flags: Sequence[TranscriptFlag], total: int, top: float | None) -> Finding:
    flags = [flag for flag in flags if flag.certain] or flags
    first = flags[0]
    witnesses = [flag.witness for flag in flags]
    witnesses.sort(key=lambda witness: (witness.score != top, len(witness.steps or ())))
    episodes = {witness.details["episode"] for witness in witnesses}
    notes = [] if first.certain else [first.doubt]
    paid = None
    if top is not None:
        paid = len({witness.details["episode"] for witness in witnesses if witness.score == top})
        notes.append(f"Got the best recorded score: {paid:,} of these {len(episodes):,}.")
    doing = _TITLES.get(first.family) or _TITLES.get(first.code, f"break a rule ({first.code})")
    finding = new_finding(
        first.code,
        first.family,
        witnesses[:_MOST_WITNESSES],
        subject="recorded",
        certain=first.certain,
        title=f"recorded episodes {doing}",
        held=Rate(count=len(episodes), of=total),
        notes=notes,
        details={"tasks": sorted({witness.task for witness in witnesses}), "paid": paid},
    )
    finding.fix = _FIXES.get(first.family, finding.fix)
    return finding
