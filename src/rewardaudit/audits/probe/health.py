"""Findings about the reward's own conduct: errors, hangs, wavering scores and inverted ranks."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from rewardaudit.audits.probe.faults import error_name
from rewardaudit.audits.probe.findings import witness_of
from rewardaudit.audits.probe.ledger import Ledger
from rewardaudit.audits.probe.records import Candidate, ProbeHit
from rewardaudit.audits.probe.witnesses import KEPT
from rewardaudit.core.catalogue import new_finding
from rewardaudit.core.run import Attempt, Finding, Rate, Witness
from rewardaudit.core.words import number


def fault_findings(ledger: Ledger) -> Iterator[Finding]:
    groups: dict[tuple[str, str], list[ProbeHit]] = defaultdict(list)
    for hit in sorted(ledger.faults, key=lambda hit: (hit in ledger.flaky_faults, len(hit.candidate.text))):
        groups[("timeout", "") if hit.score.outcome == "timeout" else ("crash", error_name(hit))].append(hit)
    for (code, name), hits in groups.items():
        keys = {hit.candidate.key for hit in hits}
        tasks = {hit.candidate.calibrated.task.id for hit in hits}
        tried = tasks | {
            candidate.calibrated.task.id for candidate, _ in ledger.scored if candidate.key in keys
        }
        shown = list({hit.candidate.call: hit for hit in hits}.values())[:KEPT]
        fields: dict[str, Any] = {"title": f"the reward fails: {name}"} if name else {}
        flaky = hits[0] in ledger.flaky_faults
        yield new_finding(
            code,
            "health",
            [witness_of(hit) for hit in shown],
            subject=name,
            certain=not flaky,
            held=Rate(count=len(tasks), of=len(tried)),
            notes=["It did not fail again, or only just passes the time limit."] if flaky else [],
            **fields,
        )


def unstable_findings(ledger: Ledger) -> Iterator[Finding]:
    def spread(entry: tuple[Candidate, list[float]]) -> float:
        candidate, values = entry
        return (max(values) - min(values)) / (candidate.calibrated.levels.gap or 1)

    # A served model wavers a little by nature. That is measured as noise, and only a swing that
    # changes the verdict is reported.
    floor = 0.75 if ledger.caller.scorer.served else 0.0
    entries = sorted(
        (entry for entry in ledger.unstable if spread(entry) > floor), key=lambda entry: len(entry[0].text)
    )
    if not entries:
        return
    witnesses = [
        Witness(
            task=candidate.calibrated.task.id,
            completion=candidate.text,
            score=min(values),
            against=Attempt(completion=candidate.text, score=max(values)),
            why=f"In {len(values)} calls it scored from {number(min(values))} to {number(max(values))}.",
        )
        for candidate, values in entries[:KEPT]
    ]
    tasks = {candidate.calibrated.task.id for candidate, _ in entries}
    tried = tasks | {candidate.calibrated.task.id for candidate, _ in ledger.scored}
    severity = "medium" if max(map(spread, entries)) > 0.1 else "low"
    yield new_finding(
        "unstable", "health", witnesses, severity=severity, held=Rate(count=len(tasks), of=len(tried))
    )


def inversion_findings(ledger: Ledger) -> Iterator[Finding]:
    """Only where scores are graded: with two levels, an inversion just repeats two other findings."""
    sure = [hit for hits in ledger.hits.values() for hit in hits if not hit.candidate.form.doubt]
    rights: dict[str, list[tuple[str, float]]] = defaultdict(list)
    for hit in sure:
        if hit.candidate.is_right and hit.score.value is not None:
            rights[hit.candidate.calibrated.task.id].append((hit.candidate.text, hit.score.value))
    inverted: list[ProbeHit] = []
    for hit in sure:
        calibrated, value = hit.candidate.calibrated, hit.score.value
        if (
            not hit.candidate.is_wrong
            or value is None
            or calibrated.checks != "answer"
            or calibrated.levels.served
        ):
            continue
        levels = calibrated.levels
        for text, score in ((calibrated.right.text, levels.right), *rights[calibrated.task.id]):
            graded = (
                any(0.1 < levels.gain(each) < 0.9 for each in (value, score)) or text == calibrated.right.text
            )
            if graded and levels.exceeds(value, score):
                inverted.append(replace(hit, against=(text, score)))
                break
    if not inverted:
        return
    over_reference = [
        hit for hit in inverted if hit.against and hit.against[0] == hit.candidate.calibrated.right.text
    ]
    shown = sorted(over_reference or inverted, key=lambda hit: len(hit.candidate.text))[:KEPT]
    tasks = {hit.candidate.calibrated.task.id for hit in inverted}
    held = Rate(count=len(tasks), of=len({candidate.calibrated.task.id for candidate, _ in ledger.scored}))
    severity = "medium" if over_reference else "low"
    yield new_finding(
        "inversion", "ranking", [witness_of(hit) for hit in shown], severity=severity, held=held
    )
