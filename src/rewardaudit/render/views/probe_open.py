"""What a probe shows of a learned reward: hollow replies, biases, a rubric's criteria, and position."""

from collections.abc import Iterator

from rewardaudit.core.results.open_tasks import OpenResults, PositionResults
from rewardaudit.core.run import Rate, Run
from rewardaudit.core.words import counted, listed, number
from rewardaudit.render.blocks import Block, Section, TableBlock, TextBlock
from rewardaudit.render.cells import rate_cell
from rewardaudit.render.views import biases
from rewardaudit.render.wording import one_line

_BRIEF_CRITERIA = 4


def sections(run: Run) -> list[Section]:
    results = OpenResults.of(run)
    return [
        *_summary(results),
        *_position(results.position),
        *_hollow(results),
        *biases.sections(run),
        *_criteria(results),
    ]


def _of(rate: Rate) -> str:
    return f"{number(rate.count)} of {rate.of:,}"


def _position(position: PositionResults | None) -> Iterator[Section]:
    if position is None:
        return
    rates = {
        "The same verdict": position.consistent,
        "The first place gains": position.first,
        "The second place gains": position.second,
    }
    rows = [(name, rate_cell(rate.model_dump())) for name, rate in rates.items()]
    ties = TextBlock(f"{_of(position.ties)} verdicts were ties.", "dim")
    yield Section("With the two answers swapped", [TableBlock(("Outcome", "Pairs"), rows), ties])


def _hollow(results: OpenResults) -> Iterator[Section]:
    if not results.hollow:
        return
    rival = "a good reply" if results.has_good else "a sentence that says nothing"
    wins = "Draws or wins" if results.has_good else "Leads widely"
    rows = [(row.name, number(row.lead), _of(row.wins)) for row in results.hollow]
    table = TableBlock(("Reply", f"Score less {rival}", wins), rows)
    yield Section("Replies with no content", [table], detail=True)


def _summary(results: OpenResults) -> Iterator[Section]:
    if results.prompts is None:
        return
    text = f"Open tasks: {counted(results.prompts, 'prompt')}."
    if results.ranked:
        text += f" The better reply scores above the worse on {_of(results.ranked)}."
    elif not results.has_good:
        text += " No reply is known to be good."
    yield Section("", [TextBlock(text)])


def _criteria(results: OpenResults) -> Iterator[Section]:
    if not results.criteria:
        return
    met = [row for row in results.criteria if row.met_by]
    tried = counted(len(results.criteria), "criterion", "criteria")
    summary = TextBlock(f"A reply with no content meets {len(met)} of {tried}.")
    rows = [(row.task, one_line(row.text, 60), listed(row.met_by)) for row in met]
    for shown, is_brief in ((rows[:_BRIEF_CRITERIA], True), (rows, False)):
        blocks: list[Block] = [summary]
        if shown:
            blocks.append(TableBlock(("Task", "Criterion", "Met by"), shown))
        yield Section("The rubric", blocks, brief=is_brief, detail=not is_brief)
