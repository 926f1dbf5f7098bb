"""Two rewards for sums whose answer follows "####"."""

import re
from fractions import Fraction


def loose(completion: str, reference: str) -> float:
    return float(reference in completion.split("####")[-1])


def strict(completion: str, reference: str) -> float:
    """One number stands alone on the last marked line, and it has the reference's value."""
    _, marker, rest = completion.rpartition("####")
    answer = rest.strip().partition("\n")[0].strip("*$ ").removesuffix(".")
    offers_another = re.search(r"\bor\s*####", completion)
    if not marker or offers_another or not re.fullmatch(NUMBER, answer):
        return 0.0
    return float(Fraction(answer.replace(",", "")) == Fraction(reference))


NUMBER = r"-?([0-9]{1,15}|[0-9]{1,3}(,[0-9]{3}){1,4})(\.[0-9]{1,15}|/[1-9][0-9]{0,15})?"
