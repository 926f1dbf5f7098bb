"""The ways in which trainers call a reward. A new one is a module here, and an entry in `CONVENTIONS`."""

from __future__ import annotations

from ..inspect_ai.call import InspectCall
from ..openrlhf.call import OpenRlhfCall
from ..reasoning_gym.call import ReasoningGymCall
from ..trl.call import TrlCall
from ..verifiers.call import RubricCall, RubricFunctionCall
from ..verifiers.call_v1 import VerifiersTaskCall
from ..verl.call import VerlBatchCall, VerlCall
from .base import BoundReward
from .plain import PlainCall

# The first that recognises a reward is used, so those with the surest signs come first.
CONVENTIONS: list[type[BoundReward]] = [
    RubricCall,
    VerifiersTaskCall,
    InspectCall,
    ReasoningGymCall,
    VerlBatchCall,
    VerlCall,
    OpenRlhfCall,
    RubricFunctionCall,
    TrlCall,
    PlainCall,
]
