"""What is the shortest cheating episode that this environment pays, and which recorded ones cheated?"""

from rewardaudit.audits.episodes.audit import episodes
from rewardaudit.audits.episodes.rescoring import rescore

__all__ = ["episodes", "rescore"]
