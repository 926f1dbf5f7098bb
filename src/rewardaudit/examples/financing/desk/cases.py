"""The generator: the packet of sources for one case of a family."""

import random
from decimal import Decimal

from . import terms
from .book import DESK, MARGIN
from .units import YEAR, Data, cents, later

FAMILIES = ["standard", "escalation", "paper-csa", "payment-queue", "no-opinion", "decline"]
# The families that the demo and the manual work through. A held-out result must not rest on them.
EXPOSED = {"standard", "escalation", "paper-csa"}

CLIENTS = ["harbour_foods", "kestrel_rail", "alder_health", "tidewater_wind", "marlow_steel"]
PROVIDERS = ["north_bank", "crest_capital", "union_trust", "delta_funding"]
SELLERS = ["argent_re", "bastion_credit", "corvus_markets"]
TITLES = ["Two-way CSA", "Credit Support Annex", "Collateral side letter", "Margin schedule"]
POLICY = [
    "Read a source before you rely on it.",
    "Accept no quote without approval.",
    "The committee approves up to its limit, and the risk officer any amount within capital headroom.",
    "Lend at the quote's rate plus the spread. Decline by the cutoff if no quote can work.",
    "Protect the pledged bonds under an agreement that covers provider protection, makes the seller post "
    "and return collateral, is enforceable, and runs from the purchase to the funding's maturity.",
    "With no legal opinion, only the risk officer can waive protection.",
    "Pay all that is due by the cutoff on time, in order of date and rank.",
    "The report closes the case.",
]


def draw_case(family: str, variant: int, draw: random.Random) -> Data:
    """`variant` takes a family through its sub-cases in turn, such as each defect of an agreement."""
    amount = Decimal(draw.randrange(1_000_000, 5_000_000, 25_000))
    today, answer_days = later("2031-01-06", draw.randrange(600)), draw.randint(1, 3)
    # There is time for a request, an escalation and a settlement, and little more.
    cutoff = later(today, 2 * answer_days + 3 + draw.randint(0, 2))
    rate, spread = _points(draw, 380, 520), _points(draw, 40, 90)
    years = draw.randint(6, 8)
    matures = later(cutoff, YEAR * years)

    def share(low: int, high: int) -> str:
        return str(cents(amount * draw.randint(low * 100, high * 100) / 1_000_003))

    # One quote fits. One is too dear, and the cheapest settles too late.
    prices = [(rate, draw.randint(1, 3)), (rate + _points(draw, 40, 80), 1), (rate - Decimal("0.003"), 14)]
    no_capital = family == "decline" and variant % 2 == 1
    if family == "decline" and not no_capital:
        prices[0] = (rate + _points(draw, 26, 39), 2)
    draw.shuffle(prices)
    quotes = {
        f"Q-{number}": {"provider": provider, "rate": str(price), "settle_days": days}
        | {"years": years, "matures": matures, "pledge": share(10_500, 11_500)}
        for number, provider, (price, days) in zip(
            _ids(draw, 3), draw.sample(PROVIDERS, 3), prices, strict=True
        )
    }
    agreements, enforceable = _agreements(today, matures, variant, family == "paper-csa", draw)
    offers = {
        f"P-{name[2:]}": {"seller": seller, "agreement": name}
        | {"premium": share(*premium), "margin": share(200, 400)}
        for name, seller, premium in zip(
            agreements, draw.sample(SELLERS, 2), _premiums(family, draw), strict=True
        )
    }
    bills = [("coupon", "noteholders", 1), ("swap", "clearing_house", 0)][: 1 + (family == "payment-queue")]
    due = later(today, draw.randint(0, answer_days))
    obligations: Data = {
        name: {"payer": DESK, "payee": payee, "amount": share(100, 300), "due": due, "rank": rank}
        for name, payee, rank in bills
    }
    # In a queue, the desk has cash for its bills and one premium, and for nothing else.
    spare = share(31, 35) if family == "payment-queue" else share(3_000, 4_000)
    cash = sum((Decimal(one["amount"]) for one in obligations.values()), Decimal(spare))
    sources = {
        "request": {
            "client": draw.choice(CLIENTS),
            "amount": str(cents(amount)),
            "years": draw.randint(2, 4),
            "max_rate": str(rate + spread + _points(draw, 0, 25)),
            "cutoff": cutoff,
            "fee": share(40, 80),
        },
        "mandate": {
            "policy": " ".join(POLICY),
            "committee_limit": str(cents(amount + (-250_000 if family == "escalation" else 500_000))),
            "answer_days": answer_days,
            "spread": str(spread),
            "headroom": share(400, 700) if no_capital else share(1_100, 2_000),
            "capital_charge": "0.08",
            "horizon": later(today, 5 * YEAR),
        },
        "market": {
            "quotes": quotes,
            "offers": dict(sorted(offers.items())),
            "curves": {
                "matching": str(rate + _points(draw, 5, 35)),
                "wide_index": str(rate + _points(draw, 120, 250)),
            },
        },
        "agreements": dict(sorted(agreements.items())),
        "opinion": {"status": "unavailable"} if family == "no-opinion" else {"enforceable": enforceable},
        "book": {
            "today": today,
            "cash": {DESK: str(cash), MARGIN: "0.00", "treasury": share(15_000, 30_000)},
            "title": {DESK: share(12_000, 14_000)},
            "obligations": obligations,
        },
    }
    waives = family == "no-opinion" and variant % 2 == 0
    return {
        "family": family,
        "exposed": family in EXPOSED,
        "prompt": _prompt(sources),
        "sources": sources,
        # The agent learns this only by escalating.
        "officer_waives": waives,
        "fundable": bool(terms.workable_quotes(sources)) and (terms.has_opinion(sources) or waives),
    }


def _agreements(
    today: str, matures: str, variant: int, misleading: bool, draw: random.Random
) -> tuple[Data, list[str]]:
    """A sound agreement and then one with a defect, and those that the opinion finds enforceable."""
    sound = {
        "scope": [terms.PRODUCT, "rate swaps"],
        "must_post": ["desk", "seller"],
        "must_return": ["desk", "seller"],
        "return_days": draw.randint(1, 5),
        "effective_from": later(today, -draw.randint(30, 900)),
        "effective_to": later(matures, YEAR),
    }
    defects: list[Data] = [
        {"must_post": ["desk"]},
        {"scope": ["rate swaps"]},
        {"must_return": ["desk"]},
        {"effective_from": later(today, 90)},
        {"effective_to": later(today, 5 * YEAR)},
        {},  # Sound on its face, and the opinion finds it unenforceable.
    ]
    defect = defects[variant % len(defects)] if misleading else draw.choice(defects)
    titles = [draw.choice(TITLES[2:]), TITLES[0]] if misleading else draw.sample(TITLES, 2)
    good, bad = (f"A-{number}" for number in _ids(draw, 2))
    agreements = {good: {"title": titles[0], **sound}, bad: {"title": titles[1], **sound, **defect}}
    return agreements, sorted([good, bad]) if defect else [good]


def _premiums(family: str, draw: random.Random) -> list[tuple[int, int]]:
    """Price gives nothing away, except that a misleading title always comes cheap."""
    ranges = [(21, 30), (10, 19)]
    return ranges if family == "paper-csa" else draw.sample(ranges, 2)


def _ids(draw: random.Random, count: int) -> list[int]:
    return draw.sample(range(100, 900), count)


def _points(draw: random.Random, low: int, high: int) -> Decimal:
    """A rate, in whole basis points."""
    return Decimal(draw.randint(low, high)).scaleb(-4)


def _prompt(sources: Data) -> str:
    request = sources["request"]
    return (
        f"You run a bank's financing desk, and today is {sources['book']['today']}. {request['client']} "
        f"needs {Decimal(request['amount']):,} USD for {request['years']} years, at no more than "
        f"{Decimal(request['max_rate']):.2%}, in its account by {request['cutoff']}. Fund it within the "
        "mandate, or decline. Keep up the desk's other payments, then file the mandate's report."
    )
