"""What a diff shows beside the findings that it opened."""

from collections.abc import Mapping, Sequence
from typing import Any

from rewardaudit.core.results.diff import DiffResults
from rewardaudit.core.run import Finding, Run, Witness
from rewardaudit.core.words import counted, number
from rewardaudit.render.blocks import Block, Section, TableBlock, TextBlock, Tone
from rewardaudit.render.wording import one_line

_BRIEF = 8


def sections(run: Run) -> list[Section]:
    results = DiffResults.of(run)
    made = [
        *findings_sections("Closed", results.closed, "good"),
        *findings_sections("Remaining, as before", results.remaining, "plain"),
        *findings_sections("Found in the old version, and not compared", results.uncompared_old, "plain"),
        *findings_sections("Found in the new version, and not compared", results.uncompared_new, "plain"),
        *_witness_sections("Right answers newly refused", results.regressions),
        *_witness_sections("Wrong answers that now outrank a right one", results.flipped),
    ]
    if results.cases:
        counts = [f"{count:,} {name}" for name, count in results.cases.items() if isinstance(count, int)]
        made.append(Section("Labelled cases", [TextBlock(f"{', '.join(counts)}.")]))
    return made


def findings_sections(
    title: str, findings: Sequence[Finding | Mapping[str, Any]], tone: Tone
) -> list[Section]:
    rows = []
    for finding in map(Finding.model_validate, findings):
        severity = finding.severity if finding.certain else "uncertain"
        rows.append((severity, TextBlock(finding.code, tone), finding.title, finding.id))
    return _brief_and_whole(title, ("Severity", "Code", "Finding", "Id"), rows, "finding")


def _witness_sections(title: str, witnesses: Sequence[Witness]) -> list[Section]:
    rows = []
    for witness in witnesses:
        text = one_line(witness.completion or witness.message or "", 50)
        now = number(witness.score) if witness.outcome == "scored" else witness.outcome
        rows.append((witness.task, text, number(witness.details.get("old_score")), now))
    return _brief_and_whole(title, ("Task", "Completion", "Old", "New"), rows, "answer")


def _brief_and_whole(
    title: str, columns: Sequence[str], rows: Sequence[Sequence[str | TextBlock]], noun: str
) -> list[Section]:
    if len(rows) <= _BRIEF:
        return [Section(title, [TableBlock(columns, rows)])] if rows else []
    brief: list[Block] = [
        TableBlock(columns, rows[:_BRIEF]),
        TextBlock(f"and {counted(len(rows) - _BRIEF, f'more {noun}')}", "dim"),
    ]
    return [Section(title, brief, brief=True), Section(title, [TableBlock(columns, rows)], detail=True)]
