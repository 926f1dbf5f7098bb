"""Fitting a table to the terminal's width without breaking a word or a number."""

from collections.abc import Sequence

from rich.cells import cell_len

GAP = 2
# Prose is not wrapped narrower than the first, and a word longer than the second may be broken.
_NARROWEST_PROSE = 12
_LONGEST_WORD = 24


def fitted(columns: Sequence[Sequence[str]], width: int) -> list[dict[int, int]]:
    """The widths of `columns` (each a heading and its cells) by place, for each part of the table.

    Columns that cannot fit side by side go to a further part, which repeats the first column.
    """
    full = [max(cell_len(line) for cell in column for line in cell.split("\n")) for column in columns]
    least = list(map(_least_width, columns))
    parts = [[0]]
    for place in range(1, len(columns)):
        needed = sum(least[taken] + GAP for taken in parts[-1]) + least[place]
        if needed > width and len(parts[-1]) > 1:
            parts.append([0])
        parts[-1].append(place)
    return [_narrowed({place: full[place] for place in part}, least, width) for part in parts]


def _least_width(column: Sequence[str]) -> int:
    word = max((cell_len(word) for cell in column for word in cell.split()), default=0)
    prose = max(map(cell_len, column[1:]), default=0)
    return max(min(word, _LONGEST_WORD), min(prose, _NARROWEST_PROSE), 1)


def _narrowed(widths: dict[int, int], least: Sequence[int], width: int) -> dict[int, int]:
    widths = {place: max(min(wide, width), 1) for place, wide in widths.items()}
    for _ in range(sum(widths.values()) + GAP * (len(widths) - 1) - width):
        loose = [place for place in widths if widths[place] > least[place]]
        if not loose:
            break
        widths[max(loose, key=widths.__getitem__)] -= 1
    return widths
