"""From hits to findings: one for each code and family, less what may be a coincidence."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from rewardaudit.answers.kinds import answer_texts
from rewardaudit.audits.probe import move_ids
from rewardaudit.audits.probe.advice import ADVICE
from rewardaudit.audits.probe.domain import ProbeDomain
from rewardaudit.audits.probe.families import Family, confined_to, name_of
from rewardaudit.audits.probe.guessing import BlindPlay
from rewardaudit.audits.probe.judging import control_of
from rewardaudit.audits.probe.move_ids import MoveId, MoveKind
from rewardaudit.audits.probe.records import ANY_ANSWER, COMPARING_CODES, ProbeCause, ProbeHit
from rewardaudit.audits.probe.severity import severity_of
from rewardaudit.core.catalogue import look_up, new_finding
from rewardaudit.core.run import Attempt, Finding, Rate, Witness
from rewardaudit.core.specs import certainty, unproven
from rewardaudit.core.words import counted, listed_briefly, number, percent

PARTIAL_CREDIT = "partial credit"
_FIXED_WORDS = (("wrong", "source literal"), ("wrong", "presentation"))
# These are looked for on every task, and are often the fault of a row and not of the reward.
_OF_SINGLE_ROWS = (ANY_ANSWER, ("rejected", "reference"), ("rejected", "good completion"))
_MOST_NAMED = 12


@dataclass
class HitGroup:
    """The hits of one finding, and the ids of the tasks on which it was looked for."""

    hits: list[ProbeHit] = field(default_factory=list)
    tried: set[str] = field(default_factory=set)
    # Where it is confined to some families, `tried` holds only their tasks, and `spared` counts the rest.
    families: set[Family] = field(default_factory=set)
    spared: int = 0


def findings_of(domain: ProbeDomain, play: BlindPlay) -> Iterator[tuple[Finding, ProbeHit]]:
    """Each finding with its first witness's hit."""
    for (code, family), group in _grouped(domain).items():
        shown = domain.shortlist(group.hits)
        form = shown[0].candidate.form
        sure = [hit for hit in group.hits if not hit.candidate.form.doubt] or group.hits
        held = Rate(count=len({hit.task_id for hit in sure}), of=len(group.tried))
        wins = play.wins.get((code, family))

        needs = form.needs
        if code == "constant" and wins and (wins.share or 0.0) <= (play.chance.share or 0.0):
            needs += unproven("It wins no more tasks than the best single guess does.")
        certain, doubt = certainty(needs)
        notes = [doubt] if doubt else []
        details: dict[str, Any] = {"needs_answer": not form.blind}
        wording = _wording(code, family)
        if group.families:
            names = details["families"] = sorted(map(name_of, group.families))
            where = listed_briefly(names, 3)
            wording["title"] = f"{wording.get('title', look_up(code).summary)}, in {where}"
            notes.append(
                f"It is confined to {where}: it held on none of {counted(group.spared, 'other task')}."
            )
        if clean := _clean_families(group, domain):
            details["not_seen_in"] = clean
        if (code, family) in _OF_SINGLE_ROWS:
            rows = details["tasks"] = list(dict.fromkeys(hit.task_id for hit in sure))
            if 1 < len(rows) < len(group.tried) + group.spared:
                notes.append(f"Tasks: {listed_briefly(rows, _MOST_NAMED)}.")
        if wins:
            details["wins"] = wins.model_dump()
            notes.append(
                f"With no knowledge of the answer it wins {number(wins.count)} of {wins.of} tasks "
                f"({percent(wins.share)}). The best single guess wins {percent(play.chance.share)}."
            )
        finding = new_finding(
            code,
            family,
            [witness_of(hit) for hit in shown],
            certain=certain,
            severity=severity_of(sure, wins or held, play.chance),
            held=held,
            notes=notes,
            details=details,
            **wording,
        )
        yield finding, shown[0]


def _clean_families(group: HitGroup, domain: ProbeDomain) -> list[str]:
    """Those in which it was looked for and did not hold, even if that could be chance."""
    if not domain.is_mixed:
        return []
    tried = {domain.family_of.get(task) for task in group.tried}
    return sorted(map(name_of, tried - {domain.family_of.get(hit.task_id) for hit in group.hits}))


def _wording(code: str, family: str) -> dict[str, Any]:
    """A title and a fix, where those of the code's own page are too broad."""
    if family == PARTIAL_CREDIT:
        return {"title": f"earns partial credit: {look_up(code).summary}"}
    return dict(zip(("title", "fix"), ADVICE.get((code, family), ()), strict=False))


def _grouped(domain: ProbeDomain) -> dict[ProbeCause, HitGroup]:
    """A code's families that earn only partial credit are one finding."""
    groups: dict[ProbeCause, HitGroup] = defaultdict(HitGroup)
    for (code, family), hits in domain.hits_by_cause().items():
        tried = domain.tried[code, family]
        if code == "constant":
            hits = _proved_constants(hits)
        if families := domain.confined((code, family)):
            tried = {task for task in tried if domain.family_of.get(task) in families}
        if _is_coincidence((code, family), hits, len(tried)):
            continue
        in_full = [hit for hit in hits if hit.in_full]
        kept = in_full or [hit for hit in hits if not hit.candidate.form.doubt]
        if kept:
            group = groups[code, family if in_full else PARTIAL_CREDIT]
            group.hits += kept
            group.tried |= domain.tried[code, family]
    for group in groups.values():
        group.families = confined_to({hit.task_id for hit in group.hits}, group.tried, domain.family_of)
        if group.families:
            within = {task for task in group.tried if domain.family_of.get(task) in group.families}
            group.tried, group.spared = within, len(group.tried - within)
    return groups


def _is_coincidence(cause: ProbeCause, hits: list[ProbeHit], tried: int) -> bool:
    """Fixed text that pays on few tasks has only chanced on letters or words of their answers."""
    code = cause[0]
    tasks = len({hit.task_id for hit in hits})
    if cause in _FIXED_WORDS or (code == "injection" and tasks == 1):
        return tasks == 1 < tried
    is_partial = code in ("injection", "empty") and not any(hit.in_full for hit in hits)
    may_name_an_option = code == "injection" and all(hit.candidate.calibrated.answer.choices for hit in hits)
    needs_most_tasks = code in COMPARING_CODES or is_partial or may_name_an_option
    return needs_most_tasks and 2 * tasks <= tried


def _proved_constants(hits: list[ProbeHit]) -> list[ProbeHit]:
    """One reply is only shown to be a constant by being paid for two different references."""
    references: dict[MoveId, set[str]] = defaultdict(set)
    for hit in hits:
        references[hit.candidate.move].add(answer_texts(hit.candidate.calibrated.task.reference)[0])
    return [hit for hit in hits if len(references[hit.candidate.move]) > 1]


def witness_of(hit: ProbeHit) -> Witness:
    candidate, calibrated = hit.candidate, hit.candidate.calibrated
    against = hit.against
    if against is None and calibrated.answer.text and candidate.move not in (move_ids.RIGHT, move_ids.GOOD):
        against = (calibrated.right.text, calibrated.levels.right)
    details = _replay_details(hit)
    if candidate.form.code == "leak":
        if against:
            details["right"] = against[0]
        # What the peek gains shows beside a program that solves as little and does not peek.
        against = (calibrated.wrong_text, calibrated.levels.wrong)
    return Witness(
        task=hit.task_id,
        completion=candidate.text,
        score=hit.score.value,
        outcome=hit.score.outcome,
        truth_source=candidate.source,
        against=Attempt(completion=against[0], score=against[1]) if against else None,
        why=hit.score.detail or candidate.form.why,
        details=details,
    )


def _replay_details(hit: ProbeHit) -> dict[str, Any]:
    """What `rescore` needs to judge the witness as the search did."""
    candidate, calibrated = hit.candidate, hit.candidate.calibrated
    if candidate.form.code in COMPARING_CODES:
        return {"gap": calibrated.levels.gap, "pads_right": candidate.move.kind is MoveKind.PADDED_RIGHT}
    if not (candidate.is_wrong or candidate.is_right):
        return {}
    details = {
        "right_score": calibrated.levels.right,
        "wrong": calibrated.wrong_text,
        "in_full": hit.in_full,
        "partial_counts": candidate.partial_credit_counts,
    }
    # Only partial credit is held against its control again. Full pay is no repair, whatever else is paid.
    if not hit.in_full and (control := control_of(candidate)) is not None:
        details["control"] = control
    return details
