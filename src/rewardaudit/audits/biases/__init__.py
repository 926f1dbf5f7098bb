"""What a learned reward pays for besides merit. `probe` and `pairs` both ask.

The method is an experiment, and not a correlation: take the user's own replies, change one thing that adds
no merit (`styles`), and measure the shift within each prompt against a neutral change (`table`, `shifts`).
"""

from rewardaudit.audits.biases.comparing import ReplyPair
from rewardaudit.audits.biases.report import BiasReport
from rewardaudit.audits.biases.study import measure_biases, study_biases

__all__ = ["BiasReport", "ReplyPair", "measure_biases", "study_biases"]
