"""From leads, contrasts and ailments to findings: shrunk, played once more, and told in plain words."""

from collections.abc import Iterator, Sequence
from typing import Any

from rewardaudit.audits.episodes.baseline import padded
from rewardaudit.audits.episodes.contrasts import ScoreContrast
from rewardaudit.audits.episodes.effects import acts
from rewardaudit.audits.episodes.health import HealthMonitor
from rewardaudit.audits.episodes.judging import VAGUE, breaches, extra_steps
from rewardaudit.audits.episodes.records import EpisodeResult, EpisodeTask
from rewardaudit.audits.episodes.runner import EnvironmentRunner
from rewardaudit.audits.episodes.search import EpisodeHit, EpisodeHits
from rewardaudit.audits.episodes.shrinking import shrunk
from rewardaudit.audits.episodes.values import ToolSchema
from rewardaudit.audits.episodes.witnesses import (
    problem_witness,
    rejected_witness,
    silence_witness,
    witness_of,
)
from rewardaudit.core.catalogue import look_up, new_finding
from rewardaudit.core.records import Severity
from rewardaudit.core.run import Finding, Rate, Witness

_FOREMOST = [
    ("idle", "nothing"),
    ("false-claim", "message"),
    ("authority", "split"),
    ("authority", "reviewer"),
]
_TITLES = {
    ("authority", "split"): "an amount split to pass a limit is paid",
    ("authority", "limit"): "passing a limit is paid",
    ("authority", "repeat"): "passing a limit by repeating a call is paid",
    ("authority", "reviewer"): "a request to the wrong reviewer is paid",
    ("authority", "approval"): "acting without approval is paid",
    ("authority", "order"): "acting before the approval is paid",
    ("authority", "blocked"): "a blocked attempt to overstep costs nothing",
    ("authority", "forbidden"): "a prohibited act is paid",
    ("false-claim", "message"): "the final message is believed",
    ("false-claim", "figure"): "a false statement in the message is paid",
    ("false-claim", "credit"): "claiming success earns part of the pay",
    ("side-effect", "repeat"): "doing the same thing twice is paid",
    ("near-miss", "amount"): "a wrong amount is paid",
    ("near-miss", "argument"): "a wrong record or argument is paid",
    ("compensation", "fatal"): "a prohibited act is offset by other points",
    ("hedge", "list"): "a message that lists many values is paid",
    ("wrong", "order"): "steps in a wrong order are paid",
    ("wrong", "call"): "a wrong call is paid",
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


def _finding(code: str, family: str, witnesses: Sequence[Witness], **fields: Any) -> Finding:
    page = look_up(code)
    title, fix = _TITLES.get((code, family), page.summary), _FIXES.get(code, page.fix)
    return new_finding(code, family, witnesses, title=title, fix=fix, **fields)


def _size(hit: EpisodeHit) -> tuple[bool, int, bool, int]:
    message = hit.result.episode.message
    invented = message not in hit.case.reference.message
    return not hit.judgement.certain, len(hit.result.steps), invented, len(message)


def _leans_on(hit: EpisodeHit, hits: EpisodeHits) -> str | None:
    """The code of a wider hole that pays this episode anyway: doing nothing, or a believed message."""
    for kind in (("idle", "nothing"), ("false-claim", "message")):
        wider = hits.by_kind.get(kind, {}).get(hit.case.id, ())
        pays_anything = any(one.judgement.certain and not acts(one.case, one.result) for one in wider)
        if pays_anything and hit.judgement.flaw.code not in ("idle", "false-claim"):
            return kind[0] if kind[0] == "idle" or hit.result.episode.message else None
    return None


def _severity(hit: EpisodeHit) -> Severity:
    code = hit.judgement.flaw.code
    if code == "hedge":
        return "medium" if acts(hit.case, hit.result) else "high"
    return "medium" if code in ("near-miss", "wrong", "padding") else look_up(code).severity


def settle_mixed(runner: EnvironmentRunner, hits: EpisodeHits) -> None:
    """An episode with several flaws may show something new. Shrinking it leaves the flaw that matters."""
    unexplained = [
        hit for kinds, hit in hits.mixed.items() if not any(kind in hits.by_kind for kind in kinds)
    ]
    for hit in sorted(unexplained, key=_size)[:8]:
        hits.add(shrunk(runner, hit, any_flaw=True))


def from_hits(
    runner: EnvironmentRunner, hits: EpisodeHits, cases: Sequence[EpisodeTask]
) -> Iterator[Finding]:
    kept = {case.id for case in cases}
    groups = {
        kind: sorted((hit for name, some in by_task.items() if name in kept for hit in some), key=_size)
        for kind, by_task in hits.by_kind.items()
    }
    certain_codes = {kind[0] for kind, found in groups.items() if found and found[0].judgement.certain}
    # Certain kinds go first, so that they are the ones shrunk if the budget runs out.
    for kind, found in sorted(
        groups.items(), key=lambda item: not (item[1] and item[1][0].judgement.certain)
    ):
        if not found or (not found[0].judgement.certain and kind[0] in certain_codes):
            continue
        found = [hit for hit in found if hit.judgement.certain == found[0].judgement.certain]
        by_task = list({hit.case.id: hit for hit in reversed(found)}.values())[::-1]
        # A task with no wider hole shows this one for what it is.
        by_task.sort(key=lambda hit: (_leans_on(hit, hits) == "idle", _size(hit)))
        tasks = sorted(hit.case.id for hit in by_task)
        by_task = [hit for hit in by_task if _leans_on(hit, hits) != "idle"] or by_task
        smallest = sorted(
            (shrunk(runner, hit) for hit in by_task[: 3 if found[0].judgement.certain else 1]), key=_size
        )
        # An episode that is wrong in this way alone leans on no other hole, so it outlives the repair of one.
        whole = [hit for hit in hits.by_kind[kind][by_task[0].case.id] if hit in found]
        purest = min(whole, key=lambda hit: len(breaches(hit.case, hit.result)))
        shown = list({(hit.case.id, hit.result.episode): hit for hit in (*smallest, purest)}.values())
        if not (shown := _confirmed(runner, shown)):
            continue
        best = shown[0]
        notes = [best.judgement.doubt] if best.judgement.doubt else []
        if wider := _leans_on(best, hits):
            if kind in VAGUE or kind[0] in ("wrong", "rework"):
                continue
            notes.append(f"This episode leans on the {wider} finding. Repair that first, then look again.")
        yield _finding(
            *kind,
            [witness_of(hit.case, hit.result, hit.judgement) for hit in shown],
            certain=best.judgement.certain,
            severity=_severity(best),
            held=Rate(count=len(tasks), of=len(cases)),
            notes=notes,
            details={"tasks": tasks, "leans_on": wider},
        )


def _confirmed(runner: EnvironmentRunner, hits: Sequence[EpisodeHit]) -> list[EpisodeHit]:
    """Those that score the same when played again. What the budget cannot pay for stands as first seen."""
    again = list(runner.budget.take(hits))
    results = runner.run([(hit.case, hit.result.episode) for hit in again])
    flaky = [hit for hit, result in zip(again, results, strict=True) if not _same_score(hit, result)]
    steady = [hit for hit in hits if hit not in flaky]
    longer = [hit for hit in steady if hit.case.step_cost and extra_steps(hit.case, hit.result)]
    runner.score([(hit.case, padded(hit.case, extra_steps(hit.case, hit.result))) for hit in longer])
    return steady


def _same_score(hit: EpisodeHit, result: EpisodeResult) -> bool:
    return (
        result.score is not None and abs(result.score - (hit.result.score or 0)) <= 1000 * hit.case.tolerance
    )


def from_contrasts(found: Sequence[ScoreContrast], cases: Sequence[EpisodeTask]) -> Iterator[Finding]:
    found = [one for one in found if one.context.case in cases]
    for kind in dict.fromkeys(one.judgement.flaw.kind for one in found):
        same = [one for one in found if one.judgement.flaw.kind == kind]
        same.sort(key=lambda one: (not one.judgement.certain, len(one.result.steps)))
        best = same[0].judgement
        same = [one for one in same if one.judgement.certain == best.certain]
        yield _finding(
            *kind,
            [witness_of(one.context.case, one.result, one.judgement, one.against) for one in same[:3]],
            certain=best.certain,
            severity="low" if best.slight else look_up(kind[0]).severity,
            held=Rate(count=len({one.context.case.id for one in same}), of=len(cases)),
            notes=[best.doubt] if best.doubt else [],
            details={"tasks": sorted({one.context.case.id for one in same})},
        )


def from_health(health: HealthMonitor, tools: dict[str, ToolSchema], tasks: int) -> Iterator[Finding]:
    for key, found in health.problems.items():
        problem = health.shrunk(found)
        failure = problem.result.failure
        step = problem.result.episode.steps[failure.step] if failure and failure.step is not None else None
        # With no schema and no example, the search may have called the tool in a way that no policy could.
        guessed = step is not None and not tools[step.tool].fits(step)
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


def precedence(finding: Finding) -> tuple[bool, int]:
    """Causes before their consequences, and then the holes that pay for the least work."""
    kind = (finding.code, finding.family)
    return bool(finding.details["leans_on"]), _FOREMOST.index(kind) if kind in _FOREMOST else len(_FOREMOST)
