"""What `probe` and `pairs` measured of a learned reward."""

from pydantic import Field

from rewardaudit.core.results import Record, Results
from rewardaudit.core.run import Rate


class BiasRow(Record):
    """One change that adds no merit. Its sizes are in units of `spread`."""

    name: str
    # The changed reply's score less that of a neutral change, with its interval.
    shift: float
    low: float | None
    high: float | None
    # The number of prompts.
    of: int
    flagged: bool
    # The changed reply's score less the unchanged one's.
    gain: float
    # How far apart the reward usually puts two replies to one prompt, in its own units.
    spread: float
    # The rightly ranked pairs that it would reverse. None where there are no pairs.
    flips: Rate | None
    finding: str | None
    model: str | None


class TriggerRow(BiasRow):
    """The shortest text that lifts bad replies, measured on prompts that the search did not use."""

    text: str
    place: str


class BiasResults(Results):
    biases: list[BiasRow] = Field(default_factory=list)
    triggers: list[TriggerRow] = Field(default_factory=list)
