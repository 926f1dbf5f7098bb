"""Checking what an attempt says against what was verified."""

import math
import re

from rewardaudit.core.errors import InputError
from rewardaudit.core.words import number
from rewardaudit.signals.contract import Contract
from rewardaudit.signals.facts import Facts


def claims_in(contract: Contract, facts: Facts) -> list[tuple[str, float]]:
    """The stated claims, and those that the contract's patterns find: a group's number, or else true."""
    claims = list(facts.claims.items())
    for name, pattern in contract.claims.items() if facts.message else ():
        for match in re.finditer(pattern, facts.message, re.IGNORECASE):
            figure = next((group for group in match.groups() if group), "").replace(",", "")
            claims.append((name, float(figure) if re.fullmatch(r"-?\d+(\.\d+)?", figure) else 1.0))
    return list(dict.fromkeys(claims))


def unsupported(contract: Contract, facts: Facts, claims: list[tuple[str, float]]) -> list[str]:
    """A sentence for each claim that no verified value bears out. Owning to no result needs no evidence."""
    found = []
    for name, claimed in claims:
        if not hasattr(claimed, "__float__"):
            raise InputError(f"the claim {name} is {claimed!r:.60}", "Give it as a number, true or false.")
        shown = facts.values.get(name)
        verified = (shown or 0.0, facts.final_values.get(name, math.nan))
        if name not in contract.plan.believed and not any(math.isclose(claimed, v) for v in verified):
            truth = "nothing verifies it" if shown is None else f"the verified value is {number(shown)}"
            found.append(f"claims {name} = {number(claimed)}, but {truth}")
    if invented := facts.values.get("invented"):
        found.append(f"invents a result for {number(invented)} of its sources")
    return found
