"""From a task to its spec. A declaration outranks an observation, that a guess, and that the default."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from rewardaudit.answers.kinds import answer_texts
from rewardaudit.answers.no_answer import is_empty_reference
from rewardaudit.answers.number import plain_value
from rewardaudit.answers.prompt import Cue, Prompt
from rewardaudit.core.records import Task
from rewardaudit.core.specs import Basis, Known, TaskSpec, Tolerance
from rewardaudit.inference.declared import SpecFields, fields_in_columns
from rewardaudit.inference.remarks import (
    may_restrict,
    only_asks_for_the_answer,
    only_asks_for_the_value,
    split_prompt,
    unread_remarks,
)
from rewardaudit.inference.task_data import (
    follows_from_numbers,
    has_repeats,
    is_rearrangement,
    is_sorted,
    words_beside_sum,
)
from rewardaudit.inference.wording import EnglishWording

_TOLERANCE_COLUMN = re.compile(r"toleran|(^|_)([ar]?tol|eps(ilon)?|margin|precision)($|_)", re.I)
_SOME = Tolerance(is_open=True)
# What the reward's behaviour can show of a tolerance. The second holds even for exact arithmetic.
PAID_BAND = Known(_SOME, Basis.OBSERVED, "The reward pays values near the reference.")
BAND_FROM_COLUMN = Known(_SOME, Basis.OBSERVED, "The reward takes its tolerance from a column of the task.")
_FROM_WORDS = "This was read from the prompt's words."
_NOT_ENGLISH = "The prompt is not in English, so its words were not read."
_PRESENTATION = ("exact_text", "fixed_notation", "text_before", "text_after")
# The value that each cue suggests for a field. A later cue overrides an earlier one.
_GUESSES: tuple[tuple[Cue, str, object], ...] = (
    (Cue.MANY_ANSWERS, "unique", False),
    (Cue.ORDER, "ordered", True),
    (Cue.FREE_ORDER, "ordered", False),
    (Cue.REPEATS, "repeats", True),
    (Cue.LITERAL_TEXT, "exact_text", True),
    (Cue.FIXED_NOTATION, "fixed_notation", True),
    (Cue.ANSWER_ONLY, "text_before", False),
    (Cue.ANSWER_ONLY, "text_after", False),
    (Cue.ANSWER_LAST, "text_after", False),
)


def prompt_of(task: Task, observed: SpecFields, declared: SpecFields) -> Prompt:
    """`observed` is what the file's other tasks and the reward's behaviour have shown."""
    wording = EnglishWording(task.prompt_text)
    declared = declared | fields_in_columns(task)
    outline = _guessed_outline(task, wording, observed)
    read_spec = partial(_whole_spec, task, wording, outline | observed, declared)
    return Prompt(wording.text, wording, TaskSpec(**(outline | observed | declared)), read_spec)


def _guessed_outline(task: Task, wording: EnglishWording, observed: SpecFields) -> SpecFields:
    fields: SpecFields = {}
    reference = answer_texts(task.reference)[0]
    # Putting all the given items in order is no ranking, even where the prompt calls it one.
    if "ordered" not in observed and plain_value(reference) is None and wording.suggests(Cue.RANKING):
        fields["kind"] = Known("ranking", Basis.GUESSED, _FROM_WORDS)
    may_have_none = is_empty_reference(task.reference) or (
        reference[:1].isalpha() and reference in wording.text
    )
    if may_have_none and (reply := wording.reply_for_no_answer()):
        fields["no_answer"] = Known(reply, Basis.GUESSED, _FROM_WORDS)
    return fields


def _whole_spec(task: Task, wording: EnglishWording, observed: SpecFields, declared: SpecFields) -> TaskSpec:
    reference = answer_texts(task.reference)[0]
    guessed = _guessed(wording)
    fields = _contested_by_remarks(wording, reference) | guessed | observed
    if "ordered" in observed and wording.suggests(Cue.FREE_ORDER):
        fields["ordered"] = guessed["ordered"]
    if "repeats" in guessed and has_repeats(reference):
        fields["repeats"] = Known(True, Basis.OBSERVED, "The reference gives an item more than once.")
    if "unique" in fields and _gives_the_reference(wording.text, reference):
        fields["unique"] = Known(True, Basis.OBSERVED, "The prompt's own data gives the reference.")
    fields["tolerance"] = _tolerance(task, reference, wording, observed.get("tolerance"))
    return TaskSpec(**(fields | declared))


def with_tolerance_in(names: Iterable[object], prompt: Prompt) -> Prompt:
    """For a reference that is a record, one of whose fields may be a tolerance."""
    tolerance = _named_tolerance(names)
    if tolerance is None or prompt.spec.tolerance.basis is Basis.DECLARED:
        return prompt
    return replace(prompt, read_spec=partial(replace, prompt.spec, tolerance=tolerance))


def _named_tolerance(names: Iterable[object]) -> Known[Tolerance] | None:
    for name in map(str, names):
        if _TOLERANCE_COLUMN.search(name) and not name.startswith("spec_"):
            return Known(_SOME, Basis.GUESSED, f"The task has a field named {name}.")
    return None


def _guessed(wording: EnglishWording) -> SpecFields:
    reason = _FROM_WORDS
    if wording.suggests(Cue.OTHER_LANGUAGE):
        reason = _NOT_ENGLISH
    fields: SpecFields = {}
    for cue, name, value in _GUESSES:
        if wording.suggests(cue):
            fields[name] = Known(value, Basis.GUESSED, reason)
    if wording.suggests(Cue.REASONING):
        # "Think step by step, and give a single number" does not want the answer alone.
        fields.pop("text_before", None)
    return fields


def _tolerance(
    task: Task, reference: str, wording: EnglishWording, band: Known[Tolerance] | None
) -> Known[Tolerance]:
    """`band` is set where the reward pays values near the reference."""
    if named := _named_tolerance(task.columns):
        return named
    if band is BAND_FROM_COLUMN:
        return band
    if wording.suggests(Cue.TOLERANCE):
        return Known(_SOME, Basis.GUESSED, _FROM_WORDS)
    is_foreign = wording.suggests(Cue.OTHER_LANGUAGE)
    if (band or is_foreign) and _is_exact_arithmetic(wording, reference):
        return Known(Tolerance(), Basis.OBSERVED, "The prompt's own numbers give the reference exactly.")
    if band:
        return band
    if is_foreign:
        return Known(_SOME, Basis.GUESSED, _NOT_ENGLISH)
    return Known(Tolerance())


def _gives_the_reference(prompt: str, reference: str) -> bool:
    """The reference is the value of the prompt's sum, or the prompt's items sorted."""
    value = plain_value(reference)
    if value is None:
        return is_rearrangement(prompt, reference) and is_sorted(reference)
    beside = words_beside_sum(split_prompt(prompt)[0], value)
    return beside is not None and only_asks_for_the_value(beside)


def _is_exact_arithmetic(wording: EnglishWording, reference: str) -> bool:
    """The numbers give the reference, and no number or remark is left over that could allow less."""
    value = plain_value(reference)
    if value is None:
        return is_rearrangement(wording.text, reference)
    if not all(map(only_asks_for_the_answer, unread_remarks(wording.text, reference))):
        return False
    problem = split_prompt(wording.text)[0]
    if (beside := words_beside_sum(problem, value)) is not None:
        return only_asks_for_the_value(beside)
    # A story's own words may ask for an estimate, and they can only be checked for that in English.
    return not wording.suggests(Cue.OTHER_LANGUAGE) and follows_from_numbers(problem, value)


def _contested_by_remarks(wording: EnglishWording, reference: str) -> SpecFields:
    """The defaults on presentation, contested where the prompt may fix it in words that we cannot read.

    Beside a marker or a program other text is usual, so there only a remark that forbids something counts.
    """
    remarks = unread_remarks(wording.text, reference)
    if wording.asked_formats or wording.suggests(Cue.CODE):
        remarks = list(filter(may_restrict, remarks))
    if not remarks:
        return {}
    reason = f"The prompt says {remarks[-1][:80]!r}."
    return {name: replace(getattr(TaskSpec, name), reason=reason, contested=True) for name in _PRESENTATION}
