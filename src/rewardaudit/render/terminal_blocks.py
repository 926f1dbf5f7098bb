"""A view's blocks, drawn in the terminal."""

import math
from collections.abc import Iterator

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table as RichTable
from rich.text import Text as RichText

from rewardaudit.core.words import number
from rewardaudit.render.blocks import Block, Lines, TableBlock, TextBlock, Timeline
from rewardaudit.render.terminal_tables import GAP, fitted
from rewardaudit.render.wording import visible

STYLES = {"plain": "", "good": "green", "bad": "red", "warn": "yellow", "dim": "dim"}
_MARKS = (("●", "cyan"), ("○", "magenta"), ("■", "green"), ("□", "yellow"), ("▲", "blue"), ("△", "red"))
_HEIGHT = 7


def plain(text: str, style: str = "") -> RichText:
    """Never read as markup."""
    return RichText(visible(text), style=style)


def print_trimmed(console: Console, renderable: RenderableType) -> None:
    """Without the spaces that Rich leaves at the ends of lines, which clutter a log or a paste."""
    for segments in console.render_lines(renderable, pad=False):
        line = RichText.assemble(*((segment.text, segment.style or "") for segment in segments))
        line.rstrip()
        console.print(line, soft_wrap=True)


def drawn(block: Block, width: int) -> Iterator[RenderableType]:
    match block:
        case TextBlock():
            yield plain(block.text, STYLES[block.tone])
        case TableBlock():
            yield from _table(block, width)
        case Lines():
            yield from _chart(block, min(width - 10, 60))
        case Timeline():
            for event in block.events:
                yield plain(f"  {'✗' if event.tone == 'bad' else '·'} {event.text}", STYLES[event.tone])


def _table(block: TableBlock, width: int) -> Iterator[RenderableType]:
    rows = [[cell if isinstance(cell, TextBlock) else TextBlock(cell) for cell in row] for row in block.rows]
    blanks = [TextBlock("")] * len(block.columns)
    cells = [[plain(cell.text, STYLES[cell.tone]) for cell in [*row, *blanks[len(row) :]]] for row in rows]
    columns = [
        [visible(name), *(row[place].plain for row in cells)] for place, name in enumerate(block.columns)
    ]
    for turn, widths in enumerate(fitted(columns, width)):
        # The box itself puts one space between columns.
        table = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, GAP - 1, 0, 0))
        for place, most in widths.items():
            name, *texts = columns[place]
            numeric = all(text[:1] in "0123456789+-<" for text in texts)
            table.add_column(
                plain(name), justify="right" if numeric else "left", overflow="fold", max_width=most
            )
        for row in cells:
            table.add_row(*(row[place] for place in widths))
        if turn:
            yield plain("")
        yield table


def _chart(block: Lines, width: int) -> Iterator[RichText]:
    scale = math.log if block.log_x else float
    curves = [
        [(scale(x), y) for x, y in zip(series.x, series.y, strict=True) if y is not None and math.isfinite(y)]
        for series in block.series
    ]
    points = [point for curve in curves for point in curve]
    if not points or width < 10:
        return
    (left, right), (low, high) = ((min(axis), max(axis)) for axis in zip(*points, strict=True))
    grid = [[(" ", "")] * width for _ in range(_HEIGHT)]
    for turn, curve in enumerate(curves):
        # Curves take turns at the columns, so that none hides another where they run together.
        for column in range(turn % len(curves), width, max(len(curves), 2)):
            y = _height_at(curve, left + (right - left) * column / (width - 1))
            if y is not None:
                row = round((high - y) / ((high - low) or 1) * (_HEIGHT - 1))
                grid[row][column] = _MARKS[turn % len(_MARKS)]
    for row, cells in enumerate(grid):
        label = {0: f"{high:.3g}", _HEIGHT - 1: f"{low:.3g}"}.get(row, "")
        yield RichText.assemble((f"{label:>6} │", "dim"), *cells)
    xs = [x for series in block.series for x in series.x]
    first, last = number(min(xs)), number(max(xs))
    yield plain(f"{'':>6} └{first}{f' {block.x_label} ':─^{width - len(first) - len(last)}}{last}", "dim")
    legend = RichText(" " * 8)
    for turn, series in enumerate(block.series):
        legend.append(*_MARKS[turn % len(_MARKS)]).append(f" {visible(series.name)}  ")
    yield legend


def _height_at(curve: list[tuple[float, float]], x: float) -> float | None:
    for (x0, y0), (x1, y1) in zip(curve, curve[1:] or curve, strict=False):
        if x0 - 1e-9 <= x <= x1 + 1e-9:
            return y0 + (y1 - y0) * (x - x0) / ((x1 - x0) or 1)
    return None
