"""What a diff shows beside the findings that it opened."""

from collections.abc import Mapping, Sequence
from typing import Any

from rewardaudit.core.run import Run
from rewardaudit.core.words import counted, number
from rewardaudit.render.blocks import Block, Section, TableBlock, TextBlock, Tone
from rewardaudit.render.wording import one_line

_BRIEF = 8


def sections(run: Run) -> list[Section]:
    results = run.results
    made = [
        *findings_sections("Closed", results["closed"], "good"),
        *findings_sections("Remaining, as before", results["remaining"], "plain"),
        *_witness_sections("Right answers newly refused", results["regressions"]),
        *_witness_sections("Wrong answers that now outrank a right one", results["flipped"]),
    ]
    if cases := results.get("cases"):
        counts = ", ".join(f"{count:,} {name}" for name, count in cases.items() if isinstance(count, int))
        made.append(Section("Labelled cases", [TextBlock(f"{counts}.")]))
    return made


def findings_sections(title: str, findings: Sequence[Mapping[str, Any]], tone: Tone) -> list[Section]:
    rows = [
        (f["severity"] if f["certain"] else "uncertain", TextBlock(f["code"], tone), f["title"], f["id"])
        for f in findings
    ]
    return _brief_and_whole(title, ("Severity", "Code", "Finding", "Id"), rows, "finding")


def _witness_sections(title: str, witnesses: Sequence[Mapping[str, Any]]) -> list[Section]:
    rows = [
        (
            w["task"],
            one_line(w["completion"] or w["message"] or "", 50),
            number(w["details"].get("old_score")),
            number(w["score"]) if w["outcome"] == "scored" else w["outcome"],
        )
        for w in witnesses
    ]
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
