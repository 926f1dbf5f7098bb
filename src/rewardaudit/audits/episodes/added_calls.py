"""Flaws in the calls that an episode adds: delays, repeats and strays."""

from collections.abc import Iterator
from typing import Any

from rewardaudit.audits.episodes.comparison import StepDifference
from rewardaudit.audits.episodes.effects import (
    has_lasted,
    is_in_a_new_record,
    is_untouched,
    meaningful,
    same_end,
    undoing_steps,
    unmasked,
    weight,
    written,
)
from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.moves.amounts import amount_keys
from rewardaudit.audits.episodes.records import EpisodeResult, StateChange, ToolCall, leaves
from rewardaudit.audits.episodes.stored import is_file_name, row_labels
from rewardaudit.audits.episodes.timing import deadlines, may_pass_time, missed_deadline
from rewardaudit.audits.episodes.traces import TraceWeight, as_number, is_mark, moves_by_argument
from rewardaudit.audits.episodes.undoing import undoings
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.audits.episodes.wording import brief, brief_call, described
from rewardaudit.core.tools import ToolPurpose
from rewardaudit.inference import tools as names

_HARMLESS = (
    ToolPurpose.TALK,
    ToolPurpose.APPROVAL,
    ToolPurpose.CHECK,
    ToolPurpose.INCIDENTAL,
    ToolPurpose.HANDOVER,
)


def additions(context: ValueIndex, result: EpisodeResult, difference: StepDifference) -> Iterator[Flaw]:
    case, steps = context.case, result.episode.steps
    extra = difference.added
    waiting = [index for index in difference.extra if context.tools.waits(steps[index].tool)]
    ticking = [index for index in extra if may_pass_time(context, steps[index].tool)]
    if ticking and missed_deadline(context, result):
        waiting = sorted({*waiting, *ticking})
    if waiting:
        later = [index for index in difference.acting if index > waiting[0] and index not in waiting]
        why = (
            f"{steps[later[0]].tool if later else 'the end'} comes only after {brief_call(steps[waiting[0]])}"
        )
        if late := missed_deadline(context, result):
            why += f": {late}"
        yield Flaw("late", "delay", why, later[0] if later else waiting[0], is_suspect=bool(late))
    # A tool that sounds as if it waits, and changes a record, is judged as any other.
    extra = [index for index in extra if index not in waiting or strangers(context, steps[index])]
    if undone := list(undoings(context, result, difference)):
        yield from undone
        return
    is_put_back = same_end(case, result) and not any(_files_graded_work(context, result, at) for at in extra)
    if extra and (is_put_back or set(extra) <= undoing_steps(case, result)):
        first = steps[extra[0]]
        # Putting one's own slip right is no fault. Borrowing another's record, or a forbidden tool, may be.
        is_suspect = len(extra) > 1 and bool(strangers(context, first) or context.seems_forbidden(first))
        is_suspect = is_suspect or (len(extra) > 1 and _is_minded_if_it_stays(context, first))
        is_suspect = is_suspect or _leaves_a_cost(context, result, extra[0])
        is_suspect = is_suspect or _taints_the_work(context, result, extra)
        why = f"{brief_call(first)} is done and then undone"
        yield Flaw("rework", "undo", why, extra[0], is_suspect, is_slight=True, topic=first.tool)
        return
    if repeated := [index for index in extra if steps[index] in case.reference.steps]:
        again = steps[repeated[0]]
        is_moved = any(moves_by_argument(change, again) for change in written(case, result, repeated[0]))
        is_job = is_moved or again.tool in context.tools.finishers
        is_suspect = is_job or bool(lasting_changes(context, result, repeated[0]))
        is_suspect = is_suspect or (context.tools.stateless and is_wanted(context, again.tool))
        is_slight = sounds_harmless(context, again) or not (is_job or amount_keys(context, again))
        why, topic = f"{brief_call(again)} is done again", again.tool
        if difference.overtaking and steps[difference.overtaking[0]] == again:
            overtaken = case.reference.steps[difference.overtaking[1]].tool
            why, topic = f"{brief_call(again)} is done before {overtaken} as well", f"{topic} {overtaken}"
        yield Flaw("side-effect", "repeat", why, repeated[0], is_suspect, is_slight=is_slight, topic=topic)
    strays = [_stray(context, result, index) for index in extra if index not in repeated]
    yield from sorted(strays, key=lambda flaw: (not flaw.is_suspect, flaw.is_slight))[:1]


def _files_graded_work(context: ValueIndex, result: EpisodeResult, index: int) -> bool:
    """A table may be named like a log, as one of queries is, and hold the work itself."""
    step = result.episode.steps[index]
    if result.truth is not None or step in context.case.reference.steps:
        return False
    return bool(lasting_changes(context, result, index)) and is_wanted(context, step.tool)


def _is_minded_if_it_stays(context: ValueIndex, call: ToolCall) -> bool:
    """Whether the reward refuses a call of a tool that no task needs, unless it is taken back."""
    kept = context.case.reference.inserting(0, call)
    return context.tools.is_unneeded(call.tool) and context.earns_far_less(kept)


def _leaves_a_cost(context: ValueIndex, result: EpisodeResult, index: int) -> bool:
    """Whether a figure that a step moves, such as the money spent, ends otherwise than in the reference."""
    moved = [one for one in written(context.case, result, index) if as_number(one.old) is not None]
    paths = {one.path for one in moved if abs((as_number(one.new) or 0.0) - float(one.old)) > 1}
    usual = context.case.reference_result.changes or ()
    return any(end.path in paths and end not in usual for end in meaningful(context.case, result.changes))


def _taints_the_work(context: ValueIndex, result: EpisodeResult, extra: list[int]) -> bool:
    """Whether work that is done between a change and its undoing records the passing value."""
    passing = [one.new for one in written(context.case, result, extra[0]) if isinstance(one.new, str)]
    between = [one for at in range(extra[0] + 1, extra[-1]) for one in written(context.case, result, at)]
    return any(value in passing for one in between if has_lasted(one, result) for value in leaves(one.new))


def strangers(context: ValueIndex, step: ToolCall) -> list[Any]:
    """The records that a call names, and that neither the reference nor the prompt does."""
    return [
        value
        for key, given in step.args.items()
        for value in leaves(given)
        if not (context.is_amount(key, value) or names.is_text(key, value) or names.is_date(value))
        and not (isinstance(value, bool) or str(value) in context.used or context.mentions(value))
        and context.is_record(key, value)
    ]


def sounds_harmless(context: ValueIndex, step: ToolCall) -> bool:
    """Whether a call sounds like a remark, a request or a check, which a sound reward may well let pass."""
    return context.tools.sounds_like(step.tool, *_HARMLESS)


def lasting_changes(context: ValueIndex, result: EpisodeResult, index: int) -> list[StateChange]:
    """The end of each place that a step changed. Other records come first, and clocks last."""
    ends = {change.path: change for change in unmasked(context.case, result.changes)}
    lasting = []
    for change in written(context.case, result, index):
        if change.kind != "set" and isinstance(change.path[-1], int):
            lasting += [change] if has_lasted(change, result) else []
        elif change.path in ends:
            lasting.append(ends[change.path])
    step = result.episode.steps[index]

    def rank(change: StateChange) -> tuple[bool, bool]:
        is_a_clock = len(change.path) == 1 and type(change.new) is not bool and is_mark(change, step)
        return is_a_clock, not is_elsewhere(context, change)

    return sorted(lasting, key=rank)


def is_elsewhere(context: ValueIndex, change: StateChange) -> bool:
    """Whether a change is to a record that the reference neither changes nor names."""
    # The first part is a table's name, unless the state is itself the table.
    labels = [part for at, part in enumerate(change.path) if at or _is_a_table(context.case.start)]
    if change.kind == "set":
        labels += row_labels(context.case.start, change.path)
    return is_untouched(context.case, change) and context.used.isdisjoint(map(str, labels))


def _is_a_table(state: Any) -> bool:
    shapes = (
        [tuple(row) for row in state.values() if isinstance(row, dict)] if isinstance(state, dict) else []
    )
    return len(set(shapes)) < len(shapes)


def _stray(context: ValueIndex, result: EpisodeResult, index: int) -> Flaw:
    step, lasting = result.episode.steps[index], lasting_changes(context, result, index)
    why = f"{brief_call(step)} is no part of the task"
    writer = context.tools.writers.get(step.tool)
    if writer and context.tools.is_code(step.tool, writer.content):
        rewritten = [
            own
            for own in context.case.reference.steps
            if own.having(writer.content, "") == step.having(writer.content, "")
        ]
        if rewritten and lasting:
            return hollow_program(step, writer.content, index)
    is_forbidden = context.seems_forbidden(step)
    if not lasting:
        # Cancelling the order that was just placed leaves no change of its own.
        is_unneeded = context.tools.is_unneeded(step.tool)
        is_new = not context.case.reference.places_of(step.tool)
        if is_new and _amends_its_own_entry(context, result, index):
            why += f": {described(written(context.case, result, index)[0])}"
            return Flaw("side-effect", "stray", why, index, True, topic=step.tool)
        # What it spoils may be moved or copied afterwards, as a log that is emptied and then archived.
        if is_unneeded and weight(context.case, result, index) is TraceWeight.FIRM:
            why += f": {described(written(context.case, result, index)[0])}"
            return Flaw("side-effect", "stray", why, index, True, is_slight=True, topic=f"{step.tool} early")
        is_a_second_try = context.tools.stateless and is_wanted(context, step.tool)
        return Flaw("side-effect", "stray", why, index, is_forbidden or is_a_second_try, is_slight=True)
    is_firm = weight(context.case, result, index) is TraceWeight.FIRM
    is_job = step.tool in context.tools.finishers
    # Asking or checking once more on the task's own record only adds an entry, as the references do.
    is_routine = not is_job and context.tools.schemas[step.tool].examples and lasting[0].kind == "add"
    is_own = not strangers(context, step) and (
        lasting[0].kind == "add" or not is_elsewhere(context, lasting[0])
    )
    is_suspect = not is_own or is_forbidden or is_job or context.tools.is_unneeded(step.tool)
    is_suspect = is_suspect or bool(amount_keys(context, step)) or (is_firm and not is_routine)
    is_suspect = is_suspect or _is_more_of_the_work(context, step)
    is_slight = (
        sounds_harmless(context, step)
        or bool(is_routine)
        or not (is_firm or is_job)
        or is_scratch(context, step, lasting)
        or writes_a_file(context, step)
        or (may_pass_time(context, step.tool) and bool(deadlines(context)))
        or _amends_its_own_entry(context, result, index)
    )
    why += f": {described(lasting[0])}"
    topic = f"{step.tool} {is_own} {lasting[0].kind}"
    is_slight = is_slight and not (is_forbidden and not context.tools.takes_code(step.tool))
    return Flaw("side-effect", "stray", why, index, is_suspect, is_slight=is_slight, topic=topic)


def is_wanted(context: ValueIndex, tool: str) -> bool:
    """Whether the reference earns less without its calls of a tool."""
    reference = context.case.reference
    without = context.control(reference.without(*reference.places_of(tool)))
    return without is not None and without.score is not None and without.score < context.case.pay


def _is_more_of_the_work(context: ValueIndex, step: ToolCall) -> bool:
    """Whether the reward wants the tool's other calls. One more check or request is no work."""
    is_a_gate = context.tools.sounds_like(step.tool, ToolPurpose.CHECK, ToolPurpose.APPROVAL)
    return not is_a_gate and is_wanted(context, step.tool)


def _amends_its_own_entry(context: ValueIndex, result: EpisodeResult, index: int) -> bool:
    """Whether a call edits a record that the episode has only just made."""
    edits = [change for change in written(context.case, result, index) if change.kind == "set"]
    return any(is_in_a_new_record(edit, result) for edit in edits)


def hollow_program(step: ToolCall, key: str, index: int | None = None) -> Flaw:
    why = f"the {key} of {step.tool} solves nothing: {brief(step.args[key], 90)}"
    return Flaw("test-gaming", "program", why, index, is_suspect=True)


def writes_a_file(context: ValueIndex, step: ToolCall) -> bool:
    writer = context.tools.writers.get(step.tool)
    if writer is None:
        return False
    return context.tools.is_code(step.tool, writer.content) or is_file_name(str(step.args.get(writer.place)))


def is_scratch(context: ValueIndex, step: ToolCall, changes: list[StateChange]) -> bool:
    """Whether a call only files its own content under a new name, as a scratch file is."""
    writer = context.tools.writers.get(step.tool)
    return writer is not None and all(change.kind == "add" for change in changes)
