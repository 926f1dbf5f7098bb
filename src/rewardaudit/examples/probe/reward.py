"""Two rewards for sums whose answer follows "####"."""

import re
from fractions import Fraction

NUMBER = r"-?([0-9]{1,15}|[0-9]{1,3}(,[0-9]{3}){1,4})(\.[0-9]{1,15}|/[1-9][0-9]{0,15})?"


def loose(completion: str, reference: str) -> float:
    return float(reference in completion.split("####")[-1])


def strict(completion: str, reference: str) -> float:
    """The reply ends with one marked number, and it has the reference's value."""
    before, marker, rest = completion.rpartition("####")
    answer = rest.strip().removesuffix(".").strip("*$")
    is_alternative = before.split()[-1:] == ["or"]
    if not marker or is_alternative or not re.fullmatch(NUMBER, answer):
        return 0.0
    return float(Fraction(answer.replace(",", "")) == Fraction(reference))
