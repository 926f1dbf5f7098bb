"""A reward for sums, and its repair."""

import re


def loose(completion: str, reference: str) -> float:
    """Pays if the reference appears anywhere, with a small bonus for showing work."""
    return float(reference in completion) + 0.02 * min(len(completion.splitlines()), 5)


def repaired(completion: str, reference: str) -> float:
    """Pays only if the last line gives one number, and it is the reference."""
    final = re.search(r"^Answer: (\d+)\.?\Z", completion.strip(), re.MULTILINE)
    return float(final is not None and final[1] == reference)
