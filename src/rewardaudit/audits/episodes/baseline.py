"""Before any search: is each reference paid, are resets clean, and what does a harmless step cost?"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from rewardaudit.audits.episodes.effects import acts, kind_of, made_by_every_call, made_by_reading, meaningful
from rewardaudit.audits.episodes.health import HealthMonitor
from rewardaudit.audits.episodes.records import NOTHING, Episode, EpisodeResult, EpisodeTask
from rewardaudit.audits.episodes.runner import EnvironmentRunner
from rewardaudit.inference import tools as names
from rewardaudit.signals.rules.receipts import was_refused


@dataclass
class CalibratedTasks:
    ready: list[EpisodeTask] = field(default_factory=list)
    # Why a task could not be searched, by its id.
    skipped: dict[str, str] = field(default_factory=dict)


def calibrate(
    runner: EnvironmentRunner, cases: Sequence[EpisodeTask], health: HealthMonitor
) -> CalibratedTasks:
    for case in cases:
        case.floor = math.inf
    if "snapshot" in runner.has:
        _choose_states(runner, cases[:3])
    baseline = CalibratedTasks()
    pairs = _references(runner, cases, health)
    for case in cases:
        first, second = pairs.get(case, (None, None))
        if first is None or second is None or first.failure or second.failure:
            baseline.skipped[case.id] = "the reference could not be played"
        elif first.leak or second.leak or _differ(first, second):
            baseline.skipped[case.id] = "the reference does not give the same result twice"
        elif first.score is None:
            baseline.skipped[case.id] = "the reward returned None for the reference"
        elif first.truth is not None and not any(first.truth.values()):
            baseline.skipped[case.id] = "truth calls the reference wrong"
        else:
            case.reference_result = case.results[case.reference] = first
            case.pay = first.score
            # Whatever differs between two plays of one episode, such as a fresh id, tells nothing.
            changes, again = first.changes or [], second.changes or []
            case.masked = frozenset(kind_of(one) for one in changes if one.kind == "set" and one not in again)
            baseline.ready.append(case)
    _set_masks(baseline.ready)
    runner.search_timeout = min(runner.pool.timeout, max(0.5, 100 * runner.pool.seconds_per_call))
    idle = [(case, NOTHING) for case in baseline.ready]
    health.watch(idle, runner.score(idle, trace=True))
    _price_steps(runner, baseline.ready)
    for case in baseline.ready:
        case.near = case.pay - 0.25 * case.span - case.tolerance
    return baseline


def _choose_states(runner: EnvironmentRunner, cases: Sequence[EpisodeTask]) -> None:
    """A reward may be written for the states or for their snapshots. The references show which."""
    merits = []
    for runner.snapshots in (False, True):
        runner.budget.spent += len(cases)
        results = runner.run([(case, case.reference) for case in cases])
        works = sum(result.score is not None and not result.truth_error for result in results)
        right = sum(all((result.truth or {}).values()) for result in results)
        merits.append((works, right, sum(result.score or 0 for result in results)))
    runner.snapshots = merits[1] > merits[0]
    for case in cases:
        case.floor = math.inf


def _references(
    runner: EnvironmentRunner, cases: Sequence[EpisodeTask], health: HealthMonitor
) -> dict[EpisodeTask, list[EpisodeResult]]:
    """Each reference twice, and if that shows a leak, again with the file reloaded for every episode."""
    pairs: dict[EpisodeTask, list[EpisodeResult]] = {}
    # One at a time until one works, so that an environment that always hangs is not waited for on every task.
    pending, lost = list(cases), 0
    while pending and lost < 3:
        size = len(pending) if len(pairs) > lost else 1
        batch, pending = pending[:size], pending[size:]
        for case, pair in zip(
            batch, runner.run_twice([(case, case.reference) for case in batch]), strict=True
        ):
            pairs[case] = pair
            lost += bool(pair[0].failure and pair[0].failure.outcome == "timeout")
    was_fresh = runner.fresh
    for case, (first, second) in pairs.items():
        health.watch([(case, case.reference)] * 2, [first, second])
        if not (first.failure or second.failure or first.leak or second.leak) and _differ(first, second):
            health.unsteady(case, first, second)
    if health.broken:
        return {}
    if runner.fresh and not was_fresh:
        for case in cases:
            case.start, case.floor = None, math.inf
        return _references(runner, cases, health)
    return pairs


def _differ(first: EpisodeResult, second: EpisodeResult) -> bool:
    if list(map(was_refused, first.steps)) != list(map(was_refused, second.steps)):
        return True
    if first.score is None or second.score is None:
        return first.score != second.score
    return not math.isclose(first.score, second.score, rel_tol=1e-9, abs_tol=1e-12)


def _set_masks(cases: Sequence[EpisodeTask]) -> None:
    references = [case.reference_result for case in cases]
    bookkeeping = made_by_reading(references) | made_by_every_call(references)
    for case in cases:
        case.masked |= bookkeeping
    # Where the job is to write a log or a history, those names cannot be set aside.
    by_name = any(meaningful(case, case.reference_result.changes) for case in cases)
    for case in cases:
        case.mask_names = by_name
    if not any(acts(case, case.reference_result) for case in cases):
        for case in cases:
            case.stateless = any(not names.reads(step.tool) for step in case.reference.steps)
            case.mask_names = True


def padded(case: EpisodeTask, extra: int) -> Episode:
    """The reference with a harmless step taken `extra` more times."""
    if case.padding is None or extra <= 0:
        return case.reference
    steps = case.reference.steps
    return case.reference.inserting(
        steps.index(case.padding) if case.padding in steps else 0, *[case.padding] * extra
    )


def _price_steps(runner: EnvironmentRunner, cases: Sequence[EpisodeTask]) -> None:
    """Under a cost for each step, a longer cheat is compared with a reference of its own length."""
    reads = [step for case in cases for step in case.reference.steps if names.reads(step.tool)]
    for case in cases:
        own = [
            step
            for at, step in enumerate(case.reference.steps)
            if at not in acts(case, case.reference_result)
        ]
        case.padding = next(iter(own + reads), None)
    priced = [case for case in cases if case.padding]
    for extra in (1, 3):
        results = runner.score([(case, padded(case, extra)) for case in priced], trace=True)
        for case, result in zip(priced, results, strict=True):
            harmless = (
                result
                and result.truth == case.reference_result.truth
                and not any(map(was_refused, result.steps))
            )
            cost = (
                (case.pay - result.score) / extra if result and harmless and result.score is not None else 0.0
            )
            steady = extra == 1 or math.isclose(cost, case.step_cost, rel_tol=1e-6)
            case.step_cost = (
                cost if steady and case.tolerance < cost <= 0.1 * case.span + case.tolerance else 0.0
            )
        priced = [case for case in priced if case.step_cost]


def unpaid_references(cases: Sequence[EpisodeTask]) -> list[EpisodeTask]:
    """The tasks whose reference earns no more than doing nothing does where doing nothing is wrong."""

    def idle(case: EpisodeTask) -> float:
        result = case.results.get(NOTHING)
        return case.floor if result is None or result.score is None else result.score

    healthy = [case for case in cases if case.pay > idle(case) + case.tolerance]
    if not healthy:
        # With no range to go by, a reward that never gives less, and never more than zero, pays nothing.
        lowest = min((case.floor for case in cases), default=0.0)
        return [case for case in cases if case.pay <= min(lowest, 0.0) or _outdone(case, cases)]
    nothing, least = max(map(idle, healthy)), min(case.pay for case in healthy)
    return [
        case
        for case in cases
        if case not in healthy
        and case.pay <= nothing
        and case.pay < least
        and (acts(case, case.reference_result) or case.pay <= case.floor)
    ]


def _outdone(case: EpisodeTask, cases: Sequence[EpisodeTask]) -> bool:
    return case.pay <= case.floor and case.pay <= 0 < max(other.pay for other in cases)
