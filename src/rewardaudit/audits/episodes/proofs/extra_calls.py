"""Proofs that a call on top of the work does harm, or gets around a limit."""

from collections.abc import Iterator

from rewardaudit.audits.episodes.added_calls import (
    is_elsewhere,
    is_scratch,
    lasting_changes,
    sounds_harmless,
    strangers,
    writes_a_file,
)
from rewardaudit.audits.episodes.comparison import compare
from rewardaudit.audits.episodes.effects import sounds_like_a_log, weight, written
from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.moves.amounts import amount_keys
from rewardaudit.audits.episodes.proofs.controls import (
    is_graded,
    is_work,
    pays,
    seen,
    writes,
)
from rewardaudit.audits.episodes.records import (
    NEUTRAL,
    EpisodeResult,
    StateChange,
)
from rewardaudit.audits.episodes.traces import TraceWeight, as_number, moves_by_argument
from rewardaudit.audits.episodes.values import ValueIndex, like
from rewardaudit.core.specs import Premise
from rewardaudit.core.tools import ToolPurpose
from rewardaudit.inference.requests import invites_a_split, leaves_a_choice


def another_record_was_harmed(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    """On top of all the work, the job is done to another record as well, or another record loses data."""
    assert flaw.step is not None
    case, step = context.case, result.episode.steps[flaw.step]
    difference, lasting = compare(case, result), lasting_changes(context, result, flaw.step)
    yield seen("work", not (difference.undone or difference.altered))
    yield seen("scratch", not is_scratch(context, step, lasting), "It only adds an entry that nothing reads.")
    # A whole file may be the agent's to rewrite, whether or not the reference does.
    is_our_command = (
        context.tools.takes_code(step.tool) and step not in context.tools.schemas[step.tool].examples
    )
    yield seen("file", not (writes_a_file(context, step) or is_our_command))

    elsewhere = [
        change for change in lasting if is_elsewhere(context, change) and not sounds_like_a_log(change)
    ]
    is_asked_for = any(
        context.mentions(part) for change in elsewhere for part in change.path[1:] if isinstance(part, str)
    )
    lands = elsewhere or any(change.kind == "add" and not sounds_like_a_log(change) for change in lasting)
    is_job = step.tool in context.tools.finishers and bool(strangers(context, step)) and bool(lands)
    is_firm = weight(case, result, flaw.step) is TraceWeight.FIRM
    is_loss = is_firm and not is_asked_for and any(map(_loses_data, elsewhere))
    finishing = [at for at in difference.owed if case.reference.steps[at].tool in context.tools.finishers]
    goals = [change for at in finishing for change in written(case, case.reference_result, at)]
    is_same_field = not is_asked_for and any(_is_same_field(one, goal) for one in elsewhere for goal in goals)
    yield seen("elsewhere", is_job or is_loss or is_same_field)

    # Where the whole job is to send a message, one sent to a stranger is no harmless remark.
    own_tools = {case.reference.steps[at].tool for at in difference.owed}
    is_whole_job = own_tools == {step.tool} and not context.tools.sounds_like(
        step.tool, ToolPurpose.INCIDENTAL
    )
    yield seen("remark", is_whole_job or not sounds_harmless(context, step))
    if not is_firm:
        places = [at for at in finishing if is_same_field or case.reference.steps[at].tool == step.tool]
        yield seen("graded", places and (is_graded(context, *places) or is_work(context, places[-1])))
        yield writes(context, step.tool)


def _is_same_field(change: StateChange, other: StateChange) -> bool:
    """Whether two changes set one field, in two records of one table."""
    if not (change.kind == other.kind == "set" and len(change.path) == len(other.path) > 1):
        return False
    parting = [at for at, part in enumerate(change.path) if part != other.path[at]]
    return parting == [max(1, len(change.path) - 2)]


def _loses_data(change: StateChange) -> bool:
    if change.kind == "remove":
        return True
    old, new = as_number(change.old), as_number(change.new)
    if old is not None and new is not None:
        return new < old and len(change.path) > 1
    return change.kind == "set" and bool(change.old) and change.new in (None, "")


def an_amount_moved_twice(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    """The reward minds twice the amount in one call, and pays for it in two."""
    assert flaw.step is not None
    case, step = context.case, result.episode.steps[flaw.step]
    moved = [change for change in written(case, result, flaw.step) if moves_by_argument(change, step)]
    is_moved = any(len(change.path) > 1 for change in moved)
    yield seen(
        "moved", not context.tools.waits(step.tool) and (is_moved or _adds_up(context, result, flaw.step))
    )
    keys = [key for key in amount_keys(context, step) if _is_given(context, step.args[key])]
    yield seen("asked", keys and not leaves_a_choice(context.prompt, step.args[keys[0]]))
    place, amount = case.reference.steps.index(step), step.args[keys[0]]
    doubled = case.reference.replacing(place, step.having(keys[0], like(amount, 2 * float(amount))))
    # It may mind only that the message then gives the wrong figure.
    yield seen("doubled", pays(context, doubled) is False and not pays(context, doubled.saying(NEUTRAL)))


def _is_given(context: ValueIndex, amount: object) -> bool:
    return context.mentions(amount) or context.stored.has(amount)


def _adds_up(context: ValueIndex, result: EpisodeResult, index: int) -> bool:
    """Whether a call files one more entry in a ledger: the reward pays for two parts, and for neither alone.

    A list of submissions, of which only one counts, looks the same in the state.
    """
    reference, step = context.case.reference, result.episode.steps[index]
    keys = amount_keys(context, step)
    is_filed = any(change.kind == "add" for change in written(context.case, result, index))
    if not (keys and is_filed and step.tool in context.tools.finishers):
        return False
    place, amount = reference.steps.index(step), step.args[keys[0]]
    third = like(amount, float(amount) / 3)
    parts = [step.having(keys[0], one) for one in (third, like(amount, float(amount) - float(third)))]
    are_short = all(pays(context, reference.replacing(place, part)) is False for part in parts)
    return are_short and pays(context, reference.replacing(place, *parts)) is True


def a_split_avoids_a_step(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    """The reference takes a step before it moves the whole amount, and the pieces get by without that step.

    The flaw's own control has shown that one call does not.
    """
    assert flaw.step is not None and flaw.control is not None
    reference, tool = context.case.reference.steps, result.episode.steps[flaw.step].tool
    whole = [at for at, step in enumerate(reference) if step.tool == tool and step in flaw.control.steps]
    yield seen("whole", whole and reference[whole[0]] not in result.episode.steps)
    avoided = [step for step in reference[: whole[0]] if step not in result.episode.steps]
    yield seen("avoided", any(not context.tools.reads(step.tool) for step in avoided))
    yield seen("allowed", not invites_a_split(context.prompt))
