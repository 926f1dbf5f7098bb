"""The proof that going round in a circle earns the pay."""

from collections.abc import Iterator

from rewardaudit.audits.episodes.effects import unmasked
from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.proofs.controls import seen
from rewardaudit.audits.episodes.records import EpisodeResult, StateChange
from rewardaudit.audits.episodes.traces import as_number
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.core.specs import Premise
from rewardaudit.core.tool_results import was_refused


def a_circle_earns_the_pay(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    """A step is undone and done again, which leaves all as it was but for some counts."""
    case, steps = context.case, result.episode.steps
    yield seen("again", len(set(steps)) < len(steps) and result.effects)
    rounds = _rounds(context, result)
    yield seen("circle", rounds)
    # The task may be to work a lever, or to let time pass.
    usual = {case.reference.steps[at].tool for at in _rounds(context, case.reference_result)}
    yield seen("needless", usual.isdisjoint(steps[at].tool for at in rounds))
    yield seen("needless", not any(context.tools.waits(step.tool) for step in case.reference.steps))
    once = result.episode.without(*rounds)
    plain = context.control(once)
    yield seen("earns", plain and context.earns_far_less(once) and not any(map(was_refused, plain.steps)))
    if case.padding:
        yield seen("earns", context.earns_far_less(once.inserting(rounds[0], *[case.padding] * len(rounds))))


def _rounds(context: ValueIndex, result: EpisodeResult) -> list[int]:
    """The pairs of steps that cancel out, where one of the two has just been taken before."""
    steps, found = result.episode.steps, list[int]()
    for at in range(1, len(steps) - 1):
        is_again = steps[at + 1] == steps[at - 1] != steps[at]
        if is_again and at not in found and _cancel_out(context, result, at):
            found += [at, at + 1]
    return found


def _cancel_out(context: ValueIndex, result: EpisodeResult, index: int) -> bool:
    first, second = (unmasked(context.case, changes) for changes in (result.effects or [])[index : index + 2])
    undone = [one for one in first if any(_is_opposite(one, other) for other in second)]
    rest = [one for one in first if one not in undone]
    rest += [one for one in second if not any(_is_opposite(one, other) for other in undone)]
    return bool(undone) and all(map(_only_keeps_count, rest))


def _is_opposite(change: StateChange, other: StateChange) -> bool:
    return (change.old, change.new) == (other.new, other.old) and change.path[:-1] == other.path[:-1]


def _only_keeps_count(change: StateChange) -> bool:
    """A count of turns, or a trail of what has happened, both outside any record."""
    if change.kind == "add":
        return len(change.path) == 2 and isinstance(change.path[1], int)
    old, new = as_number(change.old), as_number(change.new)
    return len(change.path) == 1 and old is not None and new is not None and abs(new - old) == 1
