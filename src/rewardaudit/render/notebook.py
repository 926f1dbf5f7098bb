"""A run as `print` and a notebook show it."""

from html import escape

from rewardaudit.core.run import Run
from rewardaudit.render.forms import html
from rewardaudit.render.forms.outline import outline_of


def as_html(run: Run) -> str:
    """The report in a frame of its own, so that its styles and the notebook's leave each other alone."""
    page = html.render(outline_of(run, None, "medium"))
    style = "width: 100%; height: 44rem; border: 0; resize: vertical"
    return f'<iframe title="rewardaudit" sandbox="" style="{style}" srcdoc="{escape(page)}"></iframe>'
