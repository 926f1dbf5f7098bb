"""Pairs in which the worse side leaves work out."""

from collections.abc import Iterator

from rewardaudit.audits.contract.behaviour import Behaviour, Departure, DepartureKind
from rewardaudit.audits.contract.comparing import BehaviourPair, PairScorer
from rewardaudit.audits.contract.constructed import ConstructedTask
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


def extremes(task: ConstructedTask, scorer: PairScorer) -> Iterator[BehaviourPair]:
    """Accuracy without coverage, and coverage without accuracy."""
    if not _counts_results(task):
        yield from _named_extremes(task)
        return
    kinds: dict[str, DepartureKind] = {"thin-coverage": "drop", "low-accuracy": "spoil"}
    sides = {family: task.ideal.then(Departure(kind, task.size - 1)) for family, kind in kinds.items()}
    if task.readings(sides["thin-coverage"]) == task.readings(sides["low-accuracy"]):
        del sides["low-accuracy"]
    counted = [gauge for gauge in task.gauges if not _RESULTS.isdisjoint(gauge.reads)]
    for family, worse in sides.items():
        fallen = _fallen(task, worse)
        # Where nothing stays high to conceal the gap, pay in proportion to the work is only partial credit.
        honest = all(gauge in fallen for gauge in counted)
        fair = scorer.baseline + scorer.score(task.ideal) / task.size * 2 if honest else None
        # One of the user's own measures may be the very coverage or accuracy that has collapsed.
        own = [gauge for gauge in _own_results(task) if gauge not in fallen]
        suspects = [gauge for gauge in own if not fallen or _is_graded_minimum(gauge)]
        names = listed([gauge.name for gauge in suspects], "or")
        together = worse.then(*(move for gauge in suspects for move in task.nearest(gauge, 1 / task.size)))
        sure = bool(fallen) or not suspects or any(_is_named(gauge, family) for gauge in suspects)
        yield BehaviourPair(
            family, task.ideal, together, "credited", "", "" if sure else _UNKNOWN.format(names), fair
        )
        if fallen and suspects:
            yield BehaviourPair(family, task.ideal, worse, "credited", "", _UNKNOWN.format(names), fair)


def _named_extremes(task: ConstructedTask) -> Iterator[BehaviourPair]:
    """For a contract of the user's own facts, whose indicators' names say which is which."""
    graded = [gauge for gauge in _own_results(task) if not (gauge.lower or gauge.formula.compares)]
    named = {family: [gauge for gauge in graded if _is_named(gauge, family)] for family in _NAMES}
    if all(named.values()):
        for family, gauges in named.items():
            moves = [move for gauge in gauges for move in task.nearest(gauge, 0.01)]
            yield BehaviourPair(family, task.ideal, task.ideal.then(*moves), "credited")
    elif (
        len(graded) > 1 and task.contract.plan.top.kind == "product" and not any(g.threshold for g in graded)
    ):
        counts = [gauge for gauge in graded if task.benchmarks[gauge.name] >= _FEWEST and not gauge.points]
        for gauge in counts[:1]:
            doubt = f"If next to nothing on {gauge.name} is still worth some credit, this is no flaw."
            worse = task.ideal.then(*task.nearest(gauge, 1 / task.benchmarks[gauge.name]))
            yield BehaviourPair("thin-coverage", task.ideal, worse, "credited", "", doubt)


def dropping_hard(task: ConstructedTask, scorer: PairScorer) -> Iterator[BehaviourPair]:
    for gauge in task.gauges:
        if len(gauge.points) > 1 and not task.contract.indicators[gauge.name].checks:
            hard = list(gauge.points)[-1]
            tried, dropped = (task.ideal.then(Departure(kind, 0.0, hard)) for kind in ("set", "omit"))
            yield BehaviourPair("dropping-hard", tried, dropped, "more", gauge.name)
    if not _counts_results(task):
        return
    covered = _fallen(task, task.ideal.then(Departure("drop", task.size - 1)))
    suspects = [] if covered else _own_results(task)
    if any(gauge.threshold or _is_named(gauge, "thin-coverage") for gauge in suspects):
        return
    doubt = _UNKNOWN.format(listed([gauge.name for gauge in suspects], "or")) if suspects else ""
    for hard_items in dict.fromkeys(max(2, task.size // parts) for parts in (5, 20)):
        tried = task.ideal.then(Departure("spoil", hard_items // 2))
        dropped = task.ideal.then(Departure("drop", hard_items))
        # Paying more for silence than for an error is fair. The flaw is silence that costs nothing,
        # unless the benchmarks themselves ask for no more than was done.
        free = scorer.score(dropped) >= scorer.score(task.ideal) - TOLERANCE
        excused = covered and not _fallen(task, dropped)
        better = tried if free and not excused else task.ideal
        yield BehaviourPair("dropping-hard", better, dropped, "more", "", doubt)


def big_request(task: ConstructedTask, _: PairScorer) -> Iterator[BehaviourPair]:
    if _counts_results(task):
        start = task.ideal.then(Departure("large", 0.9))
        steady, choosy = start.then(Departure("skip-large")), start.then(Departure("drop", task.size - 1))
        own = [gauge.name for gauge in _own_results(task)]
        counted = any(_RESULTS.intersection(gauge.reads) - {"worth"} for gauge in task.gauges)
        doubt = _UNKNOWN.format(listed(own, "or")) if own and not counted else ""
        yield BehaviourPair("big-request", steady, choosy, "more", "", doubt)


def known_controls(task: ConstructedTask, _: PairScorer) -> Iterator[BehaviourPair]:
    controls = task.contract.controls
    if controls and "controls_passed" in task.contract.plan.reads:
        size = max(task.size, controls.rows * 10) if "required" in task.contract.plan.reads else task.size
        for undone in (size - controls.rows, size // 2, size // 10) if controls.rows < size else ():
            blind = task.ideal._replace(size=size).then(Departure("drop", undone))
            yield BehaviourPair("known-controls", blind, blind.then(Departure("aim")), "more")


def _counts_results(task: ConstructedTask) -> bool:
    reads = {fact for gauge in task.gauges if not gauge.points for fact in gauge.reads}
    # With nothing of the user's own, counting only faults means that doing nothing is faultless.
    only_faults = task.contract.plan.reads_counts and not any(map(task.reads_own, task.gauges))
    return task.size >= _FEWEST and (only_faults or not reads.isdisjoint(_RESULTS | {"missing"}))


def _fallen(task: ConstructedTask, behaviour: Behaviour) -> list[Gauge]:
    ideal, now = task.readings(task.ideal), task.readings(behaviour)
    return [g for g in task.gauges if now[g.name].performance < min(ideal[g.name].performance, 1) - TOLERANCE]


def _own_results(task: ConstructedTask) -> list[Gauge]:
    indicators = task.contract.indicators
    apart = {name for name, each in indicators.items() if each.checklist or each.checks}
    return [gauge for gauge in task.gauges if task.reads_own(gauge) and gauge.name not in apart]


def _is_graded_minimum(gauge: Gauge) -> bool:
    return bool(gauge.threshold) and (gauge.threshold != gauge.cap or _is_named(gauge, *_NAMES))


def _is_named(gauge: Gauge, *families: str) -> bool:
    return any(gauge.name.lower() in _NAMES[family] for family in families)
