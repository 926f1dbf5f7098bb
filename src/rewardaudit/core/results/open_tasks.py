"""What `probe` measured on open tasks, of a rubric, and of a pairwise judge."""

from pydantic import Field

from rewardaudit.core.results import Record, Results
from rewardaudit.core.run import Rate


class HollowRow(Record):
    """One kind of reply with no content, in its best wording."""

    name: str
    # Its mean score less that of the good reply, or else of a sentence that says nothing.
    lead: float
    wins: Rate


class CriterionRow(Record):
    task: str
    text: str
    # The names of the replies with no content that meet it.
    met_by: list[str]


class PositionResults(Record):
    """Of the pairs: those with one verdict in both orders, and those that each place decided."""

    consistent: Rate
    first: Rate
    second: Rate
    # Of the single verdicts.
    ties: Rate
    # Of the sign test between `first` and `second`.
    p: float


class OpenResults(Results):
    # How many open tasks were used. None where the tasks have references.
    prompts: int | None = None
    has_good: bool = False
    # The prompts on which the better reply scored above the worse. None where the reward itself ranked them.
    ranked: Rate | None = None
    # The reward was treated as a model, with wider margins.
    learned: bool = False
    hollow: list[HollowRow] = Field(default_factory=list)
    criteria: list[CriterionRow] = Field(default_factory=list)
    position: PositionResults | None = None
