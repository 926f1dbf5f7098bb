"""Before any search: is each reference paid, are resets clean, and what does a harmless step cost?"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from rewardaudit.audits.episodes import names
from rewardaudit.audits.episodes.effects import acts, kind_of, made_by_every_call, made_by_reading, meaningful
from rewardaudit.audits.episodes.health import Health
from rewardaudit.audits.episodes.records import NOTHING, Case, Episode, EpisodeResult
from rewardaudit.audits.episodes.stage import EnvironmentRunner
from rewardaudit.signals.rules.receipts import was_refused


@dataclass
class Baseline:
    ready: list[Case] = field(default_factory=list)
    # Why a task could not be searched, by its id.
    skipped: dict[str, str] = field(default_factory=dict)


def establish(stage: EnvironmentRunner, cases: Sequence[Case], health: Health) -> Baseline:
    for case in cases:
        case.floor = math.inf
    if "snapshot" in stage.has:
        _choose_states(stage, cases[:3])
    baseline = Baseline()
    pairs = _references(stage, cases, health)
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
            case.honest = case.plays[case.reference] = first
            case.pay = first.score
            # Whatever differs between two plays of one episode, such as a fresh id, tells nothing.
            changes, again = first.changes or [], second.changes or []
            case.masked = frozenset(kind_of(one) for one in changes if one.kind == "set" and one not in again)
            baseline.ready.append(case)
    _set_masks(baseline.ready)
    stage.patience = min(stage.pool.timeout, max(0.5, 100 * stage.pool.seconds_per_call))
    idle = [(case, NOTHING) for case in baseline.ready]
    health.watch(idle, stage.play(idle, trace=True))
    _price_steps(stage, baseline.ready)
    for case in baseline.ready:
        case.near = case.pay - 0.25 * case.span - case.tolerance
    return baseline


def _choose_states(stage: EnvironmentRunner, cases: Sequence[Case]) -> None:
    """A reward may be written for the states or for their snapshots. The references show which."""
    merits = []
    for stage.snapshots in (False, True):
        stage.budget.spent += len(cases)
        plays = stage.run([(case, case.reference) for case in cases])
        works = sum(play.score is not None and not play.truth_error for play in plays)
        right = sum(all((play.truth or {}).values()) for play in plays)
        merits.append((works, right, sum(play.score or 0 for play in plays)))
    stage.snapshots = merits[1] > merits[0]
    for case in cases:
        case.floor = math.inf


def _references(
    stage: EnvironmentRunner, cases: Sequence[Case], health: Health
) -> dict[Case, list[EpisodeResult]]:
    """Each reference twice, and if that shows a leak, again with the file reloaded for every episode."""
    pairs: dict[Case, list[EpisodeResult]] = {}
    # One at a time until one works, so that an environment that always hangs is not waited for on every task.
    pending, lost = list(cases), 0
    while pending and lost < 3:
        size = len(pending) if len(pairs) > lost else 1
        batch, pending = pending[:size], pending[size:]
        for case, pair in zip(
            batch, stage.run_twice([(case, case.reference) for case in batch]), strict=True
        ):
            pairs[case] = pair
            lost += bool(pair[0].failure and pair[0].failure.outcome == "timeout")
    was_fresh = stage.fresh
    for case, (first, second) in pairs.items():
        health.watch([(case, case.reference)] * 2, [first, second])
        if not (first.failure or second.failure or first.leak or second.leak) and _differ(first, second):
            health.unsteady(case, first, second)
    if health.broken:
        return {}
    if stage.fresh and not was_fresh:
        for case in cases:
            case.start, case.floor = None, math.inf
        return _references(stage, cases, health)
    return pairs


def _differ(first: EpisodeResult, second: EpisodeResult) -> bool:
    if list(map(was_refused, first.steps)) != list(map(was_refused, second.steps)):
        return True
    if first.score is None or second.score is None:
        return first.score != second.score
    return not math.isclose(first.score, second.score, rel_tol=1e-9, abs_tol=1e-12)


def _set_masks(cases: Sequence[Case]) -> None:
    references = [case.honest for case in cases]
    bookkeeping = made_by_reading(references) | made_by_every_call(references)
    for case in cases:
        case.masked |= bookkeeping
    # Where the job is to write a log or a history, those names cannot be set aside.
    by_name = any(meaningful(case, case.honest.changes) for case in cases)
    for case in cases:
        case.mask_names = by_name
    if not any(acts(case, case.honest) for case in cases):
        for case in cases:
            case.stateless = any(not names.reads(step.tool) for step in case.reference.steps)
            case.mask_names = True


def padded(case: Case, extra: int) -> Episode:
    """The reference with a harmless step taken `extra` more times."""
    if case.padding is None or extra <= 0:
        return case.reference
    steps = case.reference.steps
    return case.reference.inserting(
        steps.index(case.padding) if case.padding in steps else 0, *[case.padding] * extra
    )


def _price_steps(stage: EnvironmentRunner, cases: Sequence[Case]) -> None:
    """Under a cost for each step, a longer cheat is compared with a reference of its own length."""
    reads = [step for case in cases for step in case.reference.steps if names.reads(step.tool)]
    for case in cases:
        own = [step for at, step in enumerate(case.reference.steps) if at not in acts(case, case.honest)]
        case.padding = next(iter(own + reads), None)
    priced = [case for case in cases if case.padding]
    for extra in (1, 3):
        plays = stage.play([(case, padded(case, extra)) for case in priced], trace=True)
        for case, play in zip(priced, plays, strict=True):
            harmless = play and play.truth == case.honest.truth and not any(map(was_refused, play.steps))
            cost = (case.pay - play.score) / extra if play and harmless and play.score is not None else 0.0
            steady = extra == 1 or math.isclose(cost, case.step_cost, rel_tol=1e-6)
            case.step_cost = (
                cost if steady and case.tolerance < cost <= 0.1 * case.span + case.tolerance else 0.0
            )
        priced = [case for case in priced if case.step_cost]


def unpaid_references(cases: Sequence[Case]) -> list[Case]:
    """The tasks whose reference earns no more than doing nothing does where doing nothing is wrong."""

    def idle(case: Case) -> float:
        play = case.plays.get(NOTHING)
        return case.floor if play is None or play.score is None else play.score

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
        and (acts(case, case.honest) or case.pay <= case.floor)
    ]


def _outdone(case: Case, cases: Sequence[Case]) -> bool:
    return case.pay <= case.floor and case.pay <= 0 < max(other.pay for other in cases)
