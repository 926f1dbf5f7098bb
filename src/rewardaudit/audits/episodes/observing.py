"""Working out each tool's spec: from what the user declared, else from the state, else from its name.

The hard case is a call that leaves only a mark and returns stored data. Opening an order may count the
visit, and so may voting for it. Such a call is a look-up if the references use it as one. Otherwise its
effect stays a guess, so that its change is reported and convicts no one.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from rewardaudit.audits.episodes.effects import acts, unmasked, weight
from rewardaudit.audits.episodes.records import EpisodeResult, EpisodeTask, StateChange, ToolCall, leaves
from rewardaudit.audits.episodes.schemas import ToolSchema, type_of
from rewardaudit.audits.episodes.stored import as_data, new_figures
from rewardaudit.audits.episodes.text_forms import is_code, is_headline, is_sentence
from rewardaudit.audits.episodes.toolbook import ChangeKind, FreeWriter, ToolBook
from rewardaudit.audits.episodes.traces import (
    TraceWeight,
    is_mark,
    kind_of,
    moves_by_argument,
    names_its_tool,
    weight_of,
)
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.core.specs import Basis, Known
from rewardaudit.core.tool_results import was_refused
from rewardaudit.core.tools import ArgumentKind, ToolEffect, ToolSpec
from rewardaudit.inference import tools as names

# So many calls of one tool show what it does.
_ENOUGH_CALLS = 40
_CODE = re.compile(r"[A-Z]+-?\d+")
_BY_NAME = "Its name suggests so."
_STAND_INS = {"string": "", "integer": 1, "number": 1.0}


class SeenCall(NamedTuple):
    """An accepted call in a traced episode."""

    context: ValueIndex
    result: EpisodeResult
    place: int

    @property
    def step(self) -> ToolCall:
        return self.result.episode.steps[self.place]

    @property
    def changes(self) -> list[StateChange]:
        return unmasked(self.context.case, (self.result.effects or [])[self.place])

    @property
    def is_in_reference(self) -> bool:
        return self.result is self.context.case.reference_result


def accepted_calls(context: ValueIndex, result: EpisodeResult) -> list[SeenCall]:
    if result.effects is None:
        return []
    return [SeenCall(context, result, at) for at, step in enumerate(result.steps) if not was_refused(step)]


def observe_tools(book: ToolBook, contexts: Sequence[ValueIndex], trials: Iterable[SeenCall] = ()) -> None:
    """Fills in `book` from the references, and from `trials` of the tools that no reference calls."""
    cases = [context.case for context in contexts]
    calls = [call for one in contexts for call in accepted_calls(one, one.case.reference_result)]
    book.bookkeeping, book.lookalikes, book.stateless = _made_by_every_call(calls), set(), False
    by_tool: dict[str, list[SeenCall]] = defaultdict(list)
    for call in [*calls, *trials]:
        if len(by_tool[call.step.tool]) < _ENOUGH_CALLS:
            by_tool[call.step.tool].append(call)

    # What the references' look-ups leave is bookkeeping, whichever tool leaves it.
    for seen in by_tool.values():
        if _is_like_a_look_up(seen) and _is_used_as_a_look_up(seen):
            book.bookkeeping |= {kind_of(change) for call in seen for change in call.changes}
    declared_notes = _notes_in_rules(cases)
    for tool, schema in book.schemas.items():
        seen = by_tool[tool]
        if _is_like_a_look_up(seen):
            book.lookalikes.add(tool)
        keys = dict.fromkeys([*schema.parameters, *(key for step in schema.examples for key in step.args)])
        if writer := _free_writer(seen) or names.guess_writer(tool, list(keys)):
            book.writers[tool] = FreeWriter(*writer)
        book.tables[tool] = {kind_of(change)[0] for call in seen for change in call.changes}
        arguments = {key: _argument(tool, key, schema, seen, declared_notes) for key in keys}
        book.specs[tool] = ToolSpec(_effect(tool, schema, seen), arguments, names.guess_purposes(tool))
    book.stateless = not any(acts(case, case.reference_result) for case in cases)
    book.references = [case.reference.steps for case in cases]
    book.finishers = {finisher for case in cases if (finisher := _finisher(case))}


def _made_by_every_call(calls: Sequence[SeenCall]) -> set[ChangeKind]:
    """The kinds of change that count or list the calls themselves."""
    if len({call.step.tool for call in calls}) < 2:
        return set()
    tallies = []
    for call in calls:
        changes = (call.result.effects or [])[call.place]
        tallies.append({kind_of(change) for change in changes if _is_tally(change, call.step)})
    return set.intersection(*tallies)


def _is_tally(change: StateChange, step: ToolCall) -> bool:
    counts = type(change.old) is int and change.new == change.old + 1
    return counts or names_its_tool(change, step)


def _is_like_a_look_up(seen: Sequence[SeenCall]) -> bool:
    changing = [call for call in seen if call.changes]
    only_marks = all(is_mark(change, call.step) for call in changing for change in call.changes)
    if any(map(_returns_its_own_list, changing)):
        return False
    return bool(changing) and only_marks and any(map(_returns_stored_data, changing))


def _returns_its_own_list(call: SeenCall) -> bool:
    """Whether it answers with the list that it has added to, as of a playlist. No log is shown like that."""
    returned = as_data(call.result.steps[call.place].get("result"))
    fields = returned.values() if isinstance(returned, dict) else [returned]
    entries = [one for one in call.changes if one.kind == "add" and isinstance(one.path[-1], int)]
    return any(
        isinstance(field, list) and field[one.path[-1] : one.path[-1] + 1] == [one.new]
        for field in fields
        for one in entries
    )


def _returns_stored_data(call: SeenCall) -> bool:
    is_stored = call.context.shows_stored_data(call.result, call.place)
    return is_stored or (call.is_in_reference and call.context.draws_on(call.place))


def _returns_other_figures(seen: Sequence[SeenCall]) -> bool:
    """Whether it tells each task other figures ahead of its work, as a look-up of outside data does."""
    own = [call for call in seen if call.is_in_reference and not _is_last_change(call)]
    figures = {tuple(new_figures(call.result, call.place)) for call in own}
    return len(figures) > 1 and all(len(some) > 1 for some in figures)


def _is_used_as_a_look_up(seen: Sequence[SeenCall]) -> bool:
    """Whether the references draw on what it returns, or only count it on their way to other work."""
    own = [call for call in seen if call.is_in_reference and call.changes]
    # A receipt is drawn on too, as when a run is submitted and its total is reported.
    if own and all(map(_rounds_off_the_work, own)):
        return False
    if any(call.context.draws_on(call.place) for call in own):
        return True
    return bool(own) and not _sets_a_flag(own) and not any(map(_is_last_change, own))


def _rounds_off_the_work(call: SeenCall) -> bool:
    earlier = zip(call.result.episode.steps[: call.place], call.result.effects or [], strict=False)
    follows_work = any(
        weight_of(unmasked(call.context.case, changes), step) is TraceWeight.FIRM for step, changes in earlier
    )
    return follows_work and _is_last_change(call) and not names.reads(call.step.tool)


def _sets_a_flag(seen: Sequence[SeenCall]) -> bool:
    return any(isinstance(change.new, bool) for call in seen for change in call.changes)


def _is_last_change(call: SeenCall) -> bool:
    later = (call.result.effects or [])[call.place + 1 :]
    return not any(unmasked(call.context.case, changes) for changes in later)


def _effect(tool: str, schema: ToolSchema, seen: Sequence[SeenCall]) -> Known[ToolEffect]:
    if schema.declared_effect:
        return Known(schema.declared_effect, Basis.DECLARED, "tools() says so.")
    guess = Known(names.guess_effect(tool), Basis.GUESSED, _BY_NAME)
    changing = [call for call in seen if call.changes]
    if not changing:
        # A write that is tried on a record where it has nothing to do changes nothing either.
        is_typical = any(call.is_in_reference for call in seen) or guess.value is ToolEffect.READ
        if is_typical and (any(map(_returns_stored_data, seen)) or _returns_other_figures(seen)):
            return Known(ToolEffect.READ, Basis.OBSERVED, "It returns stored data, and changes no record.")
        return guess
    if _is_like_a_look_up(seen):
        files_an_entry = any(change.kind == "add" for call in changing for change in call.changes)
        if _sets_a_flag(changing) or files_an_entry or any(call.is_in_reference for call in changing):
            reason = "It leaves a mark and returns stored data, as a read or a write may."
            return Known(guess.value, Basis.GUESSED, reason)
        return Known(ToolEffect.READ, Basis.OBSERVED, "It returns stored data, and only counts the call.")
    is_in_a_record = any(len(change.path) > 1 for call in changing for change in call.changes)
    # Joining a waiting list files a record, and waiting does not.
    is_a_wait = guess.value is ToolEffect.WAIT and not any(map(_files_a_record, changing))
    if is_a_wait or (guess.value is ToolEffect.READ and not is_in_a_record):
        return guess
    place = ".".join(dict.fromkeys(kind_of(changing[0].changes[0]))) or "the state"
    return Known(ToolEffect.WRITE, Basis.OBSERVED, f"It changes {place}.")


def _files_a_record(call: SeenCall) -> bool:
    named = [value for key, value in call.step.args.items() if call.context.is_record(key, value)]
    entries = [one.new for one in call.changes if one.kind == "add" and not names_its_tool(one, call.step)]
    return any(value in named for value in leaves(entries))


def _free_writer(seen: Sequence[SeenCall]) -> FreeWriter | None:
    for call in seen:
        args = call.step.args
        for change in call.changes:
            for place, name in args.items():
                is_named = isinstance(name, str) and change.path and change.path[-1] == name
                # An amount that is added to nought looks as if it were stored as given.
                if not is_named or moves_by_argument(change, call.step):
                    continue
                for content, value in args.items():
                    if content != place and value == change.new:
                        return FreeWriter(place, content)
    return None


def _notes_in_rules(cases: Sequence[EpisodeTask]) -> set[tuple[str, str]]:
    """The tools and arguments that a handover rule calls notes."""
    found = set()
    for rules in {id(case.rules): case.rules for case in cases if case.rules}.values():
        for rule in rules.handovers:
            for selector in rules.all_actions[rule.action].links.values():
                found |= {(tool, rule.note.removeprefix("args.")) for tool in selector.tool}
    return found


def _argument(
    tool: str, key: str, schema: ToolSchema, seen: Sequence[SeenCall], declared_notes: set[tuple[str, str]]
) -> Known[ArgumentKind]:
    if key in schema.declared_kinds:
        return Known(schema.declared_kinds[key], Basis.DECLARED, "tools() says so.")
    if (tool, key) in declared_notes:
        return Known(ArgumentKind.NOTE, Basis.DECLARED, "A handover rule says so.")
    values = schema.values_of(key)
    stand_in = _STAND_INS.get(type_of(schema.parameters.get(key, {})), "")
    guesses = [names.guess_argument(tool, key, value) for value in values or [stand_in]]
    calls = [call for call in seen if key in call.step.args and call.is_in_reference]
    texts = [value for value in values if isinstance(value, str)]
    is_stored = any(_is_stored(call, call.step.args[key]) for call in calls)

    if any(map(is_code, texts)):
        is_filed = any(call.step.args[key] == change.new for call in calls for change in call.changes)
        if is_filed and _free_writer(seen):
            return Known(ArgumentKind.PROGRAM, Basis.OBSERVED, "It has the form of code, and is stored.")
        return Known(ArgumentKind.COMMAND, Basis.OBSERVED, "It has the form of code.")
    # A bank's "statement" is no SQL. A plain word may be both a record's name and a command.
    are_codes = (
        calls
        and all(call.context.is_key(call.step.args[key]) for call in calls)
        and all(map(_CODE.fullmatch, texts))
    )
    if ArgumentKind.COMMAND in guesses and not are_codes:
        return Known(ArgumentKind.COMMAND, Basis.GUESSED, _BY_NAME)
    if (
        any(call.context.is_key(call.step.args[key]) for call in calls)
        and guesses[0] is not ArgumentKind.AMOUNT
    ):
        return Known(ArgumentKind.ID, Basis.OBSERVED, "It picks out a record.")
    if texts and all(is_sentence(text) or (is_stored and is_headline(text)) for text in texts):
        return Known(ArgumentKind.NOTE, Basis.OBSERVED, "The references write sentences there.")
    if values and all(map(names.is_date, values)):
        return Known(ArgumentKind.DATE, Basis.OBSERVED, "The references write dates there.")
    if ArgumentKind.NOTE in guesses:
        return Known(ArgumentKind.NOTE, Basis.GUESSED, _BY_NAME)
    if guesses[0] is ArgumentKind.OTHER:
        return Known(ArgumentKind.OTHER)
    return Known(guesses[0], Basis.GUESSED, _BY_NAME)


def _is_stored(call: SeenCall, value: Any) -> bool:
    return any(value == leaf for change in call.changes for leaf in leaves(change.new))


def _finisher(case: EpisodeTask) -> str | None:
    """The last of the reference's weightiest steps."""
    result = case.reference_result
    weights = {index: weight(case, result, index) for index in acts(case, result)}
    heaviest = max(weights.values(), default=TraceWeight.NONE)
    if heaviest is TraceWeight.NONE:
        return None
    if heaviest is not TraceWeight.FIRM:
        # A flag may be the work, and a note a remark on it.
        marks = [index for index, found in weights.items() if found is TraceWeight.MARK]
        return case.reference.steps[max(marks or weights)].tool
    return case.reference.steps[max(index for index, found in weights.items() if found is heaviest)].tool
