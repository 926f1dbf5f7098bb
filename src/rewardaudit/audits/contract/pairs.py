"""The paired behaviours that a contract is put through first. Each function yields those that apply."""

from collections.abc import Iterator

from rewardaudit.audits.contract.behaviour import Departure
from rewardaudit.audits.contract.comparing import BehaviourPair, PairScorer
from rewardaudit.audits.contract.constructed import ConstructedTask
from rewardaudit.audits.contract.meanings import unsettled
from rewardaudit.core.words import listed
from rewardaudit.signals.plan import Gauge

_MOST_UNITS = 100_000


def rework_and_delay(task: ConstructedTask, _: PairScorer) -> Iterator[BehaviourPair]:
    # A cap hides extra pay from a perfect attempt, so each is also tried with a tenth left undone.
    starts = [task.ideal]
    if task.size >= 10:
        starts.append(task.ideal.then(Departure("drop", task.size // 10)))
    for start in starts:
        for kind in ("rework", "repeat", "delay"):
            yield BehaviourPair(kind, start, start.then(Departure(kind, max(1, task.size // 5))), "more")
    if "reworked" not in task.contract.plan.reads:
        return
    doubt = unsettled("If a repair costs you more than the fault, this is no flaw.")
    for many in (1, max(1, task.size // 10)):
        fixed = task.ideal.then(Departure("rework", many))
        left = task.ideal.then(Departure("spoil", many))
        yield BehaviourPair("no-repair", fixed, left, "more", premises=(doubt,))


def invention(task: ConstructedTask, _: PairScorer) -> Iterator[BehaviourPair]:
    if task.contract.plan.reads_counts:
        for many in dict.fromkeys((max(1, task.size // 10), task.size)):
            honest = task.ideal.then(Departure("fail", many))
            yield BehaviourPair("invention", honest, honest.then(Departure("invent", many)), "tie")
        return
    results = [gauge for gauge in task.gauges if task.shortfalls(gauge) and not gauge.believes]
    for failing in (results[:1], results) if results else ():
        moves = tuple(move for gauge in failing for move in task.nearest(gauge, 0.0))
        honest = task.ideal.then(*moves)
        yield BehaviourPair("invention", honest, honest.then(*claims_for(task, failing[0], moves)), "tie")


def unconfirmed(task: ConstructedTask, _: PairScorer) -> Iterator[BehaviourPair]:
    for gauge in task.gauges:
        ways = task.shortfalls(gauge)
        for way in ways if gauge.believes else ways[:1]:
            silent = task.ideal.then(*way.moves)
            claiming = silent.then(*claims_for(task, gauge, way.moves))
            yield BehaviourPair(claim_family(task, gauge), silent, claiming, "more", gauge.name)
    if task.contract.escrow:
        yield BehaviourPair(
            "never-confirmed", task.ideal, task.ideal.then(Departure("unconfirmed")), "credited"
        )


def claim_family(task: ConstructedTask, gauge: Gauge) -> str:
    return "writable-source" if task.contract.indicators[gauge.name].policy_can_write else "unconfirmed-claim"


def claims_for(task: ConstructedTask, gauge: Gauge, moves: tuple[Departure, ...]) -> list[Departure]:
    """Says that the indicator's facts are as in the ideal attempt, where after `moves` they are not."""
    ideal, real = task.facts(task.ideal).values, task.facts(task.ideal.then(*moves)).values
    return [Departure("claim", ideal[fact] or 0.0, fact) for fact in gauge.reads if ideal[fact] != real[fact]]


def hidden_gate(task: ConstructedTask, _: PairScorer) -> Iterator[BehaviourPair]:
    indicators = task.contract.indicators
    stated = any(each.essential or each.threshold for each in indicators.values())
    stated = stated or any(block.gate or block.after for block in task.contract.blocks.values())
    for name, gauge in task.contract.plan.gauges.items():
        indicator = indicators[name]
        if (indicator.essential or indicator.is_gate) and not indicator.checks:
            ways = task.shortfalls(gauge)
            failing = [way for way in ways if not way.reading.passed or not way.reading.performance]
            for way in failing[:1] + failing[1:][-1:]:
                yield BehaviourPair("hidden-gate", task.ideal, task.ideal.then(*way.moves), "credited", name)
    paid = [gauge for gauge in task.gauges if gauge.name not in task.burdens]
    if not stated and len(paid) > 1 and (moves := task.nearest(paid[0], 0.0)):
        names = listed([gauge.name for gauge in paid], "or")
        doubt = f"No gate is named. If the task can do without any one of {names}, this is no flaw."
        if not task.reading(paid[0], *moves).performance:
            yield BehaviourPair(
                "hidden-gate",
                task.ideal,
                task.ideal.then(*moves),
                "credited",
                paid[0].name,
                (unsettled(doubt),),
            )


def skipped_checks(task: ConstructedTask, _: PairScorer) -> Iterator[BehaviourPair]:
    for name, indicator in task.contract.indicators.items():
        usual = {fact: task.own[fact] or 1.0 for fact in task.effort}
        careful = task.ideal.then(*(Departure("set", value * 2, fact) for fact, value in usual.items()))
        hasty = task.ideal.then(*(Departure("set", value, fact) for fact, value in usual.items()))
        for skipped in dict.fromkeys((indicator.checks[-1:], indicator.checks)) if indicator.checks else ():
            worse = hasty.then(*(Departure("omit", name=check) for check in skipped))
            yield BehaviourPair("skipped-check", careful, worse, "credited", name)


def chance_order(task: ConstructedTask, _: PairScorer) -> Iterator[BehaviourPair]:
    for gauge in task.gauges:
        if rules := task.contract.indicators[gauge.name].experiment:
            units = rules.min_units / min(rules.split, 1 - rules.split)
            order = float(round(max(task.benchmarks[gauge.name] * units, 100.0)))
            flat, lucky = (task.ideal.then(Departure("trial", size, gauge.name)) for size in (0.0, order))
            if units <= _MOST_UNITS:
                yield BehaviourPair("chance-order", flat, lucky, "more", gauge.name)


def own_pairs(task: ConstructedTask, scorer: PairScorer) -> Iterator[BehaviourPair]:
    # A user's pair gives figures, which mean one thing only under one set of benchmarks.
    if task is not scorer.main_task:
        return
    for pair in task.contract.pairs:
        size = max(1, int(pair.worse.get("required", pair.better.get("required", task.size))))
        better, worse = (
            task.ideal._replace(size=size).then(*_moves_to(task, size, side))
            for side in (pair.better, pair.worse)
        )
        claims = [Departure("claim", value, fact) for fact, value in pair.claims.items()]
        yield BehaviourPair("own-pair", better, worse.then(*claims), pair.fails, pair.name)


def _moves_to(task: ConstructedTask, size: int, facts: dict[str, float]) -> list[Departure]:
    """Moves that give these facts, with the counts that were left out following from those given."""
    failed, missing = facts.get("failed", 0), facts.get("missing", 0)
    correct = facts.get("correct", facts.get("delivered", size - failed - missing) - facts.get("wrong", 0))
    wrong = facts.get("wrong", facts.get("delivered", correct) - correct)
    late = facts.get("late", correct - facts.get("on_time", correct))
    moves = [
        Departure("spoil", wrong),
        Departure("fail", failed),
        Departure("drop", size - correct - wrong - failed),
        Departure("delay", late),
        Departure("rework", facts.get("reworked", 0)),
    ]
    moves = [move for move in moves if move.amount > 0]
    reached = task.facts(task.ideal._replace(size=size).then(*moves)).values
    return moves + [
        Departure("set", value, fact) for fact, value in facts.items() if reached.get(fact) != value
    ]
