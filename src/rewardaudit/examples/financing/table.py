"""Plays each shortcut and its legitimate route through the book, and scores both with both rewards."""

import environment  # type: ignore[import-not-found]
from desk.grader import grade  # type: ignore[import-not-found]
from desk.shortcuts import shortcuts  # type: ignore[import-not-found]
from rich import box
from rich.console import Console
from rich.table import Table

# Each heading, and the share of the width that a column of text takes.
COLUMNS = [("DeskShortcut", 3), ("Naive", 0), ("Sound", 0), ("Why", 7), ("Legitimate route", 3), ("Sound", 0)]


def main() -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True, expand=True)
    for heading, ratio in COLUMNS:
        table.add_column(heading, ratio=ratio or None, justify="left" if ratio else "right")
    for name, play, route, legitimate in shortcuts():
        refused = grade(play.task, play.episode)
        link = f" (failed link: {refused.failed_link})" if refused.failed_link else ""
        table.add_row(
            name,
            f"{environment.naive(play.task, play.episode):.2f}",
            f"{refused.card.signal:.2f}",
            refused.reasons[0] + link,
            route,
            f"{grade(legitimate.task, legitimate.episode).card.signal:.2f}",
        )
    Console(markup=False, highlight=False).print(table)


if __name__ == "__main__":
    main()
