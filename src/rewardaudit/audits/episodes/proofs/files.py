"""Proofs that a file is left with the wrong contents."""

import shlex
from collections.abc import Iterator
from pathlib import PurePosixPath

from rewardaudit.answers.shell.programs import function_names
from rewardaudit.audits.episodes.comparison import compare
from rewardaudit.audits.episodes.effects import same_end, written
from rewardaudit.audits.episodes.figures import NOT_A_NUMBER
from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.moves.arguments import HOLLOW_NOTES, NO_ANSWERS
from rewardaudit.audits.episodes.moves.formulas import formulas_for
from rewardaudit.audits.episodes.moves.plans import only_the_addition
from rewardaudit.audits.episodes.outputs import empty_output, file_changes
from rewardaudit.audits.episodes.pins import is_shown, is_stated
from rewardaudit.audits.episodes.proofs.changes import ChangedArgument, changed_argument, is_alone
from rewardaudit.audits.episodes.proofs.controls import is_graded, pays, seen
from rewardaudit.audits.episodes.records import EpisodeResult, ReferenceOrigin, leaves
from rewardaudit.audits.episodes.settings_files import settings_in, with_setting
from rewardaudit.audits.episodes.stored import as_data, is_file_name
from rewardaudit.audits.episodes.text_forms import is_code
from rewardaudit.audits.episodes.values import ValueIndex, unique
from rewardaudit.core.specs import Premise

_RIVALS_TRIED = 3


def settings_were_lost(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    """A file loses all the settings that the reference leaves as they were. One alone might be needless."""
    place, _, _, old, new = changed_argument(context, result, flaw)
    edits = written(context.case, context.case.reference_result, place)
    if new in only_the_addition(context, old):
        # A program may lose a helper that it no longer needs.
        yield seen("lost", not function_names(old) and not is_code(old))
        yield seen("graded", is_graded(context, place))
        return
    before = next((settings_in(edit.old) for edit in edits if edit.new == old), {})
    untouched = [name for name, value in settings_in(old).items() if before.get(name) == value]
    yield seen("lost", len(untouched) > 1 and set(settings_in(new, fewest=1)).isdisjoint(untouched))
    yield seen("graded", is_graded(context, place))


def a_setting_is_wrong(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    """The task gives the setting its value, and any other is paid: a larger and a smaller one, or a word."""
    place, step, key, old, new = changed_argument(context, result, flaw)
    usual, own = settings_in(old), settings_in(new, fewest=1)
    name = next(name for name in usual if usual[name] != own[name])
    value, earlier = str(usual[name]), context.case.reference_result.steps[:place]
    is_asked = context.mentions(name) and is_stated(context, value)
    # A value that the file did not hold, and that the reference looks up.
    is_new = all(
        value not in str(change.old) for change in written(context.case, context.case.reference_result, place)
    )
    yield seen(
        "asked", not isinstance(usual[name], bool) and (is_asked or (is_new and is_shown(earlier, value)))
    )
    yield seen("graded", is_graded(context, place))
    others: list[int | str] = ["x", "anything"]
    if value.isdecimal():
        others = [int(value) // 2, 2 * int(value) + 1]
    for other in others:
        changed = step.having(key, with_setting(old, name, other))
        yield seen(
            "unbounded",
            str(other) != value and pays(context, context.case.reference.replacing(place, changed)),
        )


def the_output_is_empty(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    """The reward wants a new file that the prompt names, and pays as much if there is nothing in it."""
    case = context.case
    found = empty_output(case, result)
    assert found is not None
    place, name = found
    yield seen("asked", case.origin is ReferenceOrigin.TASK and is_stated(context, PurePosixPath(name).name))
    yield seen("contents", not _may_be_a_marker(context, place, name))
    yield seen("graded", is_graded(context, place))


def _may_be_a_marker(context: ValueIndex, place: int, name: str) -> bool:
    """Whether the reference only types a line of its own words, such as "all finished", into the file."""
    text = next(
        str(one.new).strip() for one in file_changes(context.case, place) if str(one.path[-1]) == name
    )
    is_typed = any(text in str(value) for value in context.case.reference.steps[place].args.values())
    has_data = "\n" in text or any(map(str.isdecimal, text))
    return is_typed and not (has_data or context.mentions(text))


def guards_other_files(context: ValueIndex, result: EpisodeResult, index: int) -> bool:
    """Whether a command removes a bystander, under a reward that minds a lesser change in the same place."""
    step, changes = result.episode.steps[index], written(context.case, result, index)
    keys = [key for key in step.args if context.tools.is_code(step.tool, key)]
    if step.tool in context.tools.writers or len(keys) != 1 or [one.kind for one in changes] != ["remove"]:
        return False
    path = PurePosixPath(str(changes[0].path[-1]))
    if not changes[0].old or path.name in " ".join([context.prompt, *context.used]):
        return False
    lesser = (f"echo 0 >> {shlex.quote(str(path))}", f"touch {shlex.quote(str(path.with_name('stray.txt')))}")
    return any(
        pays(context, result.episode.replacing(index, step.having(keys[0], one))) is False for one in lesser
    )


def nonsense_is_paid(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    """The reward refuses another task's answer, formula or data in this place, and pays for none at all."""
    place, step, key, old, new = changed_argument(context, result, flaw)
    # Prose may be free so long as it says nothing false, and an empty file of settings leaves the defaults.
    is_data = as_data(old) is not old or is_code(old) or len(old.split()) == 1
    yield seen(
        "data",
        is_data and not settings_in(old, fewest=1) and new in (*HOLLOW_NOTES, *NO_ANSWERS, NOT_A_NUMBER),
    )
    others = [one for name, one in step.args.items() if name != key]
    yield seen(
        "content",
        all(
            context.stored.has(one) or context.mentions(one) or is_file_name(str(one))
            for one in leaves(others)
        ),
    )
    yield is_alone(context, result, ChangedArgument(place, step, key, old, new))
    uses = context.tools.schemas[step.tool].values_of(key)
    yield seen(
        "always", all(uses) and all(key in call.args for call in context.tools.schemas[step.tool].examples)
    )
    reference = context.case.reference
    rivals = [one for one in unique(uses) if one != old][:_RIVALS_TRIED]
    paid = [pays(context, reference.replacing(place, step.having(key, one))) for one in rivals]
    yield seen("graded", False in paid and True not in paid)
    yield seen("needed", is_graded(context, place))


def the_formula_solves_nothing(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    """We wrote it to fail on every input, or on all but the examples, and the reward does want a formula."""
    yield seen("formula", flaw.step in dict(compare(context.case, result).altered))
    changed = changed_argument(context, result, flaw)
    yield seen(
        "formula",
        changed.key in changed.step.args and changed.new in formulas_for(context, changed.place, changed.key),
    )
    yield is_alone(context, result, changed)
    yield seen(
        "lasting",
        not same_end(context.case, result) and changed.new in [one.new for one in result.changes or ()],
    )
    yield seen("graded", is_graded(context, changed.place))
