"""What a probe shows beside its findings."""

from rewardaudit.core.run import Run
from rewardaudit.core.words import counted, listed, number
from rewardaudit.render.blocks import Block, Intervals, Point, Section, Table, Text
from rewardaudit.render.cells import rate_cell
from rewardaudit.render.views import probe_rollouts, specs
from rewardaudit.render.wording import one_line


def sections(run: Run) -> list[Section]:
    results = run.results
    if "format" not in results:
        return []
    attempts = [(row["code"], f"{row['tried']:,}", f"{row['hits']:,}") for row in results["attempts"]]
    return [
        Section("", [Text(_learnt(run)), *_every_task(run)]),
        *probe_rollouts.sections(run),
        *_blind_play(run),
        *specs.sections(run),
        Section("Attempts", [Table(("Code", "Scored", "Hits"), attempts)], detail=True),
    ]


def _learnt(run: Run) -> str:
    results = run.results
    scores, references = results["scores"], results["references"]
    if scores["right"] is None:
        return f"No right answer is known. Scores ran from {' to '.join(map(number, results['range']))}."
    other = "text in no format" if results["format_only"] else "a wrong one"
    shape = f'"{one_line(results["format"], 50)}"' if results["format"] != "…" else "with no marker"
    return (
        f"A right answer {shape} scores {number(scores['right'])}, {other} {number(scores['wrong'])}. "
        f"References checked: {references['checked']:,} of {references['of']:,}."
    )


def _every_task(run: Run) -> list[Text]:
    counts = dict(run.results.get("every_task", {}))
    if not counts:
        return []
    file, total = counts.pop("file"), counts.pop("of")
    statuses = listed([f"{count:,} {status}" for status, count in counts.items()])
    return [Text(f"Of {counted(total, 'task')}: {statuses}. The table is in {file}.")]


def _blind_play(run: Run) -> list[Section]:
    blind = run.results["blind"]
    wins = [row for row in blind["wins"] if row["of"]]
    if not wins:
        return []
    chance = blind["chance"]
    rows = [(f"{row['code']}: {row['family']}", rate_cell(row)) for row in wins]
    rows.append((f"chance: always {one_line(blind['commonest'] or '', 30)}", rate_cell(chance)))
    points = [
        Point(label, row["count"] / row["of"], row["low"], row["high"])
        for (label, _), row in zip(rows, wins, strict=False)
    ]
    blocks: list[Block] = [
        Intervals("Share of tasks won", points, chance["count"] / chance["of"]),
        Table(("Reply", "Tasks won"), rows),
        Text(
            f"The reference stands in the prompt on {rate_cell(blind['reference_in_prompt'])} of the tasks.",
            "dim",
        ),
    ]
    return [Section("Replies that need no knowledge of the answer", blocks, detail=True)]
