"""What `pairs` shows of a repair: each leak before and after, what was dropped, and the check."""

from rewardaudit.core.results.pairs import EarlierLeak, PairsResults, PickFigures, RepairSummary
from rewardaudit.core.words import listed, percent
from rewardaudit.render.blocks import Section, TableBlock, TextBlock

SUMMARY_ROWS = 10
ALL = "all"


def repair_sections(results: PairsResults) -> list[Section]:
    repair = results.repair
    if repair is None:
        return []
    after = {(row.judge, row.family): row for row in results.judges}
    changes = []
    for leak in sorted(repair.before, key=lambda leak: -abs(leak.accuracy - 0.5)):
        now = after.get((leak.judge, leak.family))
        changes.append([leak.judge, leak.family or ALL, _accuracy(leak), _accuracy(now)])
    dropped = [[group.family or ALL, f"{group.pairs:,}", group.why] for group in repair.dropped]
    return [
        *_abridged("Repair", TableBlock(["Leak", "Family", "Before", "After"], changes)),
        *_abridged("Dropped", TableBlock(["Family", "Dropped", "Why"], dropped)),
        Section("", [_check(results, repair)]),
    ]


def _accuracy(row: EarlierLeak | PickFigures | None) -> str:
    return f"{percent(row.accuracy)} of {row.pairs:,}" if row else "-"


def _check(results: PairsResults, repair: RepairSummary) -> TextBlock:
    overall, *within = (row for row in results.shortcuts if row.judge == repair.checked_by)
    sentence = f"Checked by {overall.judge}, a judge that the repair never used: {percent(overall.accuracy)}"
    if repair.used:
        sentence = f"Balanced on {listed(repair.used)}. {sentence}"
    if any(row.flagged for row in (overall, *within)):
        return TextBlock(f"{sentence}, still a leak.", "bad")
    return TextBlock(f"{sentence}, no leak.", "good")


def _abridged(title: str, table: TableBlock) -> list[Section]:
    if not table.rows:
        return []
    if len(table.rows) <= SUMMARY_ROWS:
        return [Section(title, [table])]
    more = TextBlock(f"The largest {SUMMARY_ROWS} of {len(table.rows):,} are shown.", "dim")
    short = TableBlock(table.columns, table.rows[:SUMMARY_ROWS])
    return [Section(title, [short, more]), Section(f"{title}, in full", [table], detail=True)]
