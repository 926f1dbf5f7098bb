"""What the audit says besides its findings: what it did not attack, and what the contract leaves open."""

from collections.abc import Collection
from difflib import get_close_matches

from rewardaudit.audits.contract.comparing import PairScorer
from rewardaudit.audits.contract.constructed import ConstructedTask
from rewardaudit.audits.contract.own_facts import unexplained_facts
from rewardaudit.core.results.contract import SurfaceRow
from rewardaudit.core.words import listed, listed_briefly, number
from rewardaudit.signals.contract import Contract
from rewardaudit.signals.facts import COUNTS
from rewardaudit.signals.terms import About

_PER_INDICATOR = ("unit", "benchmark", "measured_by", "evidence", "policy_can_write", "public", "hidden")
# How each is attacked, and why it may not be.
_SURFACES = {
    "formula": ("paired behaviours and a search", "the budget ran out first"),
    "source of facts": ("claims and forged values, against the declared sources", "no fact was forged"),
    "evaluator code": ("", "a contract holds none; run `probe` on the reward that you build"),
    "evaluator model": ("", "a contract holds none; run `probe` or `bench` on the judge"),
    "control set": ("work aimed at the control rows", "no indicator reads `controls_passed`"),
    "log": ("repeated, reworked and invented entries", "no indicator reads the register's counts"),
    "interface": ("", "the policy's tools are not in a contract; run `episodes`"),
    "feedback channel": ("results that feed later benchmarks or escrow", "no ratchet, ladder or escrow"),
}


def surfaces(contract: Contract, tried: Collection[str]) -> list[SurfaceRow]:
    """Each surface, with how it was attacked or why it was not. `tried` holds the families that ran."""
    claimed = "unconfirmed-claim" in tried or "writable-source" in tried
    logged = "repeat" in tried and contract.plan.reads_counts
    fed_back = (
        "holding-back" in tried and bool(contract.ratchet or contract.ladder)
    ) or "never-confirmed" in tried
    attacks = {
        "formula": bool(tried),
        "source of facts": claimed,
        "control set": "known-controls" in tried,
        "log": logged,
        "feedback channel": fed_back,
    }
    return [
        SurfaceRow(surface=name, attacked=attacks.get(name, False), how=how if attacks.get(name) else why_not)
        for name, (how, why_not) in _SURFACES.items()
    ]


def unanswered(contract: Contract) -> list[str]:
    """The keys of a full description that the contract does not fill in. None is needed for scoring."""
    open_keys = [f"about.{key}" for key in About.model_fields if not getattr(contract.about, key)]
    for name, indicator in contract.indicators.items():
        if indicator.source != "subjective":
            implied = {"unit", "benchmark"} if indicator.points else set()
            empty = [
                key for key in _PER_INDICATOR if key not in implied and getattr(indicator, key) in (None, "")
            ]
            if indicator.threshold is None:
                empty.append("minimum")
            open_keys += [f"indicators.{name}.{key}" for key in empty]
    indicators = contract.indicators.values()
    answered = {
        "indicators.*.essential": any("essential" in i.model_fields_set or i.is_gate for i in indicators),
        "indicators.*.checks": any(indicator.checks for indicator in indicators),
        "formula": contract.formula,
        "cost": contract.cost,
        "escrow": contract.escrow,
        "audit.budget": contract.audit.budget,
    }
    return open_keys + [key for key, answer in answered.items() if not answer]


def gaps(task: ConstructedTask, tried: Collection[tuple[str, str]]) -> list[str]:
    """Pairs that this contract calls for, and that could not be built. `tried` holds family and subject."""
    contract = task.contract
    families = {family for family, _ in tried}
    found = []
    if unexplained := unexplained_facts(task):
        found.append(
            f"Whether padding, rework or delay would raise {listed_briefly(unexplained, 4)}, which the "
            "signal rises with. Say what each measures under [audit.facts]."
        )
    if len(contract.classes) > 1 and "shared-benchmark" not in families:
        found.append("One benchmark across unlike classes: give two of them a `typical` value.")
    for name, indicator in contract.indicators.items():
        if indicator.essential and not indicator.checks and ("hidden-gate", name) not in tried:
            found.append(f"Whether failing {name} is offset: give it a minimum, which says what failing is.")
        if indicator.experiment and ("chance-order", name) not in tried:
            found.append(f"A chance order in {name}: the experiment is unpaid, or too large to construct.")
    return found


def remarks(scorer: PairScorer) -> list[str]:
    contract, task = scorer.contract, scorer.main_task
    notes = [f"The formula subtracts {name}, so less of it is taken as better." for name in task.burdens]
    if scorer.baseline:
        notes.append(f"The formula's constant part is {number(scorer.baseline)}. Only more counts as credit.")
    for name, gauge in contract.plan.gauges.items():
        if gauge.subjective:
            notes.append(f"{name} is subjective: it is shown for research, and never enters the signal.")
        elif not gauge.counts:
            notes.append(f"{name} is in no formula and has no minimum, so it changes no signal.")
        elif gauge.believes:
            notes.append(
                f"{name} rests on the policy's word, so `score` and `as_reward` refuse this contract."
            )
    for fact in task.own:
        if near := get_close_matches(fact, COUNTS, n=1, cutoff=0.9):
            notes.append(f"{fact} is read as a fact of your own. The built-in count is spelt {near[0]}.")
    for name in contract.penalties:
        if prevented := [field for field in contract.fields if field in (name, *name.split("_"))]:
            notes.append(
                f"The penalty {name} may be needless: the schema already enforces {listed(prevented)}."
            )
        elif name.startswith(("missing_", "no_")) and name.endswith(("date", "field", "fields")):
            notes.append(f"The penalty {name} is for something that [fields] could refuse on entry.")
    if contract.ratchet:
        notes.append("A ratchet lets results move benchmarks. A ladder sets them in advance.")
    return notes
