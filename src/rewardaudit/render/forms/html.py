"""The report as one HTML file, which loads nothing and runs nothing."""

import dataclasses
import itertools
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from rewardaudit.render.blocks import Intervals, Lines
from rewardaudit.render.causes import codes_of
from rewardaudit.render.forms.outline import STANDINGS, ReportOutline
from rewardaudit.render.forms.tables import grid_of
from rewardaudit.render.wording import visible

# Past these a chart is no quicker to read than its table, and the file grows by 30 KB a chart.
_MOST_POINTS = 40
_MOST_CHARTS = 12


def render(outline: ReportOutline) -> str:
    charts = itertools.count()

    def drawings(chart: Lines | Intervals) -> list[Markup]:
        """The wide drawing and the narrow one, or none."""
        size = len(chart.series if isinstance(chart, Lines) else chart.points)
        if not 0 < size <= _MOST_POINTS or (place := next(charts)) >= _MOST_CHARTS:
            return []
        from rewardaudit.render.forms.charts import NARROW, WIDE, draw

        return [Markup(draw(chart, width, f"{place}-{width}")) for width in (WIDE, NARROW)]

    pages = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        finalize=_as_text,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.globals |= {"drawings": drawings, "grid_of": grid_of, "standings": STANDINGS, "codes_of": codes_of}
    pages.filters["kind"] = lambda block: type(block).__name__
    fields = {field.name: getattr(outline, field.name) for field in dataclasses.fields(outline)}
    return pages.get_template("page.html.j2").render(fields)


def _as_text(value: Any) -> Any:
    """Every value that the template writes passes here before it is escaped."""
    return visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value
