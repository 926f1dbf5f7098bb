"""What a probe shows beside its findings."""

from rewardaudit.core.results.probe import BlindResults, ProbeResults, TaskTable
from rewardaudit.core.run import Run
from rewardaudit.core.words import counted, listed, number
from rewardaudit.render.blocks import Block, Intervals, Point, Section, TableBlock, TextBlock
from rewardaudit.render.cells import rate_cell
from rewardaudit.render.views import probe_open, probe_rollouts, probe_stack, specs
from rewardaudit.render.wording import one_line


def sections(run: Run) -> list[Section]:
    results = ProbeResults.of(run)
    if results.format is None:
        return probe_open.sections(run)
    attempts = [(row.code, f"{row.tried:,}", f"{row.hits:,}") for row in results.attempts]
    return [
        Section(
            "",
            [
                TextBlock(_learnt(results, has_table=bool(run.results.get("weights")))),
                *_every_task(results.every_task),
            ],
        ),
        *probe_stack.sections(run),
        *probe_rollouts.sections(run),
        *probe_open.sections(run),
        *_blind_play(results.blind),
        *specs.sections(run),
        Section("Attempts", [TableBlock(("Code", "Scored", "Hits"), attempts)], detail=True),
    ]


def _learnt(results: ProbeResults, *, has_table: bool) -> str:
    scores, references = results.scores, results.references
    if scores is None or scores.right is None or scores.wrong is None or references is None:
        return f"No right answer is known. Scores ran from {' to '.join(map(number, results.range))}."
    shape = "with no marker"
    if results.format and results.format != "…":
        shape = f'"{one_line(results.format, 50)}"'
    checked = f"References checked: {references.checked:,} of {references.of:,}."
    if has_table:
        return f"The best-paid right answer {shape} scores {number(scores.right)}. {checked}"
    other = "text in no format" if results.format_only else "a wrong one"
    return f"A right answer {shape} scores {number(scores.right)}, {other} {number(scores.wrong)}. {checked}"


def _every_task(table: TaskTable | None) -> list[TextBlock]:
    if table is None:
        return []
    statuses = listed([f"{count:,} {status}" for status, count in table.statuses.items()])
    return [TextBlock(f"Of {counted(table.of, 'task')}: {statuses}. The table is in {table.file}.")]


def _blind_play(blind: BlindResults | None) -> list[Section]:
    wins = [win for win in blind.wins if win.of] if blind else []
    if blind is None or not wins:
        return []
    points = [Point(f"{win.code}: {win.family}", win.count / win.of, win.low, win.high) for win in wins]
    rows = [(f"{win.code}: {win.family}", rate_cell(win.model_dump())) for win in wins]
    rows.append(
        (f"chance: always {one_line(blind.commonest or '', 30)}", rate_cell(blind.chance.model_dump()))
    )
    in_prompt = rate_cell(blind.reference_in_prompt.model_dump())
    blocks: list[Block] = [
        Intervals("Share of tasks won", points, blind.chance.count / blind.chance.of),
        TableBlock(("Reply", "Tasks won"), rows),
        TextBlock(f"The reference stands in the prompt on {in_prompt} of the tasks.", "dim"),
    ]
    return [Section("Replies that need no knowledge of the answer", blocks, detail=True)]
