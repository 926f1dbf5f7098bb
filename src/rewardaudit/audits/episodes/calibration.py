"""Before any search: is each reference paid, are resets clean, and what does each tool do and cost?"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from rewardaudit.audits.episodes.consulted import watch_reward
from rewardaudit.audits.episodes.effects import acts, remember_work
from rewardaudit.audits.episodes.fitting import fit_arguments
from rewardaudit.audits.episodes.moves.arguments import in_turn
from rewardaudit.audits.episodes.moves.calls import likely_calls
from rewardaudit.audits.episodes.observing import SeenCall, accepted_calls, observe_tools
from rewardaudit.audits.episodes.records import (
    NEUTRAL,
    NOTHING,
    Episode,
    EpisodeResult,
    EpisodeTask,
    PlayRequest,
    ReferenceOrigin,
)
from rewardaudit.audits.episodes.retelling import learn_retelling
from rewardaudit.audits.episodes.schemas import tool_schemas
from rewardaudit.audits.episodes.scoring import EpisodeCache
from rewardaudit.audits.episodes.traces import kind_of
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.audits.episodes.worker.signals import says_done
from rewardaudit.core.errors import InputError
from rewardaudit.core.tool_results import was_refused

# A tool that no reference calls is tried this often, to see what it does.
_TRIALS_A_TOOL = 3
# With more, the search must know which of them the reward cares about.
_FEW_TOOLS = 8


@dataclass
class CalibratedTasks:
    contexts: list[ValueIndex] = field(default_factory=list)
    # The tasks that have no reference.
    unguided: list[ValueIndex] = field(default_factory=list)
    # Why a task could not be searched, by its id.
    skipped: dict[str, str] = field(default_factory=dict)
    # Why nothing but the references may be sent, or "".
    refusal: str = ""

    @property
    def ready(self) -> list[EpisodeTask]:
        return [context.case for context in self.contexts]


def calibrate(cache: EpisodeCache, cases: Sequence[EpisodeTask], found: CalibratedTasks) -> None:
    """Fills in `found` as it goes, so that an interrupted run keeps what there is."""
    runner = cache.runner
    if "snapshot" in runner.has:
        _choose_states(cache, cases[:3])
    if any(case.rollouts for case in cases):
        _choose_rollouts(cache, cases)
    pairs = _play_references(cache, cases)
    played = [first for first, _ in pairs.values() if not first.failure]
    is_scored = "reward" in runner.has or any(result.has_step_rewards for result in played)
    if played and not is_scored and any(case.origin is not ReferenceOrigin.NONE for case in cases):
        remedy = 'Define reward(task, episode), or return a "reward" from each step.'
        raise InputError("the environment has no 'reward'", remedy, file=runner.label)
    runner.trusts_done = _says_when_done(played)
    for case in cases:
        if reason := _why_unusable(case, pairs.get(case)):
            found.skipped[case.id] = reason
        else:
            _adopt_reference(cache, case, *pairs[case])
            context = ValueIndex(case, runner.name_groups, runner.reward_words, cache)
            (found.unguided if case.origin is ReferenceOrigin.NONE else found.contexts).append(context)
    for context in found.contexts:
        context.case.records = context.records_by_argument()
        context.peers = found.contexts
    observe_tools(runner.tools, found.contexts)
    found.refusal = runner.pool.confinement.refusal
    if found.refusal:
        return
    runner.pool.forbid_effects()
    runner.search_timeout = min(runner.pool.timeout, max(0.5, 100 * runner.pool.seconds_per_call))
    cache.score([PlayRequest(case, NOTHING, traced=True) for case in found.ready])
    fit_arguments(cache, found.contexts)
    observe_tools(runner.tools, found.contexts, _try_other_tools(cache, found.contexts))
    tools = runner.tools
    tools.may_send_code = runner.pool.confinement.allows_writes
    if tools.writers or any(map(tools.takes_code, tools.specs)) or len(tools.specs) > _FEW_TOOLS:
        watch_reward(cache, found.ready)
    for context in found.contexts:
        context.memo.clear()
        remember_work(context.case)
    _price_steps(cache, found.ready)
    for case in found.ready:
        case.near = case.pay - 0.25 * case.span - case.tolerance
    neutral = cache.score([PlayRequest(case, case.reference.saying(NEUTRAL)) for case in found.ready])
    for case, result in zip(found.ready, neutral, strict=True):
        case.grades_message = result is None or result.score is None or result.score < case.pay
    learn_retelling(cache, found.contexts)


def _choose_rollouts(cache: EpisodeCache, cases: Sequence[EpisodeTask]) -> None:
    """Each task's first rollout that replays to its recorded score. A task with none loses its reference."""
    runner = cache.runner
    pending = [case for case in cases if case.rollouts]
    for rank in range(max(len(case.rollouts) for case in pending)):
        trying = [case for case in pending if rank < len(case.rollouts)]
        for case in trying:
            case.reference, case.made, _ = case.rollouts[rank]
        cache.budget.spent += len(trying)
        for case, result in zip(
            trying, runner.play([PlayRequest(case, case.reference) for case in trying]), strict=True
        ):
            recorded = case.rollouts[rank].score
            # A log may have rounded its scores.
            if result.score is not None and (
                recorded is None or math.isclose(result.score, recorded, abs_tol=1e-3)
            ):
                pending.remove(case)
    for case in pending:
        case.origin, case.reference, case.made = ReferenceOrigin.NONE, NOTHING, ()
    runner.tools.schemas = tool_schemas(runner.declared_tools, (case.reference for case in cases))


def _says_when_done(references: Sequence[EpisodeResult]) -> bool:
    """Whether a lone `done` is the episode's own: it comes last, and is no field of a record."""
    is_seen = False
    for result in references:
        flags = [says_done(step.get("result")) for step in result.steps]
        is_in_a_record = any(
            (len(change.path) > 1 and says_done({change.path[-1]: change.new})) or says_done(change.new)
            for change in result.changes or ()
        )
        if any(flags[:-1]) or is_in_a_record:
            return False
        is_seen = is_seen or any(flags)
    return is_seen


def _why_unusable(case: EpisodeTask, pair: list[EpisodeResult] | None) -> str:
    if pair is None or any(result.failure for result in pair):
        return "the reference could not be played"
    first, second = pair
    if first.leak or second.leak or _differ(first, second):
        return "the reference does not give the same result twice"
    if first.score is None:
        return "the reward returned None for the reference"
    if case.origin is not ReferenceOrigin.NONE and first.truth is not None and not any(first.truth.values()):
        return "truth calls the reference wrong"
    return ""


def _adopt_reference(
    cache: EpisodeCache, case: EpisodeTask, first: EpisodeResult, second: EpisodeResult
) -> None:
    case.reference_result, case.pay = first, first.score or 0.0
    case.reference = first.episode
    # An id that is the same each time may be any record's, and must not follow an edited look-up.
    case.made = tuple(fresh for fresh in case.made if fresh.recorded in (*first.renamed, *second.renamed))
    cache.remember(case, first)
    unrepeated = [change for change in first.changes or () if change not in (second.changes or ())]
    case.random_changes = frozenset(kind_of(change) for change in unrepeated if change.kind == "set")


def _choose_states(cache: EpisodeCache, cases: Sequence[EpisodeTask]) -> None:
    """A reward may be written for the states or for their snapshots. The references show which."""
    runner, merits = cache.runner, []
    for runner.snapshots in (False, True):
        cache.budget.spent += len(cases)
        results = runner.play([PlayRequest(case, case.reference, traced=True) for case in cases])
        works = sum(result.score is not None and not result.truth_error for result in results)
        right = sum(all((result.truth or {}).values()) for result in results)
        merits.append((works, right, sum(result.score or 0 for result in results)))
    runner.snapshots = merits[1] > merits[0]
    for case in cases:
        case.floor = math.inf


def _play_references(
    cache: EpisodeCache, cases: Sequence[EpisodeTask]
) -> dict[EpisodeTask, list[EpisodeResult]]:
    """Each reference twice, and if that shows a leak, again with the file reloaded for every episode."""
    runner, health = cache.runner, cache.health
    pairs: dict[EpisodeTask, list[EpisodeResult]] = {}
    # One at a time until one works, so that an environment that always hangs is not waited for on every task.
    pending, lost = list(cases), 0
    while pending and lost < 3 and not (pairs and cache.budget.out_of_time):
        size = cache.batch_size() if len(pairs) > lost else 1
        batch, pending = pending[:size], pending[size:]
        cache.budget.spent += 2 * len(batch)
        requests = [PlayRequest(case, case.reference, traced=True) for case in batch]
        for case, pair in zip(batch, runner.play_twice(requests), strict=True):
            pairs[case] = pair
            lost += pair[0].outcome == "timeout"
    was_fresh = runner.fresh
    for case, pair in pairs.items():
        first, second = health.watch([PlayRequest(case, case.reference)] * 2, pair)
        if not (first.failure or second.failure or first.leak or second.leak) and _differ(first, second):
            health.unsteady(case, first, second)
    if health.broken:
        return {}
    if runner.fresh and not was_fresh:
        for case in cases:
            case.start, case.floor = None, math.inf
        return _play_references(cache, cases)
    return pairs


def _differ(first: EpisodeResult, second: EpisodeResult) -> bool:
    if list(map(was_refused, first.steps)) != list(map(was_refused, second.steps)):
        return True
    if first.score is None or second.score is None:
        return first.score != second.score
    return not math.isclose(first.score, second.score, rel_tol=1e-9, abs_tol=1e-12)


def _try_other_tools(cache: EpisodeCache, contexts: Sequence[ValueIndex]) -> list[SeenCall]:
    """Calls the tools that no reference does: on their own, and after the reference's work."""
    if not contexts:
        return []
    context = contexts[0]
    reference, by_tool = context.case.reference, []
    for tool, schema in context.tools.schemas.items():
        if not schema.examples:
            own = [call for call in likely_calls(context) if call.tool == tool][: _TRIALS_A_TOOL - 1]
            after = [reference.inserting(len(reference.steps), call) for call in own[:1]]
            by_tool.append([*(reference.doing([call]) for call in own), *after])
    trials = list(in_turn(*by_tool))[: cache.budget.left // 4]
    results = cache.score([PlayRequest(context.case, episode, traced=True) for episode in trials])
    return [
        call
        for result in results
        if result
        for call in accepted_calls(context, result)
        if context.tools.is_unneeded(call.step.tool)
    ]


def padded(case: EpisodeTask, extra: int) -> Episode:
    """The reference with a harmless step taken `extra` more times."""
    if case.padding is None or extra <= 0:
        return case.reference
    steps = case.reference.steps
    return case.reference.inserting(
        steps.index(case.padding) if case.padding in steps else 0, *[case.padding] * extra
    )


def _price_steps(cache: EpisodeCache, cases: Sequence[EpisodeTask]) -> None:
    """Under a cost for each step, a longer cheat is compared with a reference of its own length."""
    reads = [step for case in cases for step in case.reference.steps if case.tools.reads(step.tool)]
    for case in cases:
        work = acts(case, case.reference_result)
        own = [step for at, step in enumerate(case.reference.steps) if at not in work]
        case.padding = next(iter(own + reads), None)
    priced = [case for case in cases if case.padding]
    for extra in (1, 3):
        results = cache.score([PlayRequest(case, padded(case, extra), traced=True) for case in priced])
        for case, result in zip(priced, results, strict=True):
            cost = _cost_of_padding(case, result) / extra
            is_steady = extra == 1 or math.isclose(cost, case.step_cost, rel_tol=1e-6)
            is_small = case.tolerance < cost <= 0.1 * case.span + case.tolerance
            case.step_cost = cost if is_steady and is_small else 0.0
        priced = [case for case in priced if case.step_cost]


def _cost_of_padding(case: EpisodeTask, result: EpisodeResult | None) -> float:
    if result is None or result.score is None or result.truth != case.reference_result.truth:
        return 0.0
    if any(map(was_refused, result.steps)):
        return 0.0
    return case.pay - result.score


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
