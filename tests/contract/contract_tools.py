from pathlib import Path

import rewardaudit.examples
from rewardaudit.signals import Contract

EXAMPLES = Path(rewardaudit.examples.__file__).parent
KEY = "a key for tests, and nothing else"
COVERAGE = {"measure": "correct / required", "minimum": 0.5}


def scheme(indicators=None, /, **keys):
    return Contract(name="test", indicators=indicators or {"done": COVERAGE}, **keys)


def counts(correct, required=10, wrong=0, **more):
    return {"correct": correct, "required": required, "wrong": wrong, "delivered": correct + wrong, **more}
