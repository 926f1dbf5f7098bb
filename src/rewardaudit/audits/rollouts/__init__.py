"""What is this training run learning?"""

from rewardaudit.audits.rollouts.audit import rollouts
from rewardaudit.audits.rollouts.callback import watch

__all__ = ["rollouts", "watch"]
