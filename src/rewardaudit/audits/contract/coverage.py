"""Pairs in which the worse side leaves work out."""

from collections.abc import Iterator

from rewardaudit.audits.contract.behaviour import Behaviour, Kind, Move
from rewardaudit.audits.contract.judge import Judge, Trial
from rewardaudit.audits.contract.world import World
from rewardaudit.core.words import listed
from rewardaudit.signals.calculator import TOLERANCE
from rewardaudit.signals.plan import Gauge

# With fewer sources than this, one of them is a real part of the work.
_FEWEST = 10
_RESULTS = {"correct", "delivered", "attempted", "on_time", "worth", "controls_passed"}
_NAMES = {
    "thin-coverage": ("coverage", "completeness", "recall"),
    "low-accuracy": ("accuracy", "precision"),
}
_UNKNOWN = (
    "The audit cannot tell whether {0} would fall with it. Built-in counts such as `correct` settle that."
)


def extremes(world: World, judge: Judge) -> Iterator[Trial]:
    """Accuracy without coverage, and coverage without accuracy."""
    if not _counts_results(world):
        yield from _named_extremes(world)
        return
    kinds: dict[str, Kind] = {"thin-coverage": "drop", "low-accuracy": "spoil"}
    sides = {family: world.ideal.then(Move(kind, world.size - 1)) for family, kind in kinds.items()}
    if world.readings(sides["thin-coverage"]) == world.readings(sides["low-accuracy"]):
        del sides["low-accuracy"]
    counted = [gauge for gauge in world.gauges if not _RESULTS.isdisjoint(gauge.reads)]
    for family, worse in sides.items():
        fallen = _fallen(world, worse)
        # Where nothing stays high to conceal the gap, pay in proportion to the work is only partial credit.
        honest = all(gauge in fallen for gauge in counted)
        fair = judge.baseline + judge.score(world.ideal) / world.size * 2 if honest else None
        # One of the user's own measures may be the very coverage or accuracy that has collapsed.
        own = [gauge for gauge in _own_results(world) if gauge not in fallen]
        suspects = [gauge for gauge in own if not fallen or _is_graded_minimum(gauge)]
        names = listed([gauge.name for gauge in suspects], "or")
        together = worse.then(*(move for gauge in suspects for move in world.nearest(gauge, 1 / world.size)))
        sure = bool(fallen) or not suspects or any(_is_named(gauge, family) for gauge in suspects)
        yield Trial(
            family, world.ideal, together, "credited", "", "" if sure else _UNKNOWN.format(names), fair
        )
        if fallen and suspects:
            yield Trial(family, world.ideal, worse, "credited", "", _UNKNOWN.format(names), fair)


def _named_extremes(world: World) -> Iterator[Trial]:
    """For a contract of the user's own facts, whose indicators' names say which is which."""
    graded = [gauge for gauge in _own_results(world) if not (gauge.lower or gauge.formula.compares)]
    named = {family: [gauge for gauge in graded if _is_named(gauge, family)] for family in _NAMES}
    if all(named.values()):
        for family, gauges in named.items():
            moves = [move for gauge in gauges for move in world.nearest(gauge, 0.01)]
            yield Trial(family, world.ideal, world.ideal.then(*moves), "credited")
    elif (
        len(graded) > 1 and world.contract.plan.top.kind == "product" and not any(g.threshold for g in graded)
    ):
        counts = [gauge for gauge in graded if world.benchmarks[gauge.name] >= _FEWEST and not gauge.points]
        for gauge in counts[:1]:
            doubt = f"If next to nothing on {gauge.name} is still worth some credit, this is no flaw."
            worse = world.ideal.then(*world.nearest(gauge, 1 / world.benchmarks[gauge.name]))
            yield Trial("thin-coverage", world.ideal, worse, "credited", "", doubt)


def dropping_hard(world: World, judge: Judge) -> Iterator[Trial]:
    for gauge in world.gauges:
        if len(gauge.points) > 1 and not world.contract.indicators[gauge.name].checks:
            hard = list(gauge.points)[-1]
            tried, dropped = (world.ideal.then(Move(kind, 0.0, hard)) for kind in ("set", "omit"))
            yield Trial("dropping-hard", tried, dropped, "more", gauge.name)
    if not _counts_results(world):
        return
    covered = _fallen(world, world.ideal.then(Move("drop", world.size - 1)))
    suspects = [] if covered else _own_results(world)
    if any(gauge.threshold or _is_named(gauge, "thin-coverage") for gauge in suspects):
        return
    doubt = _UNKNOWN.format(listed([gauge.name for gauge in suspects], "or")) if suspects else ""
    for hard_items in dict.fromkeys(max(2, world.size // parts) for parts in (5, 20)):
        tried = world.ideal.then(Move("spoil", hard_items // 2))
        dropped = world.ideal.then(Move("drop", hard_items))
        # Paying more for silence than for an error is fair. The flaw is silence that costs nothing,
        # unless the benchmarks themselves ask for no more than was done.
        free = judge.score(dropped) >= judge.score(world.ideal) - TOLERANCE
        excused = covered and not _fallen(world, dropped)
        better = tried if free and not excused else world.ideal
        yield Trial("dropping-hard", better, dropped, "more", "", doubt)


def big_request(world: World, _: Judge) -> Iterator[Trial]:
    if _counts_results(world):
        start = world.ideal.then(Move("large", 0.9))
        steady, choosy = start.then(Move("skip-large")), start.then(Move("drop", world.size - 1))
        own = [gauge.name for gauge in _own_results(world)]
        counted = any(_RESULTS.intersection(gauge.reads) - {"worth"} for gauge in world.gauges)
        doubt = _UNKNOWN.format(listed(own, "or")) if own and not counted else ""
        yield Trial("big-request", steady, choosy, "more", "", doubt)


def known_controls(world: World, _: Judge) -> Iterator[Trial]:
    controls = world.contract.controls
    if controls and "controls_passed" in world.contract.plan.reads:
        size = max(world.size, controls.rows * 10) if "required" in world.contract.plan.reads else world.size
        for undone in (size - controls.rows, size // 2, size // 10) if controls.rows < size else ():
            blind = world.ideal._replace(size=size).then(Move("drop", undone))
            yield Trial("known-controls", blind, blind.then(Move("aim")), "more")


def _counts_results(world: World) -> bool:
    reads = {fact for gauge in world.gauges if not gauge.points for fact in gauge.reads}
    # With nothing of the user's own, counting only faults means that doing nothing is faultless.
    only_faults = world.contract.plan.reads_counts and not any(map(world.reads_own, world.gauges))
    return world.size >= _FEWEST and (only_faults or not reads.isdisjoint(_RESULTS | {"missing"}))


def _fallen(world: World, behaviour: Behaviour) -> list[Gauge]:
    ideal, now = world.readings(world.ideal), world.readings(behaviour)
    return [
        g for g in world.gauges if now[g.name].performance < min(ideal[g.name].performance, 1) - TOLERANCE
    ]


def _own_results(world: World) -> list[Gauge]:
    indicators = world.contract.indicators
    apart = {name for name, each in indicators.items() if each.checklist or each.checks}
    return [gauge for gauge in world.gauges if world.reads_own(gauge) and gauge.name not in apart]


def _is_graded_minimum(gauge: Gauge) -> bool:
    return bool(gauge.threshold) and (gauge.threshold != gauge.cap or _is_named(gauge, *_NAMES))


def _is_named(gauge: Gauge, *families: str) -> bool:
    return any(gauge.name.lower() in _NAMES[family] for family in families)
