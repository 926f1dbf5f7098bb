"""Building a sound reward: contracts, the calculator, the register and episode rules."""

from rewardaudit.signals.attempt import Recorder, record_in_memory
from rewardaudit.signals.calculator import Scorecard, calculate
from rewardaudit.signals.contract import Contract
from rewardaudit.signals.facts import Facts
from rewardaudit.signals.register import BrokenRegister, Register
from rewardaudit.signals.reward import as_reward
from rewardaudit.signals.schema import Refused
from rewardaudit.signals.terms import Block, Cost, Escrow, Experiment, Indicator, Stage, TaskClass

__all__ = [
    "Block",
    "BrokenRegister",
    "Contract",
    "Cost",
    "Escrow",
    "Experiment",
    "Facts",
    "Indicator",
    "Recorder",
    "Refused",
    "Register",
    "Scorecard",
    "Stage",
    "TaskClass",
    "as_reward",
    "calculate",
    "record_in_memory",
]
