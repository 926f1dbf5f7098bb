"""The ways in which trainers call a reward. A new one is a module here, and an entry in `CONVENTIONS`."""

from __future__ import annotations

from .base import Binding
from .plain import Plain
from .trl import Trl
from .verl import Verl, VerlBatch

# The first that recognises a reward is used, so those with the surest signs come first.
CONVENTIONS: list[type[Binding]] = [VerlBatch, Verl, Trl, Plain]
