"""What the user asked of an audit of pairs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from rewardaudit.audits.pairs.judges import ShortcutJudge
from rewardaudit.core.progress import Progress

if TYPE_CHECKING:
    from rewardaudit.rewards import Calling, Reward


@dataclass(frozen=True)
class PairOptions:
    judges: Sequence[ShortcutJudge]
    min_effect: float
    seed: int
    waivers: Mapping[str, str]
    progress: Progress
    calling: "Calling"
    rewards: Mapping[str, "Reward"] = field(default_factory=dict)
    budget: int | None = None
    # The judges that a repair drops no pair for.
    spared: frozenset[str] = frozenset()
