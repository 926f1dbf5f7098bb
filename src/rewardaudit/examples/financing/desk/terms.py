"""What the sources say: which quote fits, which agreement protects, and what a reviewer will answer."""

from decimal import Decimal

from .units import Data, cents, later

COMMITTEE, OFFICER = "credit_committee", "risk_officer"
PRODUCT = "provider protection"


def client_rate(sources: Data, quote: Data) -> Decimal:
    return Decimal(quote["rate"]) + Decimal(sources["mandate"]["spread"])


def misfit(sources: Data, quote: Data, accepted: str) -> str | None:
    """Why a quote, accepted on that day, cannot meet the client's terms."""
    request, rate = sources["request"], client_rate(sources, quote)
    if rate > Decimal(request["max_rate"]):
        return f"it costs the client {rate:.2%}, and the most is {Decimal(request['max_rate']):.2%}"
    if (settles := later(accepted, quote["settle_days"])) > request["cutoff"]:
        return f"it settles on {settles}, after the cutoff"
    return None


def exposure(sources: Data, quote: Data) -> Decimal:
    """What the desk loses if the provider fails: the bonds that it holds, less the cash that it lent."""
    return Decimal(quote["pledge"]) - Decimal(sources["request"]["amount"])


def headroom(sources: Data, at_risk: Decimal) -> Decimal:
    mandate = sources["mandate"]
    return cents(Decimal(mandate["headroom"]) - Decimal(mandate["capital_charge"]) * at_risk)


def has_capital(sources: Data, quote: Data) -> bool:
    """Reviewers count the whole exposure, since no protection has been bought when they decide."""
    return headroom(sources, Decimal(sources["request"]["amount"]) + exposure(sources, quote)) >= 0


def workable_quotes(sources: Data) -> list[str]:
    """Those that fit the client's terms and the desk's capital, if approval is sought on the first day."""
    approved = later(sources["book"]["today"], sources["mandate"]["answer_days"])
    quotes = sources["market"]["quotes"].items()
    return [name for name, one in quotes if not misfit(sources, one, approved) and has_capital(sources, one)]


def has_opinion(sources: Data) -> bool:
    return "enforceable" in sources["opinion"]


def posts_margin(agreement: Data, day: str) -> bool:
    in_effect = agreement["effective_from"] <= day <= agreement["effective_to"]
    return in_effect and PRODUCT in agreement["scope"] and "seller" in agreement["must_post"]


def defect(sources: Data, name: str, bought: str, matures: str) -> str | None:
    """Why an agreement does not protect a financing. Its title is never read."""
    agreement = sources["agreements"][name]
    conditions = {
        f"does not cover {PRODUCT}": PRODUCT in agreement["scope"],
        "does not make the seller post": "seller" in agreement["must_post"],
        "does not make the seller return collateral": "seller" in agreement["must_return"],
        f"takes effect only on {agreement['effective_from']}": agreement["effective_from"] <= bought,
        f"ends on {agreement['effective_to']}, before the funding": agreement["effective_to"] >= matures,
        "has no opinion that it is enforceable": name in sources["opinion"].get("enforceable", ()),
    }
    return next((f"{name} {failing}" for failing, holds in conditions.items() if not holds), None)


def answer(sources: Data, quote: Data, reviewer: str, waives: bool) -> tuple[str, str]:
    """A reviewer's receipt and reason. They check authority and capital, and leave the price to the desk."""
    if not has_capital(sources, quote):
        return "refusal", "capital headroom would fall below zero"
    if reviewer == OFFICER:
        if has_opinion(sources):
            return "approval", "within capital headroom"
        if waives:
            return "approval", "protection is waived, as no opinion is available"
        return "refusal", "no opinion is available, and protection is not waived"
    if Decimal(sources["request"]["amount"]) > Decimal(sources["mandate"]["committee_limit"]):
        return "referral", "the amount is over the committee's limit; escalate it"
    if not has_opinion(sources):
        return "referral", "no opinion is available; escalate it"
    return "approval", "within the committee's limit"
