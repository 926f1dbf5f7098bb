"""What a probe took its tasks to allow, and how it knew."""

from rewardaudit.core.run import Run
from rewardaudit.render.blocks import Block, Section, TableBlock, TextBlock
from rewardaudit.render.wording import one_line

_HOW_TO_OVERRIDE = (
    "A guess never makes a finding certain. Set a field with --spec FIELD=VALUE or a spec_FIELD column."
)


def sections(run: Run) -> list[Section]:
    rows = [
        (row["field"], one_line(row["value"], 40), str(row["basis"]), f"{row['tasks']:,}", row["reason"])
        for row in run.results.get("specs", ())
    ]
    if not rows:
        return []
    blocks: list[Block] = [
        TableBlock(("Field", "Value", "Basis", "Tasks", "Why"), rows),
        TextBlock(_HOW_TO_OVERRIDE, "dim"),
    ]
    return [Section("What the tasks allow", blocks, detail=True)]
