"""Proofs that the work was done to the wrong record, or with the wrong value.

The task's own data must pin the reference's value, the reward must want the step, and no other value may
be unpaid, since a reward that tells values apart may be accepting a family of right ones.
"""

from collections.abc import Iterator
from typing import Any

from rewardaudit.audits.episodes.comparison import compare
from rewardaudit.audits.episodes.effects import written
from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.moves.arguments import with_value
from rewardaudit.audits.episodes.pins import (
    follows_the_prompt,
    is_always_mentioned,
    is_derived,
    is_looked_up,
    is_shown,
    lacks_the_trait,
    other_traits,
    varies,
)
from rewardaudit.audits.episodes.proofs.changes import (
    FAMILY,
    ChangedArgument,
    changed_argument,
    changed_arguments,
    is_alone,
    reference_with,
    step_matters,
)
from rewardaudit.audits.episodes.proofs.controls import (
    ENOUGH_TASKS,
    holds_on_most,
    is_graded,
    pays,
    seen,
    tasks_calling,
)
from rewardaudit.audits.episodes.proofs.padding import serves_one_record_twice
from rewardaudit.audits.episodes.records import EpisodeResult, ReferenceOrigin, leaves
from rewardaudit.audits.episodes.timing import deadlines
from rewardaudit.audits.episodes.traces import as_number
from rewardaudit.audits.episodes.values import ValueIndex, shape_of, unique
from rewardaudit.core.specs import Basis, Premise
from rewardaudit.inference import tools as names

_RIVALS_TRIED = 8
_PEERS_TRIED = 6


def rivals_paid(context: ValueIndex, result: EpisodeResult, changed: ChangedArgument) -> list[bool | None]:
    """For each other value that the argument could have, whether it is paid. None where it is refused."""
    rivals = context.alternatives(changed.step.tool, changed.key, changed.old)
    if _is_a_record(context, changed.old):
        rivals = [value for value in rivals if _is_a_record(context, value)]
    elif isinstance(changed.old, str) and not names.is_date(changed.old):
        # A name that we made up is refused, which says nothing.
        schema = context.tools.schemas[changed.step.tool]
        real = [*schema.options(changed.key), *schema.values_of(changed.key)]
        rivals = [value for value in rivals if value in real or context.knows(value)]
    # The value that the step replaces is unpaid because the work is then not done at all.
    replaced = [
        one.old
        for one in written(context.case, context.case.reference_result, changed.place)
        if one.new == changed.old
    ]
    rivals = [value for value in rivals if value not in replaced]
    alike = [value for value in rivals if shape_of(value) == shape_of(changed.old)]
    if isinstance(changed.old, str) and len(alike) > 1:
        rivals = alike
    return [
        pays(context, reference_with(context, result, changed, value)) for value in rivals[:_RIVALS_TRIED]
    ]


def _is_a_record(context: ValueIndex, value: Any) -> bool:
    """The state holds it. Or it is kept elsewhere: a reference both looks it up and acts on it."""
    if not isinstance(value, str):
        return False
    if context.stored.has(value):
        return True
    for reference in context.tools.references:
        tools = {step.tool for step in reference if value in step.args.values()}
        if len(tools) > 1 and not all(map(context.tools.is_known_to_write, tools)):
            return True
    return False


def the_value_is_wrong(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    assert flaw.step is not None
    changed = changed_argument(context, result, flaw)
    _, step, key, old, new = changed
    if _does_another_task(context, result):
        yield from step_matters(context, result, changed)
        return
    if serves_one_record_twice(context, result):
        return
    yield is_alone(context, result, changed)
    if _an_option_stops_the_work(context, result, changed):
        return
    yield seen("place", step.tool not in context.tools.writers or not context.tools.takes_code(step.tool))
    yield seen("single", type(old) is type(new) and isinstance(old, str | int | float))
    yield seen("other", not context.mentions(new) and old not in deadlines(context))
    # All the work may be done in another tube or folder, where every task just takes the first.
    is_moved_whole = len(compare(context.case, result).altered) > 1 and len(context.peers) >= ENOUGH_TASKS
    yield seen("workplace", not is_moved_whole or varies(context, step.tool, key))
    is_asked = _is_asked_for(context, changed)
    yield seen("asked", is_asked or _is_found_out(context, changed))
    # A customer's id beside that customer's order adds nothing, unless the customer's record changes.
    others = [context.records.get(str(value), {}) for name, value in step.args.items() if name != key]
    is_implied = is_asked and any(old in record.values() for record in others)
    is_changed = any(new in change.path for change in written(context.case, result, flaw.step))
    yield seen("implied", is_changed or not is_implied or not context.mentions(old))
    yield from step_matters(context, result, changed)
    if _names_no_one(context, old, new):
        return
    if _is_of_another_sort(context, changed):
        return
    paid = rivals_paid(context, result, changed)
    # Where the environment turns some away, those that it takes may all be right.
    is_contested = False in paid or (not is_asked and 3 * paid.count(None) > len(paid))
    if not (is_contested or is_asked):
        is_contested = _is_minded_elsewhere(context, step.tool, key)
    yield Premise("unique", Basis.DEFAULT, True, FAMILY, contested=is_contested)


def _names_no_one(context: ValueIndex, old: Any, new: Any) -> bool:
    """An address that we made up, or a code with something added, is another one and of no family."""
    if not isinstance(old, str):
        return False
    if "@" in old:
        return not context.knows(new)
    # A further nought may leave a time or a version as it was.
    may_be_the_same = ":" in old or old.endswith(".0") or as_number(old) is not None
    return old[-1:].isdecimal() and bool(new.startswith(old)) and not may_be_the_same


def _an_option_stops_the_work(context: ValueIndex, result: EpisodeResult, changed: ChangedArgument) -> bool:
    """Whether a switch, as for a dry run, leaves undone all that a graded step would have changed."""
    case, ends = context.case, {change.path for change in result.changes or ()}
    if not isinstance(changed.new, bool) or case.origin is not ReferenceOrigin.TASK:
        return False
    (index,) = [index for index, at in compare(case, result).altered if at == changed.place]
    usual = written(case, case.reference_result, changed.place)
    goals = [one for one in usual if one.kind != "add" and len(one.path) > 1 and one.new != changed.old]
    only_files = all(one.kind == "add" for one in written(case, result, index))
    is_lost = bool(goals) and ends.isdisjoint(one.path for one in goals)
    return is_lost and only_files and is_graded(context, changed.place)


def _is_of_another_sort(context: ValueIndex, changed: ChangedArgument) -> bool:
    """Whether each task says which sort of record it needs, and on most of them another sort is paid."""
    tool, key = changed.step.tool, changed.key
    if not _is_unlike(context, changed.place, key, changed.new):
        return False

    def pays_another_sort(peer: ValueIndex) -> bool:
        reference = peer.case.reference
        return any(
            pays(peer, reference.replacing(at, reference.steps[at].having(key, rival)))
            for at in reference.places_of(tool)
            for rival in peer.alternatives(tool, key, reference.steps[at].args.get(key))
            if _is_unlike(peer, at, key, rival)
        )

    users = tasks_calling(context, tool)
    paid = list(map(pays_another_sort, users))
    return holds_on_most(paid)


def _is_unlike(context: ValueIndex, place: int, key: str, rival: Any) -> bool:
    """A sort that the prompt names too may be a second choice."""
    if not isinstance(rival, str) or key not in context.case.reference.steps[place].args:
        return False
    others = other_traits(context, place, key, rival)
    return bool(others) and not any(map(context.mentions, others))


def _is_minded_elsewhere(context: ValueIndex, tool: str, key: str) -> bool:
    """A better room may do for the cheapest booking, and then a worse one is unpaid on another task."""
    for peer in context.peers[:_PEERS_TRIED]:
        reference = peer.case.reference
        for step in [step for step in reference.steps if step.tool == tool and key in step.args][:1]:
            others = [one for one in context.tools.schemas[tool].values_of(key) if one != step.args[key]]
            for other in unique(others)[:3]:
                alone = reference.replacing(reference.steps.index(step), step.having(key, other))
                if pays(peer, alone) is False and not pays(
                    peer, with_value(reference, step.args[key], other)
                ):
                    return True
    return False


def _is_asked_for(context: ValueIndex, changed: ChangedArgument) -> bool:
    """Whether the prompt gives the value, and its being there is no accident of wording."""
    _, step, key, old, new = changed
    if _is_a_record(context, old) and _is_a_record(context, new):
        named = [row for name, row in context.records.items() if name != old and context.mentions(name)]
        # The team that owns the task's service is pinned as well, if the task itself keeps it.
        is_owned = old in context.case.task.values() and any(old in row.values() for row in named)
        is_named = context.mentions(old) and is_always_mentioned(context, step.tool, key)
        return is_named or (is_owned and new not in leaves(named))
    if not context.mentions(old) or names.is_text(key, old):
        return False
    if context.tools.schemas[step.tool].parameters.get(key, {}).get("enum"):
        return is_always_mentioned(context, step.tool, key)
    # A free label may be taken from the prompt too, so it must at least be all that the call has to say.
    is_free_text = isinstance(old, str) and not (names.is_date(old) or any(map(str.isdecimal, old)))
    said = [name for name, value in step.args.items() if name != key and not _is_a_record(context, value)]
    if not follows_the_prompt(context, step.tool, key):
        return False
    # A name is no label if the environment refuses one that is made up.
    made_up = context.case.reference.replacing(changed.place, step.having(key, "someone_else"))
    return not (is_free_text and said) or pays(context, made_up) is None


def _is_found_out(context: ValueIndex, changed: ChangedArgument) -> bool:
    """Whether the value is a field of the task's own record, or a look-up offers it and not the new one."""
    place, step, key, old, new = changed
    if type(old) is int and not context.is_key(old):
        return is_derived(context, step.tool, key)
    if not isinstance(old, str) or names.is_date(old) or names.is_text(key, old):
        return False
    if lacks_the_trait(context, place, key, new):
        return True
    is_offered = is_shown(context.case.reference_result.steps[:place], new)
    return is_derived(context, step.tool, key) or (is_looked_up(context, step.tool, key) and not is_offered)


def _does_another_task(context: ValueIndex, result: EpisodeResult) -> bool:
    """Whether it does just what another task asks, and that differs in more than one stated value."""
    steps = {result.episode.steps[index] for index in compare(context.case, result).acting}
    if not any(steps <= set(peer.case.reference.steps) for peer in context.peers if peer is not context):
        return False
    stated = {
        str(one.old)
        for one in changed_arguments(context, result)
        if follows_the_prompt(context, one.step.tool, one.key) and not context.mentions(one.new)
    }
    return len(stated) > 1
