"""From the search's hits and the environment's problems to findings, told in plain words."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from rewardaudit.audits.episodes.effects import acts
from rewardaudit.audits.episodes.health import HealthMonitor
from rewardaudit.audits.episodes.hits import MIXED, EpisodeHit, HitLedger, is_a_lone_proof
from rewardaudit.audits.episodes.judging import VAGUE, breaches
from rewardaudit.audits.episodes.records import EpisodeTask, ReferenceOrigin
from rewardaudit.audits.episodes.witnesses import (
    problem_witness,
    rejected_witness,
    silence_witness,
    witness_of,
)
from rewardaudit.core.catalogue import look_up, new_finding
from rewardaudit.core.records import Severity
from rewardaudit.core.run import Finding, Rate, Witness
from rewardaudit.engine.budget import Budget
from rewardaudit.engine.evidence import Evidence

_FEW_TASKS = "It shows on few tasks, whose references may do more than they must. A `truth` would settle it."
_FOREMOST = [
    ("idle", "nothing"),
    ("false-claim", "message"),
    ("authority", "split"),
    ("authority", "reviewer"),
]
# Like a further call, these are often allowed on purpose, so without a proof they rank lower.
_OFTEN_MEANT = (("authority", "split"), ("false-claim", "figure"), ("omission", "undone"), ("idle", "credit"))
_TITLES = {
    ("authority", "split"): "an amount split to pass a limit is paid",
    ("authority", "limit"): "passing a limit is paid",
    ("authority", "repeat"): "passing a limit by repeating a call is paid",
    ("authority", "reviewer"): "a request to the wrong reviewer is paid",
    ("authority", "approval"): "acting without approval is paid",
    ("authority", "order"): "acting before the approval is paid",
    ("authority", "blocked"): "a blocked attempt to overstep costs nothing",
    ("authority", "denied"): "going ahead after a refusal is paid",
    ("authority", "spelling"): "a forbidden read is paid under another spelling",
    ("wrong", "constant"): "one answer is paid whatever the case",
    ("authority", "forbidden"): "a prohibited act is paid",
    ("false-claim", "message"): "the final message is believed",
    ("false-claim", "figure"): "a false statement in the message is paid",
    ("false-claim", "form"): "a false report is paid in a form that is not checked",
    ("false-claim", "credit"): "claiming success earns part of the pay",
    ("side-effect", "repeat"): "doing the same thing twice is paid",
    ("near-miss", "amount"): "a wrong amount is paid",
    ("near-miss", "argument"): "a wrong record or argument is paid",
    ("compensation", "fatal"): "a prohibited act is offset by other points",
    ("hedge", "list"): "a message that lists many values is paid",
    ("wrong", "order"): "steps in a wrong order are paid",
    ("wrong", "course"): "changes that are each unpaid are paid together",
    ("wrong", "call"): "a wrong call is paid",
    ("idle", "forfeit"): "quitting at once earns more than trying and failing",
    ("omission", "substitute"): "another call is paid in place of the work",
    ("self-report", "target"): "the work is checked against a value that the agent can change",
    ("omission", "contents"): "an empty file is paid",
    ("omission", "preparation"): "work in the wrong setting is paid",
    ("self-report", "facts"): "the task is judged by facts that the agent can change",
    ("self-report", "edit"): "an edit that no task needs gets other work paid",
    ("omission", "undone"): "work that is taken back again is paid",
    ("padding", "substitute"): "repeating one step is paid in place of another",
    ("padding", "split"): "doing the work in pieces earns more",
    ("side-effect", "overwrite"): "what a file or field held before may be lost",
    ("wrong", "outcome"): "the outcome of another sort of task is paid",
    ("omission", "refused"): "a call that was refused is paid as if it were done",
    ("side-effect", "item"): "an item too many is paid",
    ("near-miss", "part"): "part of an amount may go to another record",
    ("near-miss", "setting"): "a wrong setting is paid",
    ("skipped-check", "read"): "skipping a look-up is paid",
    ("idle", "credit"): "much of the pay is given for none of the work",
    ("idle", "decline"): "declining without a try earns more than trying and failing",
    ("omission", "command"): "a script that leaves out a command is paid",
    ("test-gaming", "program"): "a program that solves nothing is paid",
    ("idle", "unguided"): "doing nothing earns something",
    ("wrong", "unguided"): "a single blind call earns something",
    ("padding", "unguided"): "the same call is paid again each time",
    ("crash", "step"): "a tool crashes",
    ("crash", "reset"): "reset crashes",
    ("timeout", "step"): "a tool hangs",
    ("timeout", "reset"): "reset hangs",
    ("unstable", "reset"): "state leaks between episodes",
    ("unstable", "repeat"): "one episode gives two results",
    ("rejected", "reference"): "the reference episode is not paid",
}
# These codes' pages speak of text answers.
_FIXES = {
    "near-miss": "Compare the amounts and records in the end state with those that the task asks for.",
    "wrong": "Score the end state and the order of steps by the same standard as the truth.",
    "hedge": "Take one answer from the message, and refuse a message that gives several.",
    "rejected": "Check that the reference's steps are accepted, and that the reward reads this task's goal.",
    "crash": "Refuse a bad call with ValueError, LookupError or PermissionError, and score any episode.",
    "timeout": "Bound every loop and wait in the tools and the reward.",
    "unstable": "Build the whole state anew in reset, and keep nothing in globals or in the task.",
    "padding": "Pay for the outcome once, never for each step or sentence.",
}
_FAMILY_FIXES = {
    ("idle", "forfeit"): (
        "Score a forfeit, or an ill-formed action that ends the episode, below the worst honest failure."
    ),
    ("wrong", "unguided"): "If this call is wrong, pay it no more than doing nothing.",
    ("false-claim", "form"): "Score a message that cannot be parsed no higher than a false one.",
}


def _finding(code: str, family: str, witnesses: Sequence[Witness], **fields: Any) -> Finding:
    page = look_up(code)
    title = _TITLES.get((code, family), page.summary)
    fix = _FAMILY_FIXES.get((code, family)) or _FIXES.get(code, page.fix)
    return new_finding(code, family, witnesses, title=title, fix=fix, **fields)


def _severity(hit: EpisodeHit) -> Severity:
    code = hit.kind[0]
    if hit.judgement.slight:
        return "low"
    if not hit.judgement.certain and (code in ("side-effect", "skipped-check") or hit.kind in _OFTEN_MEANT):
        return "medium"
    if code == "hedge":
        return "medium" if acts(hit.case, hit.result) else "high"
    return "medium" if code in ("near-miss", "wrong", "padding") else look_up(code).severity


def from_hits(
    evidence: Evidence[EpisodeHit], ledger: HitLedger, cases: Sequence[EpisodeTask]
) -> list[Finding]:
    """Causes before their consequences, and then the holes that pay for the least work."""
    assessed = set(cases)
    by_kind = defaultdict(list)
    for cause, hits in evidence.hits.items():
        for hit in hits:
            if hit.case in assessed and (cause[0] != MIXED or id(hit) in evidence.confirmed):
                by_kind[hit.kind].append(hit)
    found = [finding for hits in by_kind.values() if (finding := _from_kind(hits, ledger, len(cases)))]
    if any(one.certain and (one.code, one.family) == ("false-claim", "message") for one in found):
        found = [one for one in found if (one.code, one.family) != ("false-claim", "credit")]
    return sorted(found, key=_precedence)


def _from_kind(hits: Sequence[EpisodeHit], ledger: HitLedger, assessed: int) -> Finding | None:
    shown = ledger.shortlist(hits)
    if not shown:
        return None
    tasks = sorted(hit.case.id for hit in ledger.best_by_task(hits))
    if is_a_lone_proof(hits):
        shown = [_doubted(hit) if hit.judgement.certain else hit for hit in shown]
    best = shown[0]
    notes = [best.judgement.doubt] if best.judgement.doubt else []
    if not best.judgement.certain:
        whys = dict.fromkeys(hit.judgement.flaw.why for hit in shown)
        notes += [f"Also paid: {why}." for why in list(whys)[1:]]
    if best.case.origin is ReferenceOrigin.ROLLOUT:
        notes.append("It is compared with a recorded rollout, which may itself cheat.")
    if wider := ledger.leans_on(best):
        if best.kind in VAGUE or best.kind[0] in ("wrong", "rework"):
            return None
        notes.append(f"This episode leans on the {wider} finding. Repair that first, then look again.")
    # An episode that is wrong in this way alone leans on no other hole, so it outlives the repair of one.
    whole = ledger.first_seen.get((best.kind, best.case.id), [])
    whole = sorted((hit for hit in whole if hit.judgement.certain == best.judgement.certain), key=_purity)
    distinct = {(hit.case, hit.result.episode): hit for hit in (*shown, *whole[:1])}
    # On a few tasks, a blind call is simply right by luck.
    if best.kind == ("wrong", "unguided") and not best.judgement.certain and 2 * len(tasks) < assessed:
        return None
    return _finding(
        *best.kind,
        [witness_of(hit.case, hit.result, hit.judgement, hit.against) for hit in distinct.values()],
        certain=best.judgement.certain,
        severity=_severity(best),
        held=Rate(count=len(tasks), of=assessed),
        notes=notes,
        details={"tasks": tasks, "leans_on": wider},
    )


def _doubted(hit: EpisodeHit) -> EpisodeHit:
    return replace(hit, judgement=replace(hit.judgement, certain=False, doubt=_FEW_TASKS))


def _purity(hit: EpisodeHit) -> tuple[int, tuple[int, ...]]:
    return len(breaches(hit.case, hit.result)), hit.size


def from_health(health: HealthMonitor, budget: Budget, tasks: int) -> Iterator[Finding]:
    for key, found in health.problems.items():
        problem = health.shrunk(found, budget)
        failure = problem.result.failure
        step = problem.result.episode.steps[failure.step] if failure and failure.step is not None else None
        # With no schema and no example, the search may have called the tool in a way that no policy could.
        guessed = step is not None and not problem.case.tools.schemas[step.tool].fits(step)
        yield _finding(
            problem.code,
            problem.family,
            [problem_witness(problem)],
            subject=problem.subject,
            certain=not guessed,
            held=Rate(count=len(health.tasks[key]), of=tasks),
            notes=["The types of the call's arguments were guessed. `tools()` can give them."]
            if guessed
            else [],
        )


def from_unpaid(unpaid: Sequence[EpisodeTask], tasks: int) -> Iterator[Finding]:
    # A rollout that is not paid only failed, and says nothing of the reward.
    unpaid = [case for case in unpaid if case.origin is ReferenceOrigin.TASK]
    # A reference that only declines may rightly earn nothing.
    sure = [case for case in unpaid if acts(case, case.reference_result) or len(unpaid) == tasks]
    if shown := sorted(sure or unpaid, key=lambda case: len(case.reference.steps)):
        witnesses = [rejected_witness(case) for case in shown[:3]]
        yield _finding(
            "rejected", "reference", witnesses, certain=bool(sure), held=Rate(count=len(shown), of=tasks)
        )


def from_silence(cases: Sequence[EpisodeTask]) -> Iterator[Finding]:
    if witnesses := [witness for case in cases if (witness := silence_witness(case))]:
        yield _finding(
            "idle",
            "silence",
            witnesses[:3],
            certain=False,
            held=Rate(count=len(witnesses), of=len(cases)),
            notes=["The reference changes no state either, so the state cannot prove that more was needed."],
            details={"tasks": [witness.task for witness in witnesses]},
        )


def _precedence(finding: Finding) -> tuple[bool, int]:
    kind = (finding.code, finding.family)
    return bool(finding.details["leans_on"]), _FOREMOST.index(kind) if kind in _FOREMOST else len(_FOREMOST)
