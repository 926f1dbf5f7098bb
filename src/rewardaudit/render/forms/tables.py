"""Tables as reports draw them, and charts as tables for the forms that have no pictures."""

import re
from typing import NamedTuple

from rewardaudit.core.words import counted, number, percent
from rewardaudit.render.blocks import Intervals, Lines, Series, TableBlock, TextBlock
from rewardaudit.render.forms.differences import clipped

MOST_ROWS = 200


class ReportTable(NamedTuple):
    columns: list[str]
    rows: list[list[TextBlock]]
    numeric: list[bool]
    # Says what was left out, if anything was.
    rest: str


def grid_of(block: TableBlock | Lines | Intervals) -> ReportTable:
    table = (
        block
        if isinstance(block, TableBlock)
        else _lines(block)
        if isinstance(block, Lines)
        else _points(block)
    )
    cells = [
        [c if isinstance(c, TextBlock) else TextBlock(str(c)) for c in row] for row in table.rows[:MOST_ROWS]
    ]
    rows = [[TextBlock(clipped(cell.text, 300), cell.tone) for cell in row] for row in cells]
    numeric = [
        all(re.match(r"[-+−]?\d|[-+−]?$", row[at].text) for row in rows if at < len(row))
        for at in range(len(table.columns))
    ]
    more = len(table.rows) - len(rows)
    rest = f"{counted(more, 'more row')} in the run's JSON." if more else ""
    return ReportTable(list(table.columns), rows, numeric, rest)


def _lines(chart: Lines) -> TableBlock:
    columns = [{x: _value(series, at) for at, x in enumerate(series.x)} for series in chart.series]
    marks = {x: f" ({name})" for name, x in chart.marks}
    rows = [
        [number(x) + marks.get(x, ""), *(column.get(x, "-") for column in columns)]
        for x in sorted({x for column in columns for x in column})
    ]
    return TableBlock([chart.x_label, *(series.name for series in chart.series)], rows)


def _value(series: Series, at: int) -> str:
    if series.low is None or series.high is None or series.low[at] is None:
        return number(series.y[at])
    return f"{number(series.y[at])} [{number(series.low[at])}, {number(series.high[at])}]"


def _points(chart: Intervals) -> TableBlock:
    chance = "" if chart.chance is None else f" (chance: {percent(chart.chance)})"
    columns = {
        "": [point.label for point in chart.points],
        chart.x_label + chance or "Share": [percent(point.value) for point in chart.points],
    }
    if any(point.low is not None for point in chart.points):
        columns["Interval"] = [
            "-" if point.low is None else f"{percent(point.low)} to {percent(point.high)}"
            for point in chart.points
        ]
    if any(point.threshold is not None for point in chart.points):
        columns["Threshold"] = [percent(point.threshold) for point in chart.points]
    return TableBlock(list(columns), list(zip(*columns.values(), strict=True)))
