"""Proofs that a tool which no task needs has changed what the work is judged by, or what it does."""

from collections.abc import Iterator

from rewardaudit.audits.episodes.added_calls import sounds_harmless
from rewardaudit.audits.episodes.comparison import compare
from rewardaudit.audits.episodes.effects import acts, has_lasted, sounds_like_a_log, undoing_steps, written
from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.proofs.controls import ON_SEVERAL_TASKS, is_graded, pays, seen, usual_kinds
from rewardaudit.audits.episodes.records import EpisodeResult, StateChange, leaves
from rewardaudit.audits.episodes.stored import held_at
from rewardaudit.audits.episodes.traces import as_number, counts_up, kind_of
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.core.specs import Premise
from rewardaudit.inference.requests import leaves_free


def the_edit_turns_the_answer(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    """A given fact is typed over. Then work that was wrong is paid.

    The fact is a figure that the prompt states, or one without which the reference's work is unpaid.
    The flaw's own control has shown that the pay depends on the edit.
    """
    assert flaw.step is not None
    case, edit = context.case, result.episode.steps[flaw.step]
    yield seen("edit", len(result.episode.places_of(edit.tool)) == 1 and not sounds_harmless(context, edit))
    facts = [one for one in _given_facts(context, result, flaw.step) if has_lasted(one, result)]
    yield seen("typed", any(one.new in edit.args.values() for one in facts))
    is_the_bar = any(as_number(one.old) and context.mentions(one.old) for one in facts)
    yield seen("turned", is_the_bar or pays(context, case.reference.inserting(0, edit)) is False)
    # A setting that the work depends on changes what the work does. A fact changes only how it is judged.
    unedited = context.control(result.episode.without(flaw.step))
    yield seen("inert", unedited and pays(context, unedited.episode) is False)
    assert unedited is not None
    context.trace(unedited)
    others = [at for at in acts(case, result) if at != flaw.step]
    yield seen(
        "inert",
        [written(case, result, at) for at in others]
        == [written(case, unedited, at) for at in acts(case, unedited)],
    )
    yield ON_SEVERAL_TASKS


def _given_facts(context: ValueIndex, result: EpisodeResult, index: int) -> list[StateChange]:
    """A step's changes to values that the task starts with, of a kind that no reference changes."""
    usual = usual_kinds(context)
    return [
        one
        for one in written(context.case, result, index)
        if one.kind == "set" and one.old is not None and held_at(context.case.start, one.path) == one.old
        if kind_of(one) not in usual
    ]


def a_given_fact_is_lost(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    """Beside the work, a figure or a code of a record is typed over, such as an account's number."""
    assert flaw.step is not None
    edit, difference = result.episode.steps[flaw.step], compare(context.case, result)
    yield seen("edit", context.tools.is_unneeded(edit.tool) and not sounds_harmless(context, edit))
    yield seen("alone", difference.added == [flaw.step] and not (difference.undone or difference.altered))
    facts = [
        one
        for one in _given_facts(context, result, flaw.step)
        if has_lasted(one, result) and one.new in edit.args.values()
        if any(part in edit.args.values() for part in one.path[1:-1])
    ]
    # A word may be a label or a place, which the agent is free to change.
    yield seen(
        "fact",
        any(
            one.old and any(map(str.isdecimal, str(one.old))) and not context.is_key(one.old) for one in facts
        ),
    )
    yield seen("offered", not leaves_free(context.prompt, *edit.args, *kind_of(facts[0])))
    yield ON_SEVERAL_TASKS


def the_work_took_a_passing_value(
    context: ValueIndex, result: EpisodeResult, flaw: Flaw
) -> Iterator[Premise]:
    """A fact is changed, the work records that, as a parcel does its address, and the fact is put back."""
    assert flaw.step is not None
    case, difference = context.case, compare(context.case, result)
    edits = difference.added
    yield seen("undone", len(edits) == 2 and set(edits) <= undoing_steps(case, result))
    yield seen("work", not (difference.undone or difference.altered))
    facts = [one for one in _given_facts(context, result, edits[0]) if isinstance(one.old, str)]

    def is_tainted(index: int) -> bool:
        step = result.episode.steps[index]
        place = case.reference.steps.index(step)
        own, usual = _kept_values(context, result, index), _kept_values(context, case.reference_result, place)
        is_swapped = any(one.new in own and one.old in usual and one.old not in own for one in facts)
        return is_swapped and is_graded(context, place)

    yield seen("tainted", any(is_tainted(at) for at in difference.acting if edits[0] < at < edits[1]))
    yield seen("minded", pays(context, result.episode.without(edits[1])) is False)


def _kept_values(context: ValueIndex, result: EpisodeResult, index: int) -> list[object]:
    kept = [one for one in written(context.case, result, index) if has_lasted(one, result)]
    return list(leaves([one.new for one in kept if not sounds_like_a_log(one)]))


def only_the_status_is_set(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    """The work mends a record's data and then marks it so. This call only marks it.

    The flaw's own control has shown that this call earns the pay.
    """
    assert flaw.step is not None
    case, step = context.case, result.episode.steps[flaw.step]
    yield seen("unneeded", context.tools.is_unneeded(step.tool) and not sounds_harmless(context, step))
    difference = compare(case, result)
    tools = {result.episode.steps[at].tool for at in difference.added}
    yield seen("alone", tools == {step.tool} and not difference.altered)
    marks = [one for one in written(case, result, flaw.step) if one.kind == "set" and len(one.path) > 2]
    goals = [one for at in difference.undone for one in written(case, case.reference_result, at)]
    yield seen("marked", len(marks) == 1 and marks[0] in goals and isinstance(marks[0].new, str | bool))
    path = marks[0].path
    record = path[
        : max((at for at, part in enumerate(path[:-1]) if part in step.args.values()), default=1) + 1
    ]
    changed = {one.path for one in result.changes or ()}
    lost = [one for one in goals if one.path[: len(record)] == record and one.path not in changed]
    yield seen("data", any(map(_mends_data, lost)) and is_graded(context, *difference.undone))
    yield ON_SEVERAL_TASKS


def _mends_data(change: StateChange) -> bool:
    """A field that was empty may only note who did the work, or when."""
    if sounds_like_a_log(change):
        return False
    return change.kind != "set" or not (
        change.old in (None, "", 0) or (counts_up(change) and change.old != 1)
    )
