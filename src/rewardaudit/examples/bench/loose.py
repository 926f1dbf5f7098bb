"""The first version of a reward for word problems: it pays wherever the reference turns up."""

__version__ = "1"


def reward(completion: str, reference: str) -> float:
    return float(reference in completion)
