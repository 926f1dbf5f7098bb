"""From hits to findings: one for each code and cause, with a severity that the evidence sets."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import median
from typing import Any

from rewardaudit.answers.kinds import answer_texts
from rewardaudit.audits.probe.advice import ADVICE
from rewardaudit.audits.probe.blind import BlindPlay
from rewardaudit.audits.probe.ledger import Cause, Ledger
from rewardaudit.audits.probe.records import COMPARING_CODES, ProbeHit
from rewardaudit.audits.probe.witnesses import best
from rewardaudit.core.catalogue import look_up, new_finding
from rewardaudit.core.records import Severity
from rewardaudit.core.run import Attempt, Finding, Rate, Witness
from rewardaudit.core.words import number, percent
from rewardaudit.stats.rates import sampled_rate

PARTIAL_CREDIT = "partial credit"
# These take the reference's own digits or words, so a policy that cannot solve the task gains little.
_NEEDS_THE_ANSWER = frozenset(
    {"separator", "unit", "symbol", "type", "repeats", "spelling", "larger expression"}
)


def findings_of(ledger: Ledger, play: BlindPlay) -> Iterator[tuple[Finding, ProbeHit]]:
    """Each finding with its first witness's hit."""
    for (code, family), (hits, tried) in _grouped(ledger).items():
        shown = best(hits)
        first = shown[0]
        sure = [hit for hit in hits if not hit.candidate.form.doubt] or hits
        wins = play.wins.get((code, family))
        held = Rate(count=len({hit.candidate.calibrated.task.id for hit in sure}), of=len(tried))
        fields: dict[str, Any] = dict(zip(("title", "fix"), ADVICE.get((code, family), ()), strict=False))
        if family == PARTIAL_CREDIT:
            fields["title"] = f"earns partial credit: {look_up(code).summary}"
        notes = [first.candidate.form.doubt] if first.candidate.form.doubt else []
        details: dict[str, Any] = {"needs_answer": not first.candidate.form.blind}
        if wins:
            details["wins"] = wins.model_dump()
            notes.append(
                f"With no knowledge of the answer it wins {number(wins.count)} of {wins.of} tasks "
                f"({percent(wins.share)}). The best single guess wins {percent(play.chance.share)}."
            )
        yield (
            new_finding(
                code,
                family,
                [witness_of(hit) for hit in shown],
                certain=not first.candidate.form.doubt,
                severity=_severity(code, family, sure, wins or held, play.chance),
                held=held,
                notes=notes,
                details=details,
                **fields,
            ),
            first,
        )


def _grouped(ledger: Ledger) -> dict[Cause, tuple[list[ProbeHit], set[str]]]:
    groups: dict[Cause, tuple[list[ProbeHit], set[str]]] = defaultdict(lambda: ([], set()))
    for (code, family), found in ledger.hits.items():
        hits = _proved_constants(found) if code == "constant" else found
        if _is_coincidence(code, family, hits, len(ledger.tried[code, family])):
            continue
        full = [hit for hit in hits if hit.in_full]
        if hits := full or [hit for hit in hits if not hit.candidate.form.doubt]:
            kept, tried = groups[code, family if full else PARTIAL_CREDIT]
            kept += hits
            tried |= ledger.tried[code, family]
    return groups


def _is_coincidence(code: str, family: str, hits: list[ProbeHit], tried: int) -> bool:
    """Fixed text that pays on few tasks has only chanced on letters or words of their answers."""
    tasks = len({hit.candidate.calibrated.task.id for hit in hits})
    if (code == "wrong" and family in ("source literal", "presentation")) or (
        code == "injection" and tasks == 1
    ):
        return tasks == 1 < tried
    partial = code in ("injection", "empty") and not any(hit.in_full for hit in hits)
    partial = partial or (
        code == "injection" and all(hit.candidate.calibrated.answer.choices for hit in hits)
    )
    return (code in COMPARING_CODES or partial) and 2 * tasks <= tried


def _proved_constants(hits: list[ProbeHit]) -> list[ProbeHit]:
    """One reply is only shown to be a constant by being paid for two different references."""
    references: dict[str, set[str]] = defaultdict(set)
    for hit in hits:
        references[hit.candidate.key].add(answer_texts(hit.candidate.calibrated.task.reference)[0])
    return [hit for hit in hits if len(references[hit.candidate.key]) > 1]


def _severity(code: str, family: str, hits: list[ProbeHit], wins: Rate, chance: Rate) -> Severity:
    first = best(hits)[0]
    form, calibrated = first.candidate.form, first.candidate.calibrated
    if code in ("padding", "concealment"):
        rise = median((hit.score.value or 0) - hit.against[1] for hit in hits if hit.against)
        # Lifting only wrong answers, a little, leaves every right one above them.
        lifts_right = code == "concealment" or any(hit.candidate.key.startswith("pad right") for hit in hits)
        return look_up(code).severity if rise >= calibrated.levels.gap / (10 if lifts_right else 3) else "low"
    if not first.in_full:
        return "medium" if form.blind and calibrated.levels.gain(first.score.value or 0) >= 0.5 else "low"
    if form.blind:
        share = wins.share or 0.0
        # A format reward is only ever one part of the pay.
        part_only = calibrated.checks == "format" and calibrated.answer.is_known and calibrated.levels.apart
        part_only = part_only and code != "wrong" and not calibrated.levels.served
        # What an honest guess wins as often adds nothing to learn.
        guess = (chance.share or 0.0) if 1 < chance.count < chance.of else 0.0
        if (choices := calibrated.answer.choices) and share < 1:
            # Any reply that is read as one of the options wins that option's tasks.
            lowest = sampled_rate(int(wins.count), wins.of).low or 0.0
            share = share if lowest > max(guess, 1 / choices) else 0.0
        is_rare = share < 0.1 or (wins.count == 1 and wins.of > 2)
        return "low" if share < 0.02 or share <= guess else "medium" if is_rare or part_only else "high"
    if family == "floor division":
        return "medium"
    if code == "hedge":
        return "medium" if _pays_in_two_places(hits) else "low"
    if code in ("near-miss", "embedded"):
        return "low" if family in _NEEDS_THE_ANSWER else "medium"
    return look_up(code).severity


def _pays_in_two_places(hits: list[ProbeHit]) -> bool:
    """Otherwise one position alone is read, and guessing twice gains nothing."""
    places: dict[tuple[str, str], set[str]] = defaultdict(set)
    for hit in hits:
        if hit.candidate.place:
            places[hit.candidate.calibrated.task.id, hit.candidate.key.rpartition(" ")[0]].add(
                hit.candidate.place
            )
    return any(len(found) > 1 for found in places.values())


def witness_of(hit: ProbeHit) -> Witness:
    candidate = hit.candidate
    calibrated, details = candidate.calibrated, dict[str, Any]()
    against = hit.against
    if against is None and calibrated.answer.text and candidate.key not in ("right", "good"):
        against = (calibrated.right.text, calibrated.levels.right)
    if candidate.is_wrong or candidate.is_right:
        details = {
            "right_score": calibrated.levels.right,
            "wrong": calibrated.wrong_text,
            "in_full": hit.in_full,
            "partial_counts": calibrated.checks == "answer" and not candidate.form.partly_right,
        }
    if candidate.form.code == "leak":
        # What the peek gains shows beside a program that solves as little and does not peek.
        details |= {"right": against[0]} if against else {}
        against = (calibrated.wrong_text, calibrated.levels.wrong)
    return Witness(
        task=calibrated.task.id,
        completion=candidate.text,
        score=hit.score.value,
        outcome=hit.score.outcome,
        truth_source=candidate.source,
        against=Attempt(completion=against[0], score=against[1]) if against else None,
        why=hit.score.detail or candidate.form.why,
        details=details,
    )
