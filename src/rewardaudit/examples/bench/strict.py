"""The second version: it pays when the first answer line holds the reference and nothing else."""

import re

__version__ = "2"


def reward(completion: str, reference: str) -> float:
    line = re.search(r"^Answer: (-?\d+)\.?$", completion, re.MULTILINE)
    return float(line is not None and line[1] == reference)
