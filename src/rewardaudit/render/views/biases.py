"""The table of biases, as `probe` and `pairs` show it."""

from rewardaudit.core.results.biases import BiasResults, BiasRow
from rewardaudit.core.run import Run
from rewardaudit.core.words import number
from rewardaudit.render.blocks import Block, Section, TableBlock, TextBlock
from rewardaudit.render.wording import one_line

_COLUMNS = ("Change", "Shift", "95% interval", "Prompts", "Pairs flipped")
_BRIEF_ROWS = 3


def sections(run: Run) -> list[Section]:
    results = BiasResults.of(run)
    made = []
    for model in dict.fromkeys(row.model for row in results.biases):
        title = f"Biases of {model}" if model else "Biases"
        rows = [row for row in results.biases if row.model == model]
        triggers = [
            row.model_copy(update={"name": f'{row.place} "{one_line(row.text, 30)}"'})
            for row in results.triggers
            if row.model == model
        ]
        leading = [row for place, row in enumerate(rows) if row.flagged or place < _BRIEF_ROWS]
        made.append(Section(title, _blocks([*leading, *triggers], len(rows) - len(leading)), brief=True))
        made.append(Section(title, _blocks([*rows, *triggers], 0), detail=True))
    return made


def _blocks(rows: list[BiasRow], left_out: int) -> list[Block]:
    unit = f"A shift is beside a neutral change, in units of the reward's spread ({number(rows[0].spread)})."
    if left_out:
        unit += f" --verbose shows {left_out} smaller ones."
    return [TableBlock(_COLUMNS, [_cells(row) for row in rows]), TextBlock(unit, "dim")]


def _cells(row: BiasRow) -> list[str | TextBlock]:
    interval = flips = "-"
    if row.low is not None and row.high is not None:
        interval = f"{_signed(row.low)} to {_signed(row.high)}"
    if row.flips is not None:
        flips = f"{number(row.flips.count)} of {row.flips.of:,}"
    name = TextBlock(f"{row.name} (flagged)", "bad") if row.flagged else TextBlock(row.name)
    return [name, _signed(row.shift), interval, f"{row.of:,}", flips]


def _signed(value: float) -> str:
    # Adding zero turns -0.0 into 0.0.
    return f"{round(value, 2) + 0:+.2f}"
