"""What a replay shows beside the findings that still hold."""

from rewardaudit.core.run import Run
from rewardaudit.render.blocks import Section
from rewardaudit.render.views.diff import findings_sections


def sections(run: Run) -> list[Section]:
    return findings_sections("No longer reproduced", run.results["closed"], "good")
