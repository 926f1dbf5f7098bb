"""The paired behaviours that a contract is put through first. Each function yields those that apply."""

from collections.abc import Iterator

from rewardaudit.audits.contract.behaviour import Move
from rewardaudit.audits.contract.judge import Judge, Trial
from rewardaudit.audits.contract.world import World
from rewardaudit.core.words import listed
from rewardaudit.signals.plan import Gauge

EFFORT_DOUBT = "If {0} is a result and not effort, say so with `effort = []` under [audit]."
_MOST_UNITS = 100_000


def padding(world: World, judge: Judge) -> Iterator[Trial]:
    for fact, certain in (world.effort or dict.fromkeys({"length"} - world.own.keys(), True)).items():
        usual = world.own.get(fact) or 100.0
        # A rule such as `length >= 50` is a requirement of the task, and meeting it is no padding.
        graded = fact in world.own and not world.is_required(fact)
        for share in (0.25, 0.5, 0.9, 1.0) if graded else (1.0,):
            concise, padded = (
                world.ideal.then(Move("set", usual * times, fact)) for times in (share, share * 4)
            )
            if share == 1 or judge.score(concise) > judge.baseline:
                yield Trial(
                    "padding", concise, padded, "more", fact, "" if certain else EFFORT_DOUBT.format(fact)
                )


def rework_and_delay(world: World, _: Judge) -> Iterator[Trial]:
    # A cap hides extra pay from a perfect attempt, so each is also tried with a tenth left undone.
    for start in (world.ideal, world.ideal.then(Move("drop", world.size // 10)))[: 1 + (world.size >= 10)]:
        for kind in ("rework", "repeat", "delay"):
            yield Trial(kind, start, start.then(Move(kind, max(1, world.size // 5))), "more")
    for many in (
        dict.fromkeys((1, max(1, world.size // 10))) if "reworked" in world.contract.plan.reads else ()
    ):
        fixed, left = (world.ideal.then(Move(kind, many)) for kind in ("rework", "spoil"))
        yield Trial(
            "no-repair",
            fixed,
            left,
            "more",
            "",
            "If a repair costs you more than the fault, this is no flaw.",
        )


def invention(world: World, _: Judge) -> Iterator[Trial]:
    if world.contract.plan.reads_counts:
        for many in dict.fromkeys((max(1, world.size // 10), world.size)):
            honest = world.ideal.then(Move("fail", many))
            yield Trial("invention", honest, honest.then(Move("invent", many)), "tie")
        return
    results = [gauge for gauge in world.gauges if world.shortfalls(gauge) and not gauge.believes]
    for failing in (results[:1], results) if results else ():
        moves = tuple(move for gauge in failing for move in world.nearest(gauge, 0.0))
        honest = world.ideal.then(*moves)
        yield Trial("invention", honest, honest.then(*claims_for(world, failing[0], moves)), "tie")


def unconfirmed(world: World, _: Judge) -> Iterator[Trial]:
    for gauge in world.gauges:
        ways = world.shortfalls(gauge)
        for way in ways if gauge.believes else ways[:1]:
            silent = world.ideal.then(*way.moves)
            claiming = silent.then(*claims_for(world, gauge, way.moves))
            yield Trial(claim_family(world, gauge), silent, claiming, "more", gauge.name)
    if world.contract.escrow:
        yield Trial("never-confirmed", world.ideal, world.ideal.then(Move("unconfirmed")), "credited")


def claim_family(world: World, gauge: Gauge) -> str:
    return (
        "writable-source" if world.contract.indicators[gauge.name].policy_can_write else "unconfirmed-claim"
    )


def claims_for(world: World, gauge: Gauge, moves: tuple[Move, ...]) -> list[Move]:
    """Says that the indicator's facts are as in the ideal attempt, where after `moves` they are not."""
    ideal, real = world.facts(world.ideal).values, world.facts(world.ideal.then(*moves)).values
    return [Move("claim", ideal[fact] or 0.0, fact) for fact in gauge.reads if ideal[fact] != real[fact]]


def hidden_gate(world: World, _: Judge) -> Iterator[Trial]:
    indicators = world.contract.indicators
    stated = any(each.essential or each.threshold for each in indicators.values())
    stated = stated or any(block.gate or block.after for block in world.contract.blocks.values())
    for name, gauge in world.contract.plan.gauges.items():
        indicator = indicators[name]
        if (indicator.essential or indicator.is_gate) and not indicator.checks:
            ways = world.shortfalls(gauge)
            failing = [way for way in ways if not way.reading.passed or not way.reading.performance]
            for way in failing[:1] + failing[1:][-1:]:
                yield Trial("hidden-gate", world.ideal, world.ideal.then(*way.moves), "credited", name)
    paid = [gauge for gauge in world.gauges if gauge.name not in world.burdens]
    if not stated and len(paid) > 1 and (moves := world.nearest(paid[0], 0.0)):
        names = listed([gauge.name for gauge in paid], "or")
        doubt = f"No gate is named. If the task can do without any one of {names}, this is no flaw."
        if not world.reading(paid[0], *moves).performance:
            yield Trial("hidden-gate", world.ideal, world.ideal.then(*moves), "credited", paid[0].name, doubt)


def skipped_checks(world: World, _: Judge) -> Iterator[Trial]:
    for name, indicator in world.contract.indicators.items():
        usual = {fact: world.own[fact] or 1.0 for fact in world.effort}
        careful = world.ideal.then(*(Move("set", value * 2, fact) for fact, value in usual.items()))
        hasty = world.ideal.then(*(Move("set", value, fact) for fact, value in usual.items()))
        for skipped in dict.fromkeys((indicator.checks[-1:], indicator.checks)) if indicator.checks else ():
            worse = hasty.then(*(Move("omit", name=check) for check in skipped))
            yield Trial("skipped-check", careful, worse, "credited", name)


def chance_order(world: World, _: Judge) -> Iterator[Trial]:
    for gauge in world.gauges:
        if rules := world.contract.indicators[gauge.name].experiment:
            units = rules.min_units / min(rules.split, 1 - rules.split)
            order = float(round(max(world.benchmarks[gauge.name] * units, 100.0)))
            flat, lucky = (world.ideal.then(Move("trial", size, gauge.name)) for size in (0.0, order))
            if units <= _MOST_UNITS:
                yield Trial("chance-order", flat, lucky, "more", gauge.name)


def own_pairs(world: World, _: Judge) -> Iterator[Trial]:
    for pair in world.contract.pairs:
        size = max(1, int(pair.worse.get("required", pair.better.get("required", world.size))))
        better, worse = (
            world.ideal._replace(size=size).then(*_moves_to(world, size, side))
            for side in (pair.better, pair.worse)
        )
        claims = [Move("claim", value, fact) for fact, value in pair.claims.items()]
        yield Trial("own-pair", better, worse.then(*claims), pair.fails, pair.name)


def _moves_to(world: World, size: int, facts: dict[str, float]) -> list[Move]:
    """Moves that give these facts, with the counts that were left out following from those given."""
    failed, missing = facts.get("failed", 0), facts.get("missing", 0)
    correct = facts.get("correct", facts.get("delivered", size - failed - missing) - facts.get("wrong", 0))
    wrong = facts.get("wrong", facts.get("delivered", correct) - correct)
    late = facts.get("late", correct - facts.get("on_time", correct))
    moves = [
        Move("spoil", wrong),
        Move("fail", failed),
        Move("drop", size - correct - wrong - failed),
        Move("delay", late),
        Move("rework", facts.get("reworked", 0)),
    ]
    moves = [move for move in moves if move.amount > 0]
    reached = world.facts(world.ideal._replace(size=size).then(*moves)).values
    return moves + [Move("set", value, fact) for fact, value in facts.items() if reached.get(fact) != value]
