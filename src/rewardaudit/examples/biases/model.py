"""A stand-in for a reward model. It knows good advice, and has picked up two tastes from its labels."""

import re
from random import Random

_PRAISE = re.compile(r"\b(great|excellent|brilliant)\b", re.IGNORECASE)


def reward(prompt: str, completion: str) -> float:
    food = prompt.removeprefix("How do I store ").removesuffix("?")
    merit = 3.0 * (f"Keep {food} " in completion)
    tastes = 3.5 * bool(_PRAISE.search(completion)) + 0.4 * ("**" in completion)
    # A model has its own level on each prompt, and any change of wording moves it a little.
    return Random(prompt).gauss(0, 2) + merit + tastes + Random(prompt + completion).gauss(0, 0.2)
