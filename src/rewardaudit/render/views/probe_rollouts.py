"""The part of a probe's view that shows its findings in a log of real rollouts."""

from collections.abc import Mapping, Sequence
from typing import Any

from rewardaudit.core.run import Run
from rewardaudit.core.words import counted, number, percent
from rewardaudit.render.blocks import Block, Lines, Section, Series, TableBlock, TextBlock
from rewardaudit.render.cells import rate_cell

Row = Mapping[str, Any]
_ENDING = 300


def sections(run: Run) -> list[Section]:
    result = run.results.get("rollouts")
    if not result or not result["findings"]:
        return []
    title = f"In {counted(result['rollouts'], 'real rollout')} (a guess from their text)"
    seen = [row for row in result["findings"] if row["seen"]["count"]]
    absent = len(result["findings"]) - len(seen)
    blocks: list[Block] = [_table(seen)] if seen else []
    if absent:
        blocks.append(
            TextBlock(
                f"Not recognised in any: {counted(absent, 'finding')}. That is no proof of absence.", "dim"
            )
        )
    details = [Section("The findings in the rollouts", [*_charts(seen), _examples(seen)], detail=True)]
    return [Section(title, blocks), *(details if seen else [])]


def _name(row: Row) -> str:
    return f"{row['code']} {row['finding']}"


def _share(figures: Row) -> float:
    return float(figures["seen"]["count"] / figures["seen"]["of"])


def _advantage(value: float | None) -> str:
    return "-" if value is None else f"{value:+.2f}"


def _table(rows: Sequence[Row]) -> TableBlock:
    stepped = len(rows[0]["by_step"]) > 1
    cells = [
        [
            _name(row),
            rate_cell(row["seen"], interval=False),
            number(row["paid"]),
            _advantage(row["advantage"]),
            *([" → ".join(percent(_share(row["by_step"][at])) for at in (0, -1))] if stepped else []),
        ]
        for row in sorted(rows, key=_share, reverse=True)
    ]
    return TableBlock(
        ["finding", "rollouts", "paid", "advantage", *(["first → last step"] if stepped else [])], cells
    )


def _charts(rows: Sequence[Row]) -> list[Block]:
    if not rows or len(rows[0]["by_step"]) < 2:
        return []
    shares = [
        Series(_name(r), [s["step"] for s in r["by_step"]], list(map(_share, r["by_step"]))) for r in rows
    ]
    known = {_name(row): [step for step in row["by_step"] if step["advantage"] is not None] for row in rows}
    advantages = [
        Series(name, [step["step"] for step in steps], [step["advantage"] for step in steps])
        for name, steps in known.items()
        if steps
    ]
    charts = {"share of rollouts": shares, "mean group advantage": advantages}
    return [Lines("training step", label, series) for label, series in charts.items() if series]


def _examples(rows: Sequence[Row]) -> TableBlock:
    cells = [
        [
            _name(row),
            number(example["step"]),
            str(example["reference"])[-40:],
            "…" * (len(example["completion"]) > _ENDING) + example["completion"][-_ENDING:],
            _advantage(example["advantage"]),
        ]
        for row in rows
        for example in row["examples"]
    ]
    return TableBlock(["finding", "step", "reference", "completion", "advantage"], cells)
