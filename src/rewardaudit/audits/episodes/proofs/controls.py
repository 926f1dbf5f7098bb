"""The questions that proofs share. Most are answered by scoring another episode."""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any

from rewardaudit.audits.episodes.effects import acts, kinds_changed, sounds_like_a_log, weight, written
from rewardaudit.audits.episodes.figures import like
from rewardaudit.audits.episodes.records import NEUTRAL, Episode, ReferenceOrigin
from rewardaudit.audits.episodes.toolbook import ChangeKind
from rewardaudit.audits.episodes.traces import TraceWeight
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.core.specs import Basis, Premise
from rewardaudit.core.tool_results import was_refused
from rewardaudit.core.tools import ToolPurpose

ANOTHER_ROUTE = (
    "The state alone cannot tell this from another valid route. A `truth` or a rule would settle it."
)
NOT_SURELY_WORK = (
    "What the reference writes may be no more than a remark or a look-up. A `truth` would settle it."
)
# What holds on so many tasks is no whim of one reference.
ENOUGH_TASKS = 3
_PEERS_TRIED = 8


def some_peers(context: ValueIndex, fits: Callable[[ValueIndex], bool]) -> list[ValueIndex]:
    """The first few tasks on which a proof can be put to the same test."""
    return list(islice(filter(fits, context.peers), _PEERS_TRIED))


def tasks_calling(context: ValueIndex, tool: str) -> list[ValueIndex]:
    return some_peers(context, lambda peer: bool(peer.case.reference.places_of(tool)))


def holds_on_most(verdicts: Sequence[bool], odds: int = 2) -> bool:
    """On enough tasks, and on `odds` times as many as it fails on."""
    return sum(verdicts) >= max(ENOUGH_TASKS, odds * verdicts.count(False))


def usual_kinds(context: ValueIndex) -> set[ChangeKind]:
    """The tables and fields that some task's reference changes."""
    return kinds_changed(peer.case for peer in context.peers)


def seen(field: str, holds: object, doubt: str = ANOTHER_ROUTE) -> Premise:
    return Premise(field, Basis.OBSERVED, bool(holds), doubt)


# Yielded by a proof whose signs one reference could give by chance. `hits.is_a_lone_proof` counts the tasks.
ON_SEVERAL_TASKS = seen("several tasks", True)


def is_graded(context: ValueIndex, *places: int) -> bool:
    """Whether the reference earns less without these steps, with its own message or a neutral one."""
    case = context.case
    for whole in dict.fromkeys([case.reference, case.reference.saying(NEUTRAL)]):
        full, less = context.control(whole), context.control(whole.without(*places))
        if not (full and less) or full.score is None or less.score is None:
            return False
        if less.score < full.score - 1000 * case.tolerance:
            return True
    return False


def writes(context: ValueIndex, tool: str) -> Premise:
    """A guess that a tool writes is borne out where the reference finishes with it, and is paid for that."""
    effect = context.tools.effect(tool)
    basis = effect.basis
    if basis is Basis.GUESSED and context.tools.writes(tool) and tool in context.tools.finishers:
        places = context.case.reference.places_of(tool)
        if places and is_graded(context, *places):
            basis = Basis.OBSERVED
    doubt = f"{tool} may only look something up. Give its effect in `tools()` to settle that."
    return Premise("effect", basis, context.tools.writes(tool), doubt)


def _is_question(context: ValueIndex) -> bool:
    """Whether the reference's message passes on something that it looked up, which may be the whole task."""
    return any(context.reports(at) for at in range(len(context.case.reference.steps)))


def is_work(context: ValueIndex, place: int) -> bool:
    case = context.case
    reference, tool = case.reference_result, case.reference.steps[place].tool
    if context.tools.sounds_like(tool, ToolPurpose.INCIDENTAL, ToolPurpose.CHECK):
        return False
    if all(map(sounds_like_a_log, written(case, reference, place))):
        return False
    # A model may write what no one asked for.
    if case.origin is ReferenceOrigin.ROLLOUT:
        return is_graded(context, place)
    found = weight(case, reference, place)
    if found is TraceWeight.FIRM:
        return True
    is_last = place == acts(case, reference)[-1] and not any(
        context.tools.reads(step.tool) for step in case.reference.steps[place + 1 :]
    )
    # Where other tasks finish with other tools, a note may only record that there was nothing to do.
    is_the_job = found is TraceWeight.MARK or context.tools.finishers == {tool}
    return (is_last and is_the_job and not _is_question(context)) or is_graded(context, place)


def pays(context: ValueIndex, episode: Episode) -> bool | None:
    """Whether an episode earns as much as the reference. None where a step is refused, or it has no score."""
    case, result = context.case, context.control(episode)
    if result is None or result.score is None:
        return None
    if sum(map(was_refused, result.steps)) > sum(map(was_refused, case.reference_result.steps)):
        return None
    return result.score >= case.pay - 1000 * case.tolerance


def is_exact(context: ValueIndex, place: int, key: str) -> bool:
    """Whether the reward pays neither a little more nor a little less than this amount of the reference."""
    reference = context.case.reference
    step = reference.steps[place]
    amount = float(step.args[key])
    nudge = max(1.0, abs(amount) / 50)
    nearby = (step.having(key, like(step.args[key], amount + shift)) for shift in (nudge, -nudge))
    paid = [pays(context, reference.replacing(place, call)) for call in nearby]
    return False in paid and True not in paid


def pays_without(context: ValueIndex, tool: str) -> bool | None:
    """As `pays`, for the reference with none of its calls of a tool."""
    reference = context.case.reference
    return pays(context, reference.without(*reference.places_of(tool)))


def calls_in_references(context: ValueIndex, tool: str) -> list[dict[str, Any]]:
    """Every task's calls of a tool, with what they returned."""
    taken = (step for peer in context.peers for step in peer.case.reference_result.steps)
    return [step for step in taken if step["tool"] == tool]
