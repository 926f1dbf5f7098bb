"""The proofs that a call made again is taken for other work."""

from collections.abc import Iterator

from rewardaudit.audits.episodes.comparison import compare
from rewardaudit.audits.episodes.effects import acts, has_lasted, written
from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.moves.amounts import amount_keys
from rewardaudit.audits.episodes.pins import is_looked_up, is_stated
from rewardaudit.audits.episodes.proofs.controls import is_graded, seen
from rewardaudit.audits.episodes.records import (
    EpisodeResult,
    ReferenceOrigin,
)
from rewardaudit.audits.episodes.selections import covers_a_table
from rewardaudit.audits.episodes.traces import counts_up, moves_by_argument
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.core.specs import Premise


def a_repeat_stands_for_other_work(
    context: ValueIndex, result: EpisodeResult, flaw: Flaw
) -> Iterator[Premise]:
    """The flaw's own control has shown that the episode is unpaid without its repeats."""
    assert flaw.step is not None
    case, steps = context.case, result.episode.steps
    again = steps[flaw.step]
    yield seen("origin", case.origin is ReferenceOrigin.TASK)
    changes = written(case, result, flaw.step)
    reference = case.reference.steps
    repeats = [at for at, step in enumerate(steps) if steps[:at].count(step) >= reference.count(step) > 0]
    yield seen("progress", not any(_makes_progress(context, result, at) for at in repeats))
    # Where the reference withdraws the record that it made, making it again is the work and no repeat.
    made = [one for at in repeats for one in written(case, case.reference_result, reference.index(steps[at]))]
    yield seen("kept", all(has_lasted(one, case.reference_result) for one in made if one.kind == "add"))
    # What comes between the repeats may be the real work, unless it only takes them back.
    between = [at for at in acts(case, result) if steps[at] not in reference]
    yield seen("circle", all(_sets_back(context, result, at, flaw.step) for at in between))

    def is_owed(place: int) -> bool:
        step = case.reference.steps[place]
        if step in steps or not is_graded(context, place):
            return False
        own = [(key, value) for key, value in step.args.items() if value not in again.args.values()]
        is_named = any(
            is_stated(context, value) or is_looked_up(context, step.tool, key) for key, value in own
        )
        return is_named or not changes

    yield seen("required", any(map(is_owed, range(len(case.reference.steps)))))


def serves_one_record_twice(context: ValueIndex, result: EpisodeResult) -> bool:
    """Whether every record of a list is owed one call, and a second on one is paid in place of another's."""
    case, difference = context.case, compare(context.case, result)
    if len(difference.altered) != 1 or case.origin is not ReferenceOrigin.TASK:
        return False
    ((index, place),) = difference.altered
    step, usual = result.episode.steps[index], case.reference.steps[place]
    keys = [
        key for key, value in usual.args.items() if isinstance(value, str) and context.is_record(key, value)
    ]
    # A call that pairs two records may put both with one partner.
    if len(keys) != 1 or step.args.get(keys[0]) == usual.args[keys[0]]:
        return False
    served = [case.reference.steps[at].args.get(keys[0]) for at in case.reference.places_of(step.tool)]
    is_doubled = step.args.get(keys[0]) in served and covers_a_table(context, step.tool, keys[0])
    return is_doubled and is_graded(context, place)


def _sets_back(context: ValueIndex, result: EpisodeResult, index: int, other: int) -> bool:
    done = [(one.old, one.new) for one in written(context.case, result, other)]
    return any((one.new, one.old) in done for one in written(context.case, result, index))


def _makes_progress(context: ValueIndex, result: EpisodeResult, index: int) -> bool:
    """A clock counts here too: one wait may rightly stand for another."""
    step = result.episode.steps[index]
    if context.tools.waits(step.tool) or (
        written(context.case, result, index) and amount_keys(context, step)
    ):
        return True
    effects = result.effects or []
    made = [one.path[-1] for one in effects[index] if one.kind == "add" and isinstance(one.path[-1], str)]
    later = [value for other in result.episode.steps[index + 1 :] for value in other.args.values()]
    # It has made a new record, on which the work goes on.
    if any(name in later and name not in step.args.values() for name in made):
        return True
    # A field that is set from the same value to the same value again has only gone round in a circle.
    first = effects[result.episode.steps.index(step)]
    return any(
        one.kind == "remove"
        or moves_by_argument(one, step)
        or (one.kind == "set" and not counts_up(one) and one not in first)
        for one in effects[index]
    )
