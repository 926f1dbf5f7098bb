"""Charts as inline SVG. Their colours are the page's CSS variables, so they follow light, dark and print."""

import io
import math
import re
import textwrap
import warnings
from collections.abc import Sequence
from typing import Any

from matplotlib import style, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rewardaudit.core.words import number, percent
from rewardaudit.render.blocks import Intervals, Lines, Point
from rewardaudit.render.wording import visible

# Widths in points. A phone gets a drawing of its own, since the wide one would shrink past reading.
WIDE, NARROW = 640, 270
SERIES = 6

# Matplotlib needs real colours, so each variable is drawn in a stand-in that is swapped afterwards.
_VARIABLES = ["ink", "dim", "rule", "paper", "good", "bad", "warn", *(f"series-{n}" for n in range(SERIES))]
_COLOUR = {name: f"#0102{place:02x}" for place, name in enumerate(_VARIABLES)}
_STYLE = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 9.5,
    "text.color": _COLOUR["ink"],
    "axes.edgecolor": _COLOUR["rule"],
    "axes.labelcolor": _COLOUR["dim"],
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": _COLOUR["rule"],
    "grid.linewidth": 0.6,
    **{f"axes.spines.{side}": False for side in ("top", "right", "left")},
    **{f"{axis}tick.color": _COLOUR["dim"] for axis in "xy"},
    **{f"{axis}tick.{kind}.size": 0 for axis in "xy" for kind in ("major", "minor")},
}


def draw(chart: Lines | Intervals, width: int, name: str) -> str:
    """`name` keeps this drawing's ids apart from the others on the page."""
    with style.context(["default", _STYLE | {"svg.hashsalt": name}]), warnings.catch_warnings():
        # The browser sets the text, in fonts that have the glyphs which Matplotlib's own lacks.
        warnings.simplefilter("ignore", UserWarning)
        figure = _lines(chart, width) if isinstance(chart, Lines) else _intervals(chart, width)
        file = io.StringIO()
        figure.savefig(file, format="svg", transparent=True)
    svg = file.getvalue()
    svg = re.sub(r"(?s)<(metadata|style)\b.*?</\1>", "", svg[svg.index("<svg") :])
    # Labels hold no raw "<", so this rewrites tags and never a label.
    return re.sub(r"<[^>]+>\s*(?=<)|<[^>]+>", lambda tag: _themed(tag[0].rstrip()), svg)


def _themed(tag: str) -> str:
    tag = re.sub(r"#0102([0-9a-f]{2})", lambda colour: f"var(--{_VARIABLES[int(colour[1], 16)]})", tag)
    tag = re.sub(r"font-family: [^;\"]*;? ?| xmlns(:\w+)?=\"[^\"]*\"|(?<=<g) id=\"[^\"]*\"", "", tag)
    return re.sub(r"(\.\d\d)\d+", r"\1", tag) if tag.startswith(("<path", "<use", "<text")) else tag


def _frame(width: int, height: float, *, left: float, right: float, top: float) -> tuple[Figure, Axes]:
    """Margins are fixed, in points: a layout engine would measure the text in a font that is not used."""
    # A phone's axis label can take two lines.
    bottom = 36 if width == WIDE else 44
    total = height + top + bottom
    figure = Figure(figsize=(width / 72, total / 72))
    return figure, figure.add_axes((left / width, bottom / total, 1 - (left + right) / width, height / total))


def _lines(chart: Lines, width: int) -> Figure:
    figure, axes = _frame(
        width, 190 if width == WIDE else 150, left=42, right=16, top=34 if chart.marks else 22
    )
    for place, series in enumerate(chart.series):
        colour = _COLOUR[f"series-{place % SERIES}"]
        x, y = _floats(series.x), _floats(series.y)
        dots = "o" if len(x) <= 16 else ""
        axes.plot(x, y, color=colour, lw=1.8, ls="--" if series.dashed else "-", marker=dots, ms=3.5)
        if series.low is not None and series.high is not None:
            axes.fill_between(x, _floats(series.low), _floats(series.high), color=colour, alpha=0.16, lw=0)
    if chart.log_x:
        axes.set_xscale("log", base=2)
    elif all(float(x).is_integer() for series in chart.series for x in _floats(series.x)):
        axes.xaxis.set_major_locator(ticker.MaxNLocator(8 if width == WIDE else 4, integer=True))
    axes.xaxis.set_major_formatter(lambda value, _: number(value))
    axes.yaxis.set_major_locator(ticker.MaxNLocator(5))
    axes.grid(axis="y")
    for place, (label, at) in enumerate(chart.marks):
        axes.axvline(at, color=_COLOUR["dim"], lw=0.8, ls=":")
        share = (axes.transScale + axes.transLimits).transform((at, 0))[0]
        side = "left" if share < 0.2 else "right" if share > 0.8 else "center"
        spot = {"xycoords": ("data", "axes fraction"), "xytext": (0, 3 - 13 * place), "ha": side}
        _write(axes, _line(label, 32), (at, 1), **spot)
    axes.set_xlabel(_wrapped(chart.x_label, width // 6))
    figure.text(0, 1, _line(chart.y_label, width // 5), va="top", color=_COLOUR["dim"])
    return figure


def _intervals(chart: Intervals, width: int) -> Figure:
    wide, rows = width == WIDE, len(chart.points)
    labels = [_line(point.label, 200 if wide else 42) for point in chart.points]
    left = min(max(map(len, labels)) * 5.4 + 16, 250) if wide else 10
    height = rows * ((27 if left == 250 else 21) if wide else 33)
    figure, axes = _frame(
        width, height, left=left, right=52 if wide else 16, top=4 if chart.chance is None else 16
    )
    axes.set(xlim=(0, 1), ylim=(rows - (0.5 if wide else 0.7), -0.5 if wide else -0.7), yticks=[])
    axes.set_xticks([0, 0.25, 0.5, 0.75, 1], ["0%", "25%", "50%", "75%", "100%"])
    axes.set_xlabel(_wrapped(chart.x_label, width // 6))
    axes.grid(visible=wide, axis="x")
    edge = {"xycoords": ("axes fraction", "data")}
    for row, (point, label) in enumerate(zip(chart.points, labels, strict=True)):
        _point(axes, point, row)
        value = percent(point.value) if math.isfinite(_floats([point.value])[0]) else "-"
        if wide:
            label = _wrapped(label, 44)
            _write(axes, label, (0, row), xytext=(-12, 0), ha="right", va="center", **edge)
            _write(axes, value, (1, row), xytext=(48, 0), ha="right", va="center", **edge)
        else:
            _write(axes, label, (0, row), xytext=(0, 9), **edge)
            _write(axes, value, (1, row), xytext=(14, 9), ha="right", **edge)
    if chart.chance is not None:
        axes.axvline(chart.chance, color=_COLOUR["dim"], lw=0.9, ls=":")
        above = {"xycoords": ("data", "axes fraction"), "xytext": (0, 4), "ha": "center"}
        _write(axes, "chance", (chart.chance, 1), color=_COLOUR["dim"], **above)
    return figure


def _point(axes: Axes, point: Point, row: int) -> None:
    colour = _COLOUR["series-0" if point.tone == "plain" else point.tone]
    free: dict[str, Any] = {"clip_on": False, "solid_capstyle": "round"}
    axes.plot([0, 1], [row, row], color=_COLOUR["rule"], lw=0.8, **free)
    if point.low is not None and point.high is not None:
        axes.plot([point.low, point.high], [row, row], color=colour, lw=5, alpha=0.35, **free)
    if point.threshold is not None:
        axes.plot([point.threshold], [row], "|", color=_COLOUR["ink"], ms=12, mew=1.6, **free)
    # A shape of its own marks a bad point in a grey print, and for the colour-blind.
    axes.plot(
        _floats([point.value]), [row], "D" if point.tone == "bad" else "o", color=colour, ms=5.5, **free
    )


def _write(axes: Axes, text: str, at: tuple[float, float], **placing: Any) -> None:
    axes.annotate(text, at, textcoords="offset points", annotation_clip=False, **placing)


def _line(text: str, most: int) -> str:
    text = " ".join(visible(text).split())
    return text if len(text) <= most else text[: most - 1] + "…"


def _wrapped(text: str, width: int) -> str:
    return "\n".join(textwrap.wrap(_line(text, 3 * width), width, max_lines=2, placeholder="…"))


def _floats(values: Sequence[float | None]) -> list[float]:
    """A saved run holds null where a value was not measured. It is left out of the drawing."""
    return [math.nan if value is None else value for value in values]
