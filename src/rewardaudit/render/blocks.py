"""The pieces that a view is made of. Every string in them is plain text, never markup."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

Tone = Literal["plain", "good", "bad", "warn", "dim"]


@dataclass(frozen=True)
class TextBlock:
    text: str
    tone: Tone = "plain"


@dataclass(frozen=True)
class TableBlock:
    """Columns whose cells all start with a digit or a sign are aligned to the right."""

    columns: Sequence[str]
    rows: Sequence[Sequence[str | TextBlock]]


@dataclass(frozen=True)
class Series:
    name: str
    x: Sequence[float]
    y: Sequence[float]
    low: Sequence[float] | None = None
    high: Sequence[float] | None = None
    dashed: bool = False


@dataclass(frozen=True)
class Lines:
    """Curves over one x axis. `marks` are named places on that axis, such as the peak."""

    x_label: str
    y_label: str
    series: Sequence[Series]
    log_x: bool = False
    marks: Sequence[tuple[str, float]] = ()


@dataclass(frozen=True)
class Point:
    label: str
    value: float
    low: float | None = None
    high: float | None = None
    # A value that this point alone must reach, such as a gate's threshold.
    threshold: float | None = None
    tone: Tone = "plain"


@dataclass(frozen=True)
class Intervals:
    """Shares from 0 to 1, one a row, with `chance` as a line through them. Drawn in reports only."""

    x_label: str
    points: Sequence[Point]
    chance: float | None = None


@dataclass(frozen=True)
class Timeline:
    """Events in order. The tone "bad" marks the link that failed."""

    events: Sequence[TextBlock]


Block = TextBlock | TableBlock | Lines | Intervals | Timeline


@dataclass(frozen=True)
class Section:
    """`detail` keeps a section out of the terminal's summary; reports and `--verbose` show it."""

    title: str
    blocks: Sequence[Block] = field(default_factory=list)
    detail: bool = False
    # A short form of a `detail` section, for the terminal's summary alone.
    brief: bool = False
