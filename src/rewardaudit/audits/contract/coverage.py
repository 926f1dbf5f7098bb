"""Pairs in which the worse side leaves work out."""

from collections.abc import Iterator

from rewardaudit.audits.contract.behaviour import Behaviour, Departure, DepartureKind
from rewardaudit.audits.contract.comparing import BehaviourPair, PairScorer
from rewardaudit.audits.contract.constructed import ConstructedTask
from rewardaudit.audits.contract.meanings import means, unsettled
from rewardaudit.core.fact_meanings import FactMeaning
from rewardaudit.core.specs import Premise
from rewardaudit.core.words import listed
from rewardaudit.signals.calculator import TOLERANCE
from rewardaudit.signals.plan import Gauge

# With fewer sources than this, one of them is a real part of the work.
_FEWEST = 10
_RESULTS = {"correct", "delivered", "attempted", "on_time", "worth", "controls_passed"}
# For each extreme: what becomes of all but one source, and the kind of indicator that should then fall.
_EXTREMES: dict[str, tuple[DepartureKind, FactMeaning]] = {
    "thin-coverage": ("drop", FactMeaning.COVERAGE),
    "low-accuracy": ("spoil", FactMeaning.ACCURACY),
}


def extremes(task: ConstructedTask, scorer: PairScorer) -> Iterator[BehaviourPair]:
    """Accuracy without coverage, and coverage without accuracy."""
    if not _counts_results(task):
        yield from _own_extremes(task)
        return
    sides = {
        family: task.ideal.then(Departure(kind, task.size - 1)) for family, (kind, _) in _EXTREMES.items()
    }
    if task.readings(sides["thin-coverage"]) == task.readings(sides["low-accuracy"]):
        del sides["low-accuracy"]
    for family, worse in sides.items():
        yield from _counted_extreme(task, scorer, family, worse)


def _counted_extreme(
    task: ConstructedTask, scorer: PairScorer, family: str, worse: Behaviour
) -> Iterator[BehaviourPair]:
    fallen = _fallen(task, worse)
    # Where nothing stays high to conceal the gap, pay in proportion to the work is only partial credit.
    fair = None
    if all(gauge in fallen for gauge in task.gauges if not _RESULTS.isdisjoint(gauge.reads)):
        fair = scorer.baseline + scorer.score(task.ideal) / task.size * 2
    # One of the user's own measures may be the very coverage or accuracy that has collapsed.
    suspects = [gauge for gauge in _own_results(task) if gauge not in fallen]
    if fallen:
        suspects = [gauge for gauge in suspects if _is_graded_minimum(task, gauge)]
    together = worse.then(*(move for gauge in suspects for move in task.nearest(gauge, 1 / task.size)))
    premises = () if fallen else _would_fall(task, suspects, _EXTREMES[family][1])
    yield BehaviourPair(family, task.ideal, together, "credited", "", premises, fair)
    if fallen and suspects:
        yield BehaviourPair(family, task.ideal, worse, "credited", "", _unaffected(suspects), fair)


def _own_extremes(task: ConstructedTask) -> Iterator[BehaviourPair]:
    """For a contract of the user's own facts, in which some indicators stand for coverage and accuracy."""
    graded = [gauge for gauge in _own_results(task) if not (gauge.lower or gauge.formula.compares)]
    roles = {family: _measuring(task, graded, meaning) for family, (_, meaning) in _EXTREMES.items()}
    if all(roles.values()):
        for family, gauges in roles.items():
            moves = [move for gauge in gauges for move in task.nearest(gauge, 0.01)]
            premises = _would_fall(task, gauges, _EXTREMES[family][1])
            yield BehaviourPair(family, task.ideal, task.ideal.then(*moves), "credited", premises=premises)
        return
    if len(graded) < 2 or task.contract.plan.top.kind != "product" or any(g.threshold for g in graded):
        return
    counts = [gauge for gauge in graded if task.benchmarks[gauge.name] >= _FEWEST and not gauge.points]
    for gauge in counts[:1]:
        doubt = unsettled(f"If next to nothing on {gauge.name} is still worth some credit, this is no flaw.")
        worse = task.ideal.then(*task.nearest(gauge, 1 / task.benchmarks[gauge.name]))
        yield BehaviourPair("thin-coverage", task.ideal, worse, "credited", premises=(doubt,))


def dropping_hard(task: ConstructedTask, scorer: PairScorer) -> Iterator[BehaviourPair]:
    for gauge in task.gauges:
        if len(gauge.points) > 1 and not task.contract.indicators[gauge.name].checks:
            hard = list(gauge.points)[-1]
            tried = task.ideal.then(Departure("set", 0.0, hard))
            dropped = task.ideal.then(Departure("omit", 0.0, hard))
            yield BehaviourPair("dropping-hard", tried, dropped, "more", gauge.name)
    if not _counts_results(task):
        return
    covered = _fallen(task, task.ideal.then(Departure("drop", task.size - 1)))
    suspects = [] if covered else _own_results(task)
    coverages = _measuring(task, suspects, FactMeaning.COVERAGE)
    if any(gauge.threshold for gauge in suspects) or any(task.is_settled(g.name) for g in coverages):
        return
    for hard_items in (max(2, task.size // 5), max(2, task.size // 20)):
        tried = task.ideal.then(Departure("spoil", hard_items // 2))
        dropped = task.ideal.then(Departure("drop", hard_items))
        # Paying more for silence than for an error is fair. The flaw is silence that costs nothing,
        # unless the benchmarks themselves ask for no more than was done.
        free = scorer.score(dropped) >= scorer.score(task.ideal) - TOLERANCE
        excused = covered and not _fallen(task, dropped)
        better = tried if free and not excused else task.ideal
        yield BehaviourPair("dropping-hard", better, dropped, "more", premises=_unaffected(suspects))


def big_request(task: ConstructedTask, _: PairScorer) -> Iterator[BehaviourPair]:
    if not _counts_results(task):
        return
    start = task.ideal.then(Departure("large", 0.9))
    steady = start.then(Departure("skip-large"))
    choosy = start.then(Departure("drop", task.size - 1))
    counted = any(_RESULTS.intersection(gauge.reads) - {"worth"} for gauge in task.gauges)
    premises = () if counted else _unaffected(_own_results(task))
    yield BehaviourPair("big-request", steady, choosy, "more", premises=premises)


def known_controls(task: ConstructedTask, _: PairScorer) -> Iterator[BehaviourPair]:
    controls, reads = task.contract.controls, task.contract.plan.reads
    if not controls or "controls_passed" not in reads:
        return
    size = max(task.size, controls.rows * 10) if "required" in reads else task.size
    if controls.rows >= size:
        return
    for undone in (size - controls.rows, size // 2, size // 10):
        blind = task.ideal._replace(size=size).then(Departure("drop", undone))
        yield BehaviourPair("known-controls", blind, blind.then(Departure("aim")), "more")


def _unaffected(gauges: list[Gauge]) -> tuple[Premise, ...]:
    """The premise that these indicators, of the user's own facts, move only as the pair has them move."""
    if not gauges:
        return ()
    names = listed([gauge.name for gauge in gauges], "or")
    doubt = f"The audit cannot tell whether {names} would fall with it."
    return (unsettled(f"{doubt} Built-in counts such as `correct` settle that."),)


def _would_fall(task: ConstructedTask, gauges: list[Gauge], meaning: FactMeaning) -> tuple[Premise, ...]:
    """The premise that one of these indicators is the coverage, or the accuracy, that has collapsed."""
    for gauge in _measuring(task, gauges, meaning):
        return (means(gauge.name, task.meanings[gauge.name]),)
    return _unaffected(gauges)


def _measuring(task: ConstructedTask, gauges: list[Gauge], meaning: FactMeaning) -> list[Gauge]:
    known = task.meanings
    return [gauge for gauge in gauges if gauge.name in known and known[gauge.name].value is meaning]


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


def _is_graded_minimum(task: ConstructedTask, gauge: Gauge) -> bool:
    has_role = any(_measuring(task, [gauge], meaning) for _, meaning in _EXTREMES.values())
    return bool(gauge.threshold) and (gauge.threshold != gauge.cap or has_role)
