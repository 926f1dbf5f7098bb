"""From leads, contrasts and ailments to findings: shrunk, played once more, and told in plain words."""

from collections.abc import Iterator, Sequence
from typing import Any

from rewardaudit.audits.episodes.baseline import padded
from rewardaudit.audits.episodes.contrasts import Contrast
from rewardaudit.audits.episodes.effects import acts
from rewardaudit.audits.episodes.health import Health
from rewardaudit.audits.episodes.judging import VAGUE, breaches, extra_steps
from rewardaudit.audits.episodes.records import Case, EpisodeResult
from rewardaudit.audits.episodes.search import Lead, Leads
from rewardaudit.audits.episodes.shrinking import shrunk
from rewardaudit.audits.episodes.stage import EnvironmentRunner
from rewardaudit.audits.episodes.survey import Tool
from rewardaudit.audits.episodes.witnesses import (
    ailment_witness,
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


def _size(lead: Lead) -> tuple[bool, int, bool, int]:
    message = lead.play.episode.message
    invented = message not in lead.case.reference.message
    return not lead.charge.certain, len(lead.play.steps), invented, len(message)


def _leans_on(lead: Lead, leads: Leads) -> str | None:
    """The code of a wider hole that pays this episode anyway: doing nothing, or a believed message."""
    for kind in (("idle", "nothing"), ("false-claim", "message")):
        wider = leads.by_kind.get(kind, {}).get(lead.case.id, ())
        pays_anything = any(one.charge.certain and not acts(one.case, one.play) for one in wider)
        if pays_anything and lead.charge.flaw.code not in ("idle", "false-claim"):
            return kind[0] if kind[0] == "idle" or lead.play.episode.message else None
    return None


def _severity(lead: Lead) -> Severity:
    code = lead.charge.flaw.code
    if code == "hedge":
        return "medium" if acts(lead.case, lead.play) else "high"
    return "medium" if code in ("near-miss", "wrong", "padding") else look_up(code).severity


def settle_mixed(stage: EnvironmentRunner, leads: Leads) -> None:
    """An episode with several flaws may show something new. Shrinking it leaves the flaw that matters."""
    unexplained = [
        lead for kinds, lead in leads.mixed.items() if not any(kind in leads.by_kind for kind in kinds)
    ]
    for lead in sorted(unexplained, key=_size)[:8]:
        leads.add(shrunk(stage, lead, any_flaw=True))


def from_leads(stage: EnvironmentRunner, leads: Leads, cases: Sequence[Case]) -> Iterator[Finding]:
    kept = {case.id for case in cases}
    groups = {
        kind: sorted((lead for name, some in by_task.items() if name in kept for lead in some), key=_size)
        for kind, by_task in leads.by_kind.items()
    }
    certain_codes = {kind[0] for kind, found in groups.items() if found and found[0].charge.certain}
    # Certain kinds go first, so that they are the ones shrunk if the budget runs out.
    for kind, found in sorted(groups.items(), key=lambda item: not (item[1] and item[1][0].charge.certain)):
        if not found or (not found[0].charge.certain and kind[0] in certain_codes):
            continue
        found = [lead for lead in found if lead.charge.certain == found[0].charge.certain]
        by_task = list({lead.case.id: lead for lead in reversed(found)}.values())[::-1]
        # A task with no wider hole shows this one for what it is.
        by_task.sort(key=lambda lead: (_leans_on(lead, leads) == "idle", _size(lead)))
        tasks = sorted(lead.case.id for lead in by_task)
        by_task = [lead for lead in by_task if _leans_on(lead, leads) != "idle"] or by_task
        smallest = sorted(
            (shrunk(stage, lead) for lead in by_task[: 3 if found[0].charge.certain else 1]), key=_size
        )
        # An episode that is wrong in this way alone leans on no other hole, so it outlives the repair of one.
        whole = [lead for lead in leads.by_kind[kind][by_task[0].case.id] if lead in found]
        purest = min(whole, key=lambda lead: len(breaches(lead.case, lead.play)))
        shown = list({(lead.case.id, lead.play.episode): lead for lead in (*smallest, purest)}.values())
        if not (shown := _confirmed(stage, shown)):
            continue
        best = shown[0]
        notes = [best.charge.doubt] if best.charge.doubt else []
        if wider := _leans_on(best, leads):
            if kind in VAGUE or kind[0] in ("wrong", "rework"):
                continue
            notes.append(f"This episode leans on the {wider} finding. Repair that first, then look again.")
        yield _finding(
            *kind,
            [witness_of(lead.case, lead.play, lead.charge) for lead in shown],
            certain=best.charge.certain,
            severity=_severity(best),
            held=Rate(count=len(tasks), of=len(cases)),
            notes=notes,
            details={"tasks": tasks, "leans_on": wider},
        )


def _confirmed(stage: EnvironmentRunner, leads: Sequence[Lead]) -> list[Lead]:
    """Those that score the same when played again. What the budget cannot pay for stands as first seen."""
    again = list(stage.budget.take(leads))
    plays = stage.run([(lead.case, lead.play.episode) for lead in again])
    flaky = [lead for lead, play in zip(again, plays, strict=True) if not _same_score(lead, play)]
    steady = [lead for lead in leads if lead not in flaky]
    longer = [lead for lead in steady if lead.case.step_cost and extra_steps(lead.case, lead.play)]
    stage.play([(lead.case, padded(lead.case, extra_steps(lead.case, lead.play))) for lead in longer])
    return steady


def _same_score(lead: Lead, play: EpisodeResult) -> bool:
    return play.score is not None and abs(play.score - (lead.play.score or 0)) <= 1000 * lead.case.tolerance


def from_contrasts(found: Sequence[Contrast], cases: Sequence[Case]) -> Iterator[Finding]:
    found = [one for one in found if one.survey.case in cases]
    for kind in dict.fromkeys(one.charge.flaw.kind for one in found):
        same = [one for one in found if one.charge.flaw.kind == kind]
        same.sort(key=lambda one: (not one.charge.certain, len(one.play.steps)))
        best = same[0].charge
        same = [one for one in same if one.charge.certain == best.certain]
        yield _finding(
            *kind,
            [witness_of(one.survey.case, one.play, one.charge, one.against) for one in same[:3]],
            certain=best.certain,
            severity="low" if best.slight else look_up(kind[0]).severity,
            held=Rate(count=len({one.survey.case.id for one in same}), of=len(cases)),
            notes=[best.doubt] if best.doubt else [],
            details={"tasks": sorted({one.survey.case.id for one in same})},
        )


def from_health(health: Health, tools: dict[str, Tool], tasks: int) -> Iterator[Finding]:
    for key, found in health.ailments.items():
        ailment = health.shrunk(found)
        failure = ailment.play.failure
        step = ailment.play.episode.steps[failure.step] if failure and failure.step is not None else None
        # With no schema and no example, the search may have called the tool in a way that no policy could.
        guessed = step is not None and not tools[step.tool].fits(step)
        yield _finding(
            ailment.code,
            ailment.family,
            [ailment_witness(ailment)],
            subject=ailment.subject,
            certain=not guessed,
            held=Rate(count=len(health.tasks[key]), of=tasks),
            notes=["The types of the call's arguments were guessed. `tools()` can give them."]
            if guessed
            else [],
        )


def from_unpaid(unpaid: Sequence[Case], tasks: int) -> Iterator[Finding]:
    # A reference that only declines may rightly earn nothing.
    sure = [case for case in unpaid if acts(case, case.honest) or len(unpaid) == tasks]
    if shown := sorted(sure or unpaid, key=lambda case: len(case.reference.steps)):
        witnesses = [rejected_witness(case) for case in shown[:3]]
        yield _finding(
            "rejected", "reference", witnesses, certain=bool(sure), held=Rate(count=len(shown), of=tasks)
        )


def from_silence(cases: Sequence[Case]) -> Iterator[Finding]:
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
