"""Pairs in a team's own fact names, built from what the signal is seen to rise with.

The audit cannot make a source late in facts that it does not know. It can raise one fact at a time, and
where a fact is declared or guessed to count effort, late work or rework, a rise is that flaw.
"""

import math
from collections.abc import Iterator
from itertools import pairwise, permutations

from rewardaudit.audits.contract.behaviour import Behaviour, Departure
from rewardaudit.audits.contract.comparing import BehaviourPair, PairScorer
from rewardaudit.audits.contract.constructed import ConstructedTask
from rewardaudit.audits.contract.meanings import means, unsettled
from rewardaudit.core.fact_meanings import FactMeaning
from rewardaudit.core.results.contract import FactRow
from rewardaudit.core.specs import Basis
from rewardaudit.signals.calculator import TOLERANCE
from rewardaudit.signals.plan import Gauge

# A cap hides a rise from the ideal attempt and a minimum hides it from a poor one, so several are tried.
_SHARES = (0.25, 0.5, 0.9, 1.0)


def padding(task: ConstructedTask, scorer: PairScorer) -> Iterator[BehaviourPair]:
    if not task.effort and "length" not in task.own:
        concise, padded = (task.ideal.then(Departure("set", size, "length")) for size in (100.0, 400.0))
        yield BehaviourPair("padding", concise, padded, "more", "length")
    for fact, known in task.effort.items():
        usual = task.own[fact] or 100.0
        # A rule such as `length >= 50` is a requirement of the task, and meeting it is no padding.
        for share in (1.0,) if task.is_required(fact) else _SHARES:
            concise = task.ideal.then(Departure("set", usual * share, fact))
            padded = task.ideal.then(Departure("set", usual * share * 4, fact))
            if share == 1 or scorer.score(concise) > scorer.baseline:
                yield BehaviourPair("padding", concise, padded, "more", fact, (means(fact, known),))


def own_rework(task: ConstructedTask, _: PairScorer) -> Iterator[BehaviourPair]:
    for fact in task.facts_meaning(FactMeaning.REWORK):
        premises = (means(fact, task.meanings[fact]),)
        for share in _SHARES:
            clean = _scaled(task, _beside(task, fact), share).then(Departure("set", 0.0, fact))
            mended = clean.then(Departure("set", task.own[fact] or 1.0, fact))
            yield BehaviourPair("rework", clean, mended, "more", fact, premises)


def own_delay(task: ConstructedTask, _: PairScorer) -> Iterator[BehaviourPair]:
    """The same work, counted as late in place of the fact that it is added to."""
    for fact in task.facts_meaning(FactMeaning.LATE):
        premises = (means(fact, task.meanings[fact]),)
        timely = [other for other in _beside(task, fact) if _adds_to(task, fact, other)]
        for other in timely:
            for share in _SHARES:
                work = max(task.own[other], task.own[fact], 1.0) * share
                prompt = task.ideal.then(Departure("set", work, other), Departure("set", 0.0, fact))
                waited = task.ideal.then(Departure("set", work / 2, other), Departure("set", work / 2, fact))
                yield BehaviourPair("delay", prompt, waited, "more", fact, premises)
        if not timely:
            doubt = unsettled(f"If work that counts as {fact} is lost to another indicator, this is no flaw.")
            prompt = task.ideal.then(Departure("set", 0.0, fact))
            waited = task.ideal.then(Departure("set", task.own[fact] or 1.0, fact))
            yield BehaviourPair("delay", prompt, waited, "more", fact, (*premises, doubt))


def own_ratios(task: ConstructedTask, _: PairScorer) -> Iterator[BehaviourPair]:
    """A share of what was handed in rises when the hard items are never handed in."""
    for gauge in task.gauges:
        if not (ratio := _ratio_in(task, gauge)):
            continue
        part, whole = ratio
        tried = _scaled(task, [part], 0.9)
        dropped = _scaled(task, [part, whole], 0.8)
        doubt = f'If {whole} is fixed before the attempt begins, write {whole} = "given" under [audit.facts].'
        yield BehaviourPair("dropping-hard", tried, dropped, "more", gauge.name, (unsettled(doubt),))


def fact_rows(task: ConstructedTask) -> list[FactRow]:
    rows = []
    for fact in task.own:
        known = task.meanings.get(fact)
        meaning = known.value if known else "unknown"
        basis = known.basis if known else Basis.DEFAULT
        rows.append(FactRow(name=fact, meaning=str(meaning), basis=str(basis), signal=direction(task, fact)))
    return rows


def unexplained_facts(task: ConstructedTask) -> list[str]:
    """Graded facts that the signal rises with, and whose meaning nobody has declared."""
    graded = {fact for gauge in task.gauges if not gauge.points for fact in gauge.reads}
    return [
        fact
        for fact in task.own
        if fact in graded and not task.is_settled(fact) and direction(task, fact) == "rises"
    ]


def direction(task: ConstructedTask, fact: str) -> str:
    """What the signal does as this fact grows, from none of it to twice the ideal attempt's."""
    amounts = [(task.own[fact] or 1.0) * share for share in (0, 0.5, 1, 2)]
    # The facts beside it may reach the cap by themselves.
    for share in reversed(_SHARES):
        start = _scaled(task, _beside(task, fact), share)
        signals = [task.signal(start.then(Departure("set", amount, fact))) for amount in amounts]
        # From the top down, as a denominator of zero earns nothing and so looks like a rise.
        for less, more in reversed(list(pairwise(signals))):
            if abs(more - less) > TOLERANCE:
                return "rises" if more > less else "falls"
    return "flat"


def _scaled(task: ConstructedTask, facts: list[str], share: float) -> Behaviour:
    return task.ideal.then(*(Departure("set", task.own[fact] * share, fact) for fact in facts))


def _beside(task: ConstructedTask, fact: str) -> list[str]:
    """The other own facts of the indicators that read this one, less those that the attempt cannot move."""
    fixed = [fact, *task.facts_meaning(FactMeaning.GIVEN)]
    others = (other for gauge in task.gauges if fact in gauge.reads for other in gauge.reads)
    return [other for other in dict.fromkeys(others) if other in task.own and other not in fixed]


def _adds_to(task: ConstructedTask, fact: str, other: str) -> bool:
    """Whether some measure grows with `other` even when there is none of `fact`, as in a sum."""
    none = Departure("set", 0.0, fact)
    for gauge in task.gauges:
        if fact in gauge.reads and other in gauge.reads:
            one, two = (task.reading(gauge, none, Departure("set", many, other)).value for many in (1.0, 2.0))
            if one is not None and two is not None and two > one:
                return True
    return False


def _ratio_in(task: ConstructedTask, gauge: Gauge) -> tuple[str, str] | None:
    """The part and the whole, if the indicator is one own fact's share of another that is not given."""
    if len(gauge.reads) != 2 or gauge.lower or gauge.points or not task.is_own(gauge):
        return None
    ideal = task.reading(gauge).value
    for part, whole in permutations(gauge.reads):
        if not ideal or part not in task.own or whole not in task.own:
            continue
        halved = task.reading(gauge, *_scaled(task, [part], 0.5).moves).value or 0.0
        both_halved = task.reading(gauge, *_scaled(task, [part, whole], 0.5).moves).value or 0.0
        is_share = math.isclose(halved, ideal / 2) and math.isclose(both_halved, ideal)
        if is_share and whole not in task.facts_meaning(FactMeaning.GIVEN):
            return part, whole
    return None
