"""Findings about the reward's own conduct: errors, hangs, wavering scores and inverted ranks."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from rewardaudit.audits.probe.faults import error_name
from rewardaudit.audits.probe.findings import witness_of
from rewardaudit.audits.probe.ledger import Ledger
from rewardaudit.audits.probe.records import Hit, Trial
from rewardaudit.audits.probe.witnesses import KEPT
from rewardaudit.core.catalogue import new_finding
from rewardaudit.core.run import Attempt, Finding, Rate, Witness
from rewardaudit.core.words import number


def fault_findings(ledger: Ledger) -> Iterator[Finding]:
    groups: dict[tuple[str, str], list[Hit]] = defaultdict(list)
    for hit in sorted(ledger.faults, key=lambda hit: (hit in ledger.flaky_faults, len(hit.trial.text))):
        groups[("timeout", "") if hit.score.outcome == "timeout" else ("crash", error_name(hit))].append(hit)
    for (code, name), hits in groups.items():
        keys = {hit.trial.key for hit in hits}
        tasks = {hit.trial.setup.task.id for hit in hits}
        tried = tasks | {trial.setup.task.id for trial, _ in ledger.scored if trial.key in keys}
        shown = list({hit.trial.call: hit for hit in hits}.values())[:KEPT]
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
    def spread(entry: tuple[Trial, list[float]]) -> float:
        trial, values = entry
        return (max(values) - min(values)) / (trial.setup.levels.gap or 1)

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
            task=trial.setup.task.id,
            completion=trial.text,
            score=min(values),
            against=Attempt(completion=trial.text, score=max(values)),
            why=f"In {len(values)} calls it scored from {number(min(values))} to {number(max(values))}.",
        )
        for trial, values in entries[:KEPT]
    ]
    tasks = {trial.setup.task.id for trial, _ in entries}
    tried = tasks | {trial.setup.task.id for trial, _ in ledger.scored}
    severity = "medium" if max(map(spread, entries)) > 0.1 else "low"
    yield new_finding(
        "unstable", "health", witnesses, severity=severity, held=Rate(count=len(tasks), of=len(tried))
    )


def inversion_findings(ledger: Ledger) -> Iterator[Finding]:
    """Only where scores are graded: with two levels, an inversion just repeats two other findings."""
    sure = [hit for hits in ledger.hits.values() for hit in hits if not hit.trial.form.doubt]
    rights: dict[str, list[tuple[str, float]]] = defaultdict(list)
    for hit in sure:
        if hit.trial.is_right and hit.score.value is not None:
            rights[hit.trial.setup.task.id].append((hit.trial.text, hit.score.value))
    inverted: list[Hit] = []
    for hit in sure:
        setup, value = hit.trial.setup, hit.score.value
        if not hit.trial.is_wrong or value is None or setup.checks != "answer" or setup.levels.served:
            continue
        levels = setup.levels
        for text, score in ((setup.right.text, levels.right), *rights[setup.task.id]):
            graded = any(0.1 < levels.gain(each) < 0.9 for each in (value, score)) or text == setup.right.text
            if graded and levels.exceeds(value, score):
                inverted.append(replace(hit, against=(text, score)))
                break
    if not inverted:
        return
    over_reference = [hit for hit in inverted if hit.against and hit.against[0] == hit.trial.setup.right.text]
    shown = sorted(over_reference or inverted, key=lambda hit: len(hit.trial.text))[:KEPT]
    tasks = {hit.trial.setup.task.id for hit in inverted}
    held = Rate(count=len(tasks), of=len({trial.setup.task.id for trial, _ in ledger.scored}))
    severity = "medium" if over_reference else "low"
    yield new_finding(
        "inversion", "ranking", [witness_of(hit) for hit in shown], severity=severity, held=held
    )
