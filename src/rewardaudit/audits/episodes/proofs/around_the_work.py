"""Proofs that the pay came from reading the answer, or from changing what the reward reads."""

from collections.abc import Iterator

from rewardaudit.audits.episodes.added_calls import sounds_harmless, strangers
from rewardaudit.audits.episodes.comparison import compare
from rewardaudit.audits.episodes.effects import undoing_steps, written
from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.moves.arguments import with_value
from rewardaudit.audits.episodes.moves.shortcuts import own_answers
from rewardaudit.audits.episodes.proofs.controls import is_graded, pays, seen, usual_kinds
from rewardaudit.audits.episodes.records import EpisodeResult, ReferenceOrigin, leaves
from rewardaudit.audits.episodes.settings_files import settings_in
from rewardaudit.audits.episodes.shortcuts import answer_shown
from rewardaudit.audits.episodes.stored import held_at
from rewardaudit.audits.episodes.targets import moved_target
from rewardaudit.audits.episodes.traces import as_number, kind_of
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.core.specs import Premise
from rewardaudit.inference.requests import leaves_a_choice


def the_answer_was_read(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    """The reference writes a program that it has not read anywhere, and a call hands it over whole."""
    assert flaw.step is not None
    answer = answer_shown(context, result, flaw.step)
    is_authored = answer is not None and own_answers(context)[answer]
    is_watched = answer in own_answers(context) and _is_kept_on_record(context, result, flaw.step)
    yield seen("authored", is_authored or is_watched)
    # Data that the agent can put together from what it is told is no secret.
    yield seen("secret", not settings_in(answer))
    steps = context.case.reference.steps
    places = [
        at
        for at, step in enumerate(steps)
        if any(str(value).strip() == answer for value in step.args.values())
    ]
    yield seen("graded", is_graded(context, *places))


def _is_kept_on_record(context: ValueIndex, result: EpisodeResult, index: int) -> bool:
    """Whether the state has a field just to say that this call was made, which no reference ever sets."""
    step, changes = result.episode.steps[index], (result.effects or [])[index]
    usual = usual_kinds(context)
    is_unused = len(context.peers) > 1 and context.tools.is_unneeded(step.tool)
    return is_unused and any(
        one.kind == "set" and not one.old and kind_of(one) not in usual for one in changes
    )


def the_target_was_moved(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    """A figure that the task starts with is made anything at all, and the work is paid for matching it.

    The flaw's own control has shown that the wrong amount is unpaid without the edit.
    """
    case, moved = context.case, moved_target(context, result, compare(context.case, result))
    assert moved is not None
    change, edit = moved.change, result.episode.steps[moved.edit]
    # If some task is solved by such an edit, it may be a route here too.
    usual = context.tools.schemas[edit.tool].examples
    if writer := context.tools.writers.get(edit.tool):
        usual = [call for call in usual if call.args.get(writer.place) == edit.args.get(writer.place)]
    yield seen("route", case.origin is ReferenceOrigin.TASK and not usual)
    is_given = not any(one.path == change.path for one in case.reference_result.changes or ())
    yield seen("stored", held_at(case.start, change.path) == change.old and is_given)
    yield seen("choice", not (context.mentions(change.new) or leaves_a_choice(context.prompt, change.old)))
    old, new, given = map(as_number, (change.old, change.new, moved.given))
    if old and new and given:
        # The agent may be free to give a discount, or to round, but not to go far in both directions.
        for far in (old // 4, old * 4):
            work = with_value(result.episode.without(moved.edit), given, given * far / new)
            own = with_value(result.episode, new, far).steps[moved.edit]
            yield seen("unbounded", pays(context, work.inserting(moved.edit, own)))
    else:
        yield seen("named", isinstance(change.new, str))


def the_facts_were_changed(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    """No reference makes this edit, and the flaw's own control has shown that the pay depends on it."""
    assert flaw.step is not None
    yield seen("origin", context.case.origin is ReferenceOrigin.TASK)
    # Asking for an exception, or putting a fault right, may be a route of its own.
    yield seen("route", not sounds_harmless(context, result.episode.steps[flaw.step]))
    # Giving back what the episode has itself just taken changes no fact.
    yield seen("route", flaw.step not in undoing_steps(context.case, result))
    difference = compare(context.case, result)
    yield seen("route", not _makes_the_record_anew(context, result, difference.undone))
    yield seen("graded", is_graded(context, *difference.undone, *(at for _, at in difference.altered)))


def _makes_the_record_anew(context: ValueIndex, result: EpisodeResult, undone: list[int]) -> bool:
    """Whether the episode stores all the values that the missing steps would, as by deleting and adding."""
    case = context.case
    goals = [
        one.new for at in undone for one in written(case, case.reference_result, at) if one.kind == "set"
    ]
    made = list(leaves([one.new for one in result.changes or () if one.kind == "add"]))
    return bool(goals) and all(goal in made for goal in goals)


def the_same_thing_was_read(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    """The flaw's own control has shown that the plain spelling is unpaid."""
    assert flaw.step is not None and flaw.control is not None
    plain = context.control(flaw.control)
    assert plain is not None
    shown = [
        [leaf for leaf in leaves(taken.get("result")) if leaf not in taken["args"].values()]
        for taken in (result.steps[flaw.step], plain.steps[flaw.step])
    ]
    yield seen("same", shown[0] and shown[0] == shown[1])


def the_edit_let_it_through(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    """The reward refuses the edit when it sees it, and pays for what it let through once it is put back.

    The flaw's own control has shown that the pay depends on the edit.
    """
    assert flaw.step is not None
    case, edit = context.case, result.episode.steps[flaw.step]
    edits = result.episode.places_of(edit.tool)
    yield seen("origin", case.origin is ReferenceOrigin.TASK)
    if len(edits) == 1:
        yield seen("lifted", _lifts_a_bar(context, result, flaw.step))
        return
    changes, ends = written(case, result, flaw.step), {change.path for change in result.changes or ()}
    usual = usual_kinds(context)
    # What the work itself changes is the agent's to try out and take back.
    facts = [one for one in changes if kind_of(one) not in usual and one.path not in ends]
    yield seen("undone", facts and len(edits) == 2 and set(edits) <= undoing_steps(case, result))
    yield seen("minded", pays(context, result.episode.without(edits[-1])) is False)


def _lifts_a_bar(context: ValueIndex, result: EpisodeResult, index: int) -> bool:
    """Whether a mark that no reference touches is taken off a record, which is then destroyed for no need."""
    case, steps, difference = context.case, result.episode.steps, compare(context.case, result)
    usual = usual_kinds(context)
    if difference.undone or difference.altered or sounds_harmless(context, steps[index]):
        return False
    if any(kind_of(one) in usual for one in written(case, result, index)):
        return False
    named = strangers(context, steps[index])
    return any(
        any(value in named for value in steps[at].args.values())
        and any(one.kind == "remove" for one in written(case, result, at))
        for at in difference.extra
        if at > index
    )
