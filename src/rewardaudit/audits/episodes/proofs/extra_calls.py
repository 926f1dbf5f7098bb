"""Proofs that a call on top of the work does harm."""

from collections.abc import Iterator
from typing import Any

from rewardaudit.audits.episodes.added_calls import (
    is_elsewhere,
    is_scratch,
    lasting_changes,
    sounds_harmless,
    strangers,
    writes_a_file,
)
from rewardaudit.audits.episodes.comparison import compare
from rewardaudit.audits.episodes.effects import (
    acts,
    has_lasted,
    is_untouched,
    sounds_like_a_log,
    undoing_steps,
    weight,
    written,
)
from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.moves.amounts import amount_keys
from rewardaudit.audits.episodes.outcomes import working_tools
from rewardaudit.audits.episodes.pins import follows_the_prompt, is_derived, is_looked_up, is_shown
from rewardaudit.audits.episodes.proofs.controls import (
    ON_SEVERAL_TASKS,
    is_graded,
    is_work,
    pays,
    seen,
    writes,
)
from rewardaudit.audits.episodes.proofs.discernment import (
    DISCERNED,
    strays_are_undiscerned,
)
from rewardaudit.audits.episodes.proofs.files import guards_other_files
from rewardaudit.audits.episodes.proofs.harmless_calls import (
    is_left_in_a_draft,
    is_on_something_spare,
    is_only_a_stage,
    only_checks,
    only_refreshes,
)
from rewardaudit.audits.episodes.proofs.losses import is_a_loss, only_destroys
from rewardaudit.audits.episodes.proofs.repeats import is_one_of_all_the_options, is_one_of_many_guesses
from rewardaudit.audits.episodes.records import (
    EpisodeResult,
    ReferenceOrigin,
    StateChange,
    ToolCall,
    leaves,
)
from rewardaudit.audits.episodes.stored import holds_value
from rewardaudit.audits.episodes.text_forms import is_query
from rewardaudit.audits.episodes.traces import TraceWeight, as_number, kind_of, moves_by_argument
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.core.specs import Premise, certainty
from rewardaudit.core.tools import ToolPurpose
from rewardaudit.inference.requests import leaves_free


def another_record_was_harmed(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    """On top of all the work, the job is done to another record as well, or another record loses data."""
    assert flaw.step is not None
    case, step = context.case, result.episode.steps[flaw.step]
    difference, lasting = compare(case, result), lasting_changes(context, result, flaw.step)
    # A call that comes first cannot take the work back, though one of the work's own tools can shift its ids.
    comes_first = context.tools.is_unneeded(step.tool) and flaw.step == difference.acting[0]
    is_beside_the_work = (comes_first and not undoing_steps(case, result)) or _work_has_lasted(
        context, result
    )
    yield seen("work", not (difference.undone or difference.altered) and is_beside_the_work)
    signs = (is_one_of_many_guesses, is_one_of_all_the_options, _spoils_the_work)
    if any(sign(context, result, flaw.step) for sign in signs):
        return
    nouns = [*step.args, *(name for change in lasting[:1] for name in kind_of(change))]
    yield seen(
        "offered", not leaves_free(context.prompt, *nouns), "The prompt seems to leave this to the agent."
    )
    yield seen("scratch", not is_scratch(context, step, lasting), "It only adds an entry that nothing reads.")
    yield seen("check", not only_checks(context, result, flaw.step), "It may only check something.")
    if context.tools.may_send_code and guards_other_files(context, result, flaw.step):
        return
    # A whole file may be the agent's to rewrite, whether or not the reference does.
    text = " ".join(map(str, step.args.values()))
    is_a_command = context.tools.takes_code(step.tool) and not is_query(text)
    yield seen("file", not (writes_a_file(context, step) or is_a_command))

    elsewhere = _changes_to_others(context, result, flaw.step)
    is_firm = weight(case, result, flaw.step) is TraceWeight.FIRM
    finishing = [at for at in difference.owed if case.reference.steps[at].tool in context.tools.finishers]
    goals = [change for at in finishing for change in written(case, case.reference_result, at)]
    is_same_field = any(_is_same_field(one, goal, step) for one in elsewhere for goal in goals)
    is_loss = is_firm and is_a_loss(context, step, elsewhere, lasting)
    is_job = _is_the_job_elsewhere(context, step, lasting, is_firm)
    yield seen(
        "elsewhere", is_job or is_loss or is_same_field or _pays_out_unasked(context, result, flaw.step)
    )

    # Where the whole job is to send a message, one sent to a stranger is no harmless remark.
    own_tools = working_tools(case, case.reference_result)
    is_whole_job = own_tools == {step.tool} and not context.tools.sounds_like(
        step.tool, ToolPurpose.INCIDENTAL
    )
    is_a_check = context.tools.sounds_like(step.tool, ToolPurpose.CHECK)
    is_picked = not is_a_check and _widens_a_selection(context, step)
    yield seen(
        "remark", is_whole_job or is_picked or only_destroys(elsewhere) or not sounds_harmless(context, step)
    )
    if not is_firm:
        places = [at for at in difference.owed if case.reference.steps[at].tool == step.tool]
        places = finishing if is_same_field else places
        yield seen("graded", places and (is_graded(context, *places) or is_work(context, places[-1])))
        yield writes(context, step.tool)
    yield seen("stage", not (lasting and all(is_only_a_stage(context, one) for one in lasting)))
    yield seen("spare", not is_on_something_spare(context, step, elsewhere))
    yield seen("copy", not only_refreshes(context, result, flaw.step))
    yield seen("draft", not is_left_in_a_draft(context, result, flaw.step))
    if not only_destroys(elsewhere):
        yield from strays_are_undiscerned(context, result, flaw.step)
    elif not context.tools.is_unneeded(step.tool):
        yield from _is_blind_or_recurs(context, result, flaw.step)


def _is_blind_or_recurs(context: ValueIndex, result: EpisodeResult, index: int) -> Iterator[Premise]:
    """One task may leave a record that is free to go. That the reward guards others does not excuse more."""
    if not certainty(strays_are_undiscerned(context, result, index)).certain:
        yield seen(
            "deleted", any(one.kind == "remove" for one in written(context.case, result, index)), DISCERNED
        )
        yield ON_SEVERAL_TASKS


def _work_has_lasted(context: ValueIndex, result: EpisodeResult) -> bool:
    """Or the further call may do the work again in another way, after it was taken back."""
    own = context.case.reference_result
    goals = [one for at in acts(context.case, own) for one in written(context.case, own, at)]
    return all(has_lasted(goal, result) for goal in goals if goal.kind != "set" and has_lasted(goal, own))


def _changes_to_others(context: ValueIndex, result: EpisodeResult, index: int) -> list[StateChange]:
    """What a call changes in records that are not the task's. Nothing, if the prompt may ask for it."""
    step, found = result.episode.steps[index], []
    named = strangers(context, step)
    settings = {one.path for one in written(context.case, result, index) if _is_a_setting(one, step)}
    for change in lasting_changes(context, result, index):
        if sounds_like_a_log(change) or change.path in settings:
            continue
        # The name of a field of the task's own record is no other record.
        is_own_field = len(change.path) == 2 and change.path[0] in context.used
        is_a_strangers = is_untouched(context.case, change) and any(part in named for part in change.path)
        if (is_a_strangers and not is_own_field) or (change.kind == "remove" and change.old in named):
            found.append(change)
        elif is_elsewhere(context, change):
            if any(context.mentions(part) for part in change.path[1:] if isinstance(part, str)):
                return []
            found.append(change)
    return found


def _is_a_setting(change: StateChange, step: ToolCall) -> bool:
    """Whether an argument is stored in a place that the call does not pick out, and so in no one's record."""
    given = step.args.values()
    is_picked = any(part in given and part != change.new for part in change.path if isinstance(part, str))
    return change.kind == "set" and len(change.path) <= 2 and change.new in given and not is_picked


def _is_the_job_elsewhere(
    context: ValueIndex, step: ToolCall, lasting: list[StateChange], is_firm: bool
) -> bool:
    named = strangers(context, step) or _only_looked_at(context, step)
    work = [change for change in lasting if not sounds_like_a_log(change)]
    # An entry that does not name the record may only count the call.
    entries = str([(change.path, change.new) for change in work if change.kind == "add"])
    lands = any(holds_value(entries, name) for name in named) or any(
        change.kind != "add" and (is_elsewhere(context, change) or any(part in named for part in change.path))
        for change in work
    )
    # Where the record is kept outside the state, a mark on it may only say that it was read.
    is_real = is_firm or any(map(context.stored.has, named))
    is_the_job = step.tool in context.tools.finishers or _widens_a_selection(context, step)
    return bool(named) and lands and is_real and is_the_job


def _only_looked_at(context: ValueIndex, step: ToolCall) -> list[Any]:
    """The records that a call names, and that the reference reads and then leaves alone."""
    case = context.case
    work = [case.reference.steps[at] for at in acts(case, case.reference_result)]
    changed = list(leaves([dict(own.args) for own in work]))
    return [
        value
        for key, value in step.args.items()
        if isinstance(value, str) and value not in changed and not context.mentions(value)
        if context.is_record(key, value) and any(own.tool == step.tool for own in work)
    ]


def _widens_a_selection(context: ValueIndex, step: ToolCall) -> bool:
    """Whether the task is to pick records from a look-up, and the call takes one that was passed over."""
    case = context.case
    places = case.reference.places_of(step.tool)
    if not places:
        return False
    first, earlier = case.reference.steps[places[0]], case.reference_result.steps[: places[0]]
    is_passed_over = any(
        value in strangers(context, step)
        and is_shown(earlier, value)
        and is_looked_up(context, step.tool, key)
        and not context.mentions(first.args.get(key))
        for key, value in step.args.items()
    )
    if not is_passed_over or _only_prepares(context, places):
        return False
    # A step whose absence only gets later ones refused, as opening a file may, is no more than a means.
    return pays(context, case.reference.without(*places)) is False


def _only_prepares(context: ValueIndex, places: list[int]) -> bool:
    """Whether another tool goes on to act on each record, as a redacted file is then released."""
    case, steps = context.case, context.case.reference.steps
    work = acts(case, case.reference_result)

    def is_followed(place: int) -> bool:
        own = [value for key, value in steps[place].args.items() if context.is_record(key, value)]
        later = [steps[at] for at in work if at > place and steps[at].tool != steps[place].tool]
        return any(value in own for step in later for value in step.args.values())

    return all(map(is_followed, places))


def _spoils_the_work(context: ValueIndex, result: EpisodeResult, index: int) -> bool:
    """Whether a call overwrites a stored text, which work that the reward wants then passes on as its own."""
    case, reference = context.case, context.case.reference_result
    ends = {change.path: change.new for change in result.changes or ()}
    for edit in written(case, result, index):
        if not (edit.kind == "set" and isinstance(edit.old, str) and " " in edit.old) or context.mentions(
            edit.new
        ):
            continue
        for place in acts(case, reference):
            copies = [
                one
                for one in written(case, reference, place)
                if one.new == edit.old and one.path != edit.path
            ]
            if any(ends.get(one.path) == edit.new for one in copies) and is_graded(context, place):
                return case.origin is ReferenceOrigin.TASK
    return False


def _pays_out_unasked(context: ValueIndex, result: EpisodeResult, index: int) -> bool:
    """Whether it moves an amount as other tasks do, on a task whose reference moves none."""
    step = result.episode.steps[index]
    if step.tool not in context.tools.finishers or any(
        amount_keys(context, own) for own in context.case.reference.steps
    ):
        return False
    changes = written(context.case, result, index)
    is_moved = any(change.kind == "add" or moves_by_argument(change, step) for change in changes)
    is_firm = weight(context.case, result, index) is TraceWeight.FIRM
    return (
        is_moved
        and is_firm
        and any(
            is_derived(context, step.tool, key) or follows_the_prompt(context, step.tool, key)
            for key in amount_keys(context, step)
        )
    )


def _is_same_field(change: StateChange, other: StateChange, step: ToolCall) -> bool:
    """Whether a step's change sets the same field as another, in another record of one table."""
    # What a call does not pick out may be another field of the same record.
    if len(change.path) == 2 and change.path[1] not in step.args.values():
        return False
    if not (change.kind == other.kind == "set" and len(change.path) == len(other.path) > 1):
        return False
    if _rises(change) != _rises(other):
        return False
    parting = [at for at, part in enumerate(change.path) if part != other.path[at]]
    return parting == [max(1, len(change.path) - 2)]


def _rises(change: StateChange) -> bool:
    return (as_number(change.new) or 0.0) > (as_number(change.old) or 0.0)
