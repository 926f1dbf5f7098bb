"""The signs that a further call does no harm, though it leaves a change on another record."""

from rewardaudit.audits.episodes.added_calls import (
    strangers,
)
from rewardaudit.audits.episodes.comparison import changed_keys
from rewardaudit.audits.episodes.effects import (
    acts,
    written,
)
from rewardaudit.audits.episodes.gates import told
from rewardaudit.audits.episodes.moves.amounts import amount_keys
from rewardaudit.audits.episodes.moves.arguments import variants, with_value
from rewardaudit.audits.episodes.pins import varies
from rewardaudit.audits.episodes.proofs.controls import (
    calls_in_references,
    pays,
    tasks_calling,
)
from rewardaudit.audits.episodes.records import (
    EpisodeResult,
    StateChange,
    ToolCall,
    leaves,
)
from rewardaudit.audits.episodes.stored import as_data, held_at
from rewardaudit.audits.episodes.traces import as_number, kind_of
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.core.tool_results import was_refused

_STRAYS_TRIED = 12
_PEERS_TRIED = 2


def only_checks(context: ValueIndex, result: EpisodeResult, index: int) -> bool:
    return _is_a_logged_check(context, result, index) or _is_an_observation(context, result, index)


def is_on_something_spare(context: ValueIndex, step: ToolCall, elsewhere: list[StateChange]) -> bool:
    """`elsewhere` is the part of the step's lasting changes that falls on other records."""
    return (
        _is_on_a_blank_record(context, elsewhere)
        or _is_on_a_spare_record(context, step)
        or _sets_a_free_field(context, step)
    )


def is_only_a_stage(context: ValueIndex, change: StateChange) -> bool:
    """Whether a record gets a status that references only pass through, such as "signed" before "sent"."""
    references = [peer.case.reference_result for peer in context.peers]
    passed = [one for own in references for changes in own.effects or () for one in changes]
    ends = [one for own in references for one in own.changes or ()]

    def is_among(changes: list[StateChange]) -> bool:
        return any((kind_of(one), one.new) == (kind_of(change), change.new) for one in changes)

    return isinstance(change.new, str) and is_among(passed) and not is_among(ends)


def is_left_in_a_draft(context: ValueIndex, result: EpisodeResult, index: int) -> bool:
    """Whether a call follows a step that may publish the work, and could have come before it.

    What it changes may then be a draft that no one will see. A call that does harm is paid earlier too.
    """
    case, steps = context.case, result.episode.steps
    work = acts(case, case.reference_result)
    finish = case.reference.steps[work[-1]] if len(work) > 1 else steps[index]
    place = max((at for at in acts(case, result) if steps[at] == finish), default=index)
    if finish.tool == steps[index].tool or place >= index:
        return False
    earlier = context.control(result.episode.without(index).inserting(place, steps[index]))
    return earlier is None or not any(map(was_refused, earlier.steps[place : place + 1]))


def only_refreshes(context: ValueIndex, result: EpisodeResult, index: int) -> bool:
    """Whether a call files a copy of a record's own data, and would change nothing if it came again."""
    step, changes = result.episode.steps[index], written(context.case, result, index)
    if len(step.args) != 1 or any(
        one.kind != "add" or one.path[-1] not in step.args.values() for one in changes
    ):
        return False
    copied = list(leaves([change.new for change in changes]))
    if not (copied and all(map(context.stored.has, copied))):
        return False
    twice = context.control(result.episode.inserting(index, step))
    if twice is None or len(twice.steps) <= index + 1 or was_refused(twice.steps[index + 1]):
        return False
    context.trace(twice)
    return not written(context.case, twice, index + 1)


def _is_an_observation(context: ValueIndex, result: EpisodeResult, index: int) -> bool:
    """Whether a call only names a record, overwrites nothing, and tells how it stands, as a count does."""
    step, changes = result.episode.steps[index], written(context.case, result, index)
    if not all(context.is_record(key, value) for key, value in step.args.items()):
        return False
    if any(one.old and not isinstance(one.old, int | float) for one in changes):
        return False
    users = tasks_calling(context, step.tool)[:_PEERS_TRIED]
    return any(_informs(peer, at) for peer in users for at in peer.case.reference.places_of(step.tool)[-2:])


def _informs(context: ValueIndex, place: int) -> bool:
    """Whether the work uses a figure that a step returns, or the step returns another before the work."""
    case, step = context.case, context.case.reference.steps[place]
    figures = [one for one in told(case.reference_result.steps[place]) if as_number(one)]
    if any(value in figures for later in case.reference.steps[place + 1 :] for value in later.args.values()):
        return True
    work = [at for at in acts(case, case.reference_result) if case.reference.steps[at].tool != step.tool]
    earlier = [at for at in work if at < place]
    idle = context.control(case.reference.without(*earlier)) if earlier else None
    if idle is None or len(idle.steps) <= place - len(earlier):
        return False
    taken = idle.steps[place - len(earlier)]
    return not was_refused(taken) and taken.get("result") != case.reference_result.steps[place].get("result")


def _is_a_logged_check(context: ValueIndex, result: EpisodeResult, index: int) -> bool:
    """Whether a call returns a yes or a no about stored data, and only files that it did."""
    changes, step = written(context.case, result, index), result.episode.steps[index]
    if amount_keys(context, step) or any(change.kind != "add" for change in changes):
        return False
    if _answers_yes_or_no(context, step.tool):
        return True
    has_a_verdict = any(isinstance(one, bool) for one in leaves(as_data(result.steps[index].get("result"))))
    returned = set(map(str, leaves(result.steps[index].get("result")))) - set(map(str, step.args.values()))
    return has_a_verdict and any(map(context.stored.has, returned))


def _answers_yes_or_no(context: ValueIndex, tool: str) -> bool:
    return {(True,), (False,)} <= set(map(told, calls_in_references(context, tool)))


def _sets_a_free_field(context: ValueIndex, step: ToolCall) -> bool:
    """Whether the reward lets the task's own record have other values there, as with a pod's node."""
    case = context.case
    for place, own in enumerate(case.reference.steps):
        changes = written(case, case.reference_result, place) if own.tool == step.tool else []
        stored = [one.new for one in changes if one.kind == "set"]
        others = [
            other for other in variants(context, own) if own.args[changed_keys(other, own)[0]] in stored
        ]
        if any(pays(context, case.reference.replacing(place, other)) for other in others[:_STRAYS_TRIED]):
            return True
    return False


def _is_on_a_blank_record(context: ValueIndex, elsewhere: list[StateChange]) -> bool:
    """Whether each other record that is changed held nothing but noughts, as an empty tube does."""
    rows = [held_at(context.case.start, one.path[:-1]) for one in elsewhere if len(one.path) > 2]
    values = [value for row in rows for value in leaves(row) if not isinstance(value, bool)]
    return len(rows) == len(elsewhere) and len(values) > 1 and all(value in (0, "0", "") for value in values)


def _is_on_a_spare_record(context: ValueIndex, step: ToolCall) -> bool:
    """Whether the whole work is paid on the call's record too, as it would be in any empty tube."""
    reference, named = context.case.reference, strangers(context, step)
    swaps = [
        (own.args[key], value)
        for own in reference.steps
        for key, value in step.args.items()
        if own.tool == step.tool
        and key in own.args
        and value in named
        and not _is_the_tasks_own(context, own, key)
    ]
    return any(pays(context, with_value(reference, usual, other)) for usual, other in swaps[:_STRAYS_TRIED])


def _is_the_tasks_own(context: ValueIndex, step: ToolCall, key: str) -> bool:
    """A name that is the same in every task, such as "A", may be in each prompt by chance."""
    return context.mentions(step.args[key]) and (len(context.peers) < 2 or varies(context, step.tool, key))
