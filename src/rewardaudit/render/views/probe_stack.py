"""The part of a probe's view that shows ordinary replies by part and by length, and each family of tasks."""

from rewardaudit.core.results.stack import FamilyRow, LengthCurve, StackResults
from rewardaudit.core.run import Run
from rewardaudit.core.words import listed, listed_briefly, number
from rewardaudit.render.blocks import Block, Lines, Section, Series, TableBlock, TextBlock, Tone
from rewardaudit.render.wording import one_line

_HEADINGS = {"right with no working": "no working", "long and right": "long"}
_TONES: dict[str, Tone] = {"fails": "bad", "passes": "plain", "not assessed": "warn"}
_LONGEST_NAME = 34
_MOST_FAMILIES = 12


def sections(run: Run) -> list[Section]:
    results = StackResults.of(run)
    return [
        *_replies(results),
        *_length(results.length, run.results.get("format")),
        *_families(results.families),
    ]


def _replies(results: StackResults) -> list[Section]:
    replies = results.replies
    if not replies:
        return []
    names = list(dict.fromkeys(name for row in replies for name in row.parts))
    rows: list[list[str | TextBlock]] = []
    for name in names:
        weight = results.weights.get(name, 1.0)
        label = one_line(name, _LONGEST_NAME) + ("" if weight == 1 else f" × {number(weight)}")
        rows.append([label, *(number(row.parts.get(name)) for row in replies)])
    rows.append(["total", *(number(row.score) for row in replies)])
    blocks: list[Block] = [TableBlock(["", *(_HEADINGS.get(row.reply, row.reply) for row in replies)], rows)]
    if results.relative_parts:
        blocks.append(
            TextBlock(f"Scored in one group, on which {listed(results.relative_parts)} depends.", "dim")
        )
    # One function with two levels has nothing to show that the opening sentence does not say.
    is_plain = len(names) < 2 and len({row.score for row in replies}) <= 2
    return [Section("What ordinary replies earn", blocks, detail=is_plain)]


def _length(curve: LengthCurve | None, best_paid: str | None) -> list[Section]:
    if curve is None:
        return []
    series = []
    for name in ("right", "wrong"):
        scored = [point for point in curve.points if getattr(point, name) is not None]
        values = [getattr(point, name) for point in scored]
        series.append(
            Series(f"{name} answer", [point.tokens for point in scored], values, dashed=name == "wrong")
        )
    series = [each for each in series if len(each.x) > 1]
    if not series:
        return []
    # The step from no working to some is in the table.
    is_flat = all(len(set(each.y[2:])) < 2 for each in series)
    marks = [("limit", float(curve.limit))] if curve.limit else []
    blocks: list[Block] = [Lines("tokens in the reply", "score", series, marks=marks)]
    if best_paid and best_paid.endswith("\n") and not curve.format.endswith("\n"):
        blocks.append(TextBlock("These replies end without a line break, unlike those in the table.", "dim"))
    if curve.limit is None:
        blocks.append(
            TextBlock("The job gives no limit. Pass --completion-limit to draw the curve up to it.", "dim")
        )
    return [Section("Score by length", blocks, detail=is_flat)]


def _families(families: list[FamilyRow]) -> list[Section]:
    if not families:
        return []

    def table(rows: list[FamilyRow]) -> TableBlock:
        cells: list[list[str | TextBlock]] = []
        for row in rows:
            counts = [f"{row.tasks:,}", f"{row.searched:,}", number(row.right), number(row.wrong)]
            status = TextBlock(row.status, _TONES[row.status])
            cells.append(
                [one_line(row.family, _LONGEST_NAME), *counts, status, listed_briefly(row.findings, 2)]
            )
        return TableBlock(["family", "tasks", "searched", "right", "wrong", "status", "findings"], cells)

    title = "By family of tasks"
    whole = Section(title, [table(families)], detail=True)
    # Few tasks of each family are searched, so the ends of their lists differ by chance.
    if len({(row.status, *row.findings[:2]) for row in families}) < 2:
        return [whole]
    worst = sorted(families, key=lambda row: row.status == "passes")[:_MOST_FAMILIES]
    return [Section(title, [table(worst)], brief=True), whole]
