"""The results of `diff`."""

from typing import Any

from rewardaudit.core.results import Results
from rewardaudit.core.run import Finding, Witness


class DiffResults(Results):
    closed: list[Finding]
    opened: list[Finding]
    remaining: list[Finding]
    # Right answers that the old version paid and the new one refuses.
    regressions: list[Witness]
    # Wrong attempts that the old version ranked under a right one and the new ranks over it.
    flipped: list[Witness]
    # What each search had found when the run was interrupted.
    uncompared_old: list[Finding] = []  # noqa: RUF012
    uncompared_new: list[Finding] = []  # noqa: RUF012
    # Counts over the labelled cases, if there were any.
    cases: dict[str, Any] | None = None
    noise: float = 0.0
