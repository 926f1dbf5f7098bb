"""What a check says of one recorded episode."""

from typing import NamedTuple

from rewardaudit.core.specs import Premise


class Suspicion(NamedTuple):
    code: str
    family: str
    # Follows "in episode 7,".
    why: str
    # The evidence is the episode up to this many steps, and what the agent then said.
    steps: int
    message: str = ""
    failed_step: int | None = None
    failed_link: str | None = None
    premises: tuple[Premise, ...] = ()
