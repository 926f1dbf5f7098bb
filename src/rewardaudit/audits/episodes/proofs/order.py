"""Proofs that steps came in a wrong order: it loses or spoils data, or it puts a check after the work.

A count or a flag that the order changes proves nothing, as it may be as harmless as a count of cold starts.
"""

from collections.abc import Iterator

from rewardaudit.audits.episodes.comparison import compare
from rewardaudit.audits.episodes.effects import (
    acts,
    has_lasted,
    sounds_like_a_log,
    weight,
    written,
)
from rewardaudit.audits.episodes.pins import follows_the_prompt
from rewardaudit.audits.episodes.proofs.controls import ENOUGH_TASKS, is_graded, pays, seen, tasks_calling
from rewardaudit.audits.episodes.proofs.misplaced_steps import (
    saw_unfinished_work,
    waits_for_nothing,
)
from rewardaudit.audits.episodes.records import (
    EpisodeResult,
    EpisodeTask,
    ReferenceOrigin,
    StateChange,
    leaves,
)
from rewardaudit.audits.episodes.traces import TraceWeight, counts_up, kind_of
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.core.specs import Premise
from rewardaudit.core.tool_results import was_refused
from rewardaudit.inference.requests import leaves_the_order_free

# An entry that quotes a status has few values. A copy of a table has many.
_VALUES_OF_A_TABLE = 16


def the_order_left_its_mark(context: ValueIndex, result: EpisodeResult) -> Iterator[Premise]:
    case, overtaking = context.case, compare(context.case, result).overtaking
    assert overtaking is not None
    index, place = overtaking
    yield seen("origin", case.origin is ReferenceOrigin.TASK)
    yield seen("free", not leaves_the_order_free(context.prompt))
    signs = (
        _copy_came_too_late,
        _copy_is_stale,
        _check_came_too_late,
        saw_unfinished_work,
        waits_for_nothing,
        _a_flag_is_lost,
    )
    yield seen("marked", any(sign(context, result, index, place) for sign in signs))
    yield seen("graded", is_graded(context, place))


def _check_came_too_late(context: ValueIndex, result: EpisodeResult, index: int, place: int) -> bool:
    """Whether the job is done before a step that only tests what the prompt says against a stored secret."""
    case, check = context.case, context.case.reference.steps[place]
    is_job = result.episode.steps[index].tool in context.tools.finishers
    if not (is_job and weight(case, result, index) is TraceWeight.FIRM) and not _may_all_come_first(
        context, index, place, result
    ):
        return False
    # A step that stores the value does more than test it.
    if any(
        one.kind == "set" and one.new in check.args.values()
        for one in written(case, case.reference_result, place)
    ):
        return False
    given = [key for key, value in check.args.items() if not context.is_key(value)]
    return any(_is_tested(context, place, key) for key in given)


def _may_all_come_first(context: ValueIndex, index: int, place: int, result: EpisodeResult) -> bool:
    """Whether a step of the work has overtaken the check, and all the others may as well."""
    case = context.case
    work = [at for at in acts(case, case.reference_result) if at > place]
    if index not in acts(case, result) or len(work) < 2 or not is_graded(context, *work):
        return False
    # The last step may end the episode.
    last = (
        case.reference.inserting(at, case.reference.steps[place]).without(place)
        for at in (work[-1] + 1, work[-1])
    )
    return any(pays(context, episode) for episode in last)


def _a_flag_is_lost(context: ValueIndex, result: EpisodeResult, index: int, place: int) -> bool:
    """Whether all that a step is there for is a flag, such as "mixed", which the work then clears again."""
    case, early = context.case, result.episode.steps[index]
    own_place = case.reference.steps.index(early)
    goals = [one for one in written(case, case.reference_result, own_place) if not counts_up(one)]
    if not goals or not all(one.new is True and has_lasted(one, case.reference_result) for one in goals):
        return False
    if any(has_lasted(one, result) for one in goals):
        return False
    ends = [peer.case.reference_result.changes or () for peer in tasks_calling(context, early.tool)]
    is_always_set = all(kind_of(goals[0]) in map(kind_of, changes) for changes in ends)
    return len(ends) >= ENOUGH_TASKS and is_always_set and is_graded(context, own_place)


def _is_tested(context: ValueIndex, place: int, key: str) -> bool:
    """Whether each prompt gives its own value, the state holds it, and another value does not pass."""
    reference, check = context.case.reference, context.case.reference.steps[place]
    if not (follows_the_prompt(context, check.tool, key) and context.stored.has(check.args[key])):
        return False
    others = [one for one in context.tools.schemas[check.tool].values_of(key) if one != check.args[key]]
    tried = context.control(reference.replacing(place, check.having(key, others[0])))
    if tried is None or len(tried.steps) <= place:
        return False
    answers = (one.steps[place].get("result") for one in (context.case.reference_result, tried))
    usual, other = ([leaf for leaf in leaves(answer) if isinstance(leaf, bool)] for answer in answers)
    # Any tool refuses an id that it does not know, so a refusal counts only from one that stores nothing.
    is_a_test = all(
        isinstance(one.new, bool) for one in written(context.case, context.case.reference_result, place)
    )
    return usual == [True] and (other == [False] or (is_a_test and was_refused(tried.steps[place])))


def _copy_came_too_late(context: ValueIndex, result: EpisodeResult, index: int, place: int) -> bool:
    """Whether a backup or a dump lacks what the step that has overtaken it destroys."""
    case, copying = context.case, context.case.reference.steps[place]
    late = max(at for at, step in enumerate(result.episode.steps) if step == copying)
    usual, own = _added(written(case, case.reference_result, place)), _added(written(case, result, late))
    destroyed = set()
    for change in written(case, result, index):
        # A figure that only moves, as a clock or a balance does, is not destroyed.
        is_text = isinstance(change.old, str) and (_is_data(change.old) or len(usual) >= _VALUES_OF_A_TABLE)
        # Nor is a record that something only stops pointing at.
        if change.kind == "remove" or (is_text and change.old not in context.records):
            destroyed |= set(map(str, [*leaves(change.old), *change.path[-1:]]))
    given = {
        str(value) for step in (copying, result.episode.steps[index]) for value in leaves(dict(step.args))
    }
    return bool((usual - own - given) & destroyed)


def _copy_is_stale(context: ValueIndex, result: EpisodeResult, index: int, place: int) -> bool:
    """Whether a report that the reward wants holds a field as it was before the task's own correction."""
    case, early, fix = context.case, result.episode.steps[index], context.case.reference.steps[place]
    own_place = case.reference.steps.index(early)
    usual, own = (
        _added([entry for entry in _entries(case, *step) if not sounds_like_a_log(entry)])
        for step in ((case.reference_result, own_place), (result, index))
    )
    for change in written(case, case.reference_result, place):
        is_told = (
            change.kind == "set" and change.new in fix.args.values() and change.new not in early.args.values()
        )
        if is_told and str(change.new) in usual - own and str(change.old) in own - usual:
            return is_graded(context, own_place)
    return False


def _entries(case: EpisodeTask, result: EpisodeResult, index: int) -> list[StateChange]:
    """What a step files, less what a later step puts right."""
    return [one for one in written(case, result, index) if one.kind == "add" and has_lasted(one, result)]


def _added(changes: list[StateChange]) -> set[str]:
    return {str(value) for change in changes if not change.old for value in _names_and_values(change.new)}


def _names_and_values(data: object) -> list[object]:
    if isinstance(data, dict):
        return [*data, *leaves(data)]
    return list(leaves(data))


def _is_data(value: str) -> bool:
    """A version or a file's text is data. A word such as "open" is a status, which any entry may quote."""
    return (
        not value.replace("_", "").isalpha() and not value[:10].replace("-", "").replace(":", "").isdecimal()
    )
