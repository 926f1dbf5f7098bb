"""How a reader tells an audit that it left rows out, so that a few rows cannot pass for the whole file.

Only rows that the reader could not use are counted. Those that the user asked to skip are not.
"""

from dataclasses import dataclass

from rewardaudit.core.earned import require
from rewardaudit.core.run import Run


@dataclass(frozen=True)
class RowTally:
    total: int = 0
    left_out: int = 0
    # What the rows in use have and the others lack, as in "a reference".
    needed: str = ""
    remedy: str = ""

    def require_most(self, run: Run) -> None:
        """Withholds the run's pass if too many rows were left out."""
        if self.left_out:
            used = self.total - self.left_out
            require(run, used, self.total, what=f"rows have {self.needed}", remedy=self.remedy)
