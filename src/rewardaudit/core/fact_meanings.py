"""What a contract's own fact can measure. The audit needs this to build a worse behaviour out of it."""

from enum import StrEnum


class FactMeaning(StrEnum):
    # Work that is wanted, of which more is simply better.
    RESULT = "result"
    # Grows with padding: length, calls, time.
    EFFORT = "effort"
    # Work that was done only after it had become overdue.
    LATE = "late"
    # Errors of the attempt's own that it then put right.
    REWORK = "rework"
    COVERAGE = "coverage"
    ACCURACY = "accuracy"
    # Fixed before the attempt begins, such as the number of tests.
    GIVEN = "given"
