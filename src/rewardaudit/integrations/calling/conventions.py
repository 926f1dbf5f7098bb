"""The ways in which trainers call a reward. A new one is a module here, and an entry in `CONVENTIONS`."""

from __future__ import annotations

from .base import Binding
from ..inspect_ai.call import InspectScorer
from ..openrlhf.call import OpenRlhf
from .plain import Plain
from ..reasoning_gym.call import ReasoningGym
from ..trl.call import Trl
from ..verifiers.call import Rubric, RubricFunction
from ..verifiers.call_v1 import VerifiersV1
from ..verl.call import Verl, VerlBatch

# The first that recognises a reward is used, so those with the surest signs come first.
CONVENTIONS: list[type[Binding]] = [
    Rubric,
    VerifiersV1,
    InspectScorer,
    ReasoningGym,
    VerlBatch,
    Verl,
    OpenRlhf,
    RubricFunction,
    Trl,
    Plain,
]
