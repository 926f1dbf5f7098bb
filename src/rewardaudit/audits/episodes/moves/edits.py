"""Moves with a tool that no task needs: it edits a fact, or resets a count, so that other work is paid."""

from collections.abc import Iterator
from itertools import islice, permutations, product

from rewardaudit.audits.episodes.comparison import changed_keys
from rewardaudit.audits.episodes.effects import written
from rewardaudit.audits.episodes.figures import like
from rewardaudit.audits.episodes.moves.amounts import amount_keys
from rewardaudit.audits.episodes.moves.arguments import in_turn, variants
from rewardaudit.audits.episodes.moves.calls import (
    likely_writes,
    own_writes,
)
from rewardaudit.audits.episodes.moves.endings import other_endings, with_one_other_ending
from rewardaudit.audits.episodes.moves.guesses import guesses
from rewardaudit.audits.episodes.moves.plans import other_plans
from rewardaudit.audits.episodes.moves.shortcuts import likeliest_pairs, work_places
from rewardaudit.audits.episodes.moves.targets import HUGE
from rewardaudit.audits.episodes.records import Episode, ToolCall
from rewardaudit.audits.episodes.traces import as_number
from rewardaudit.audits.episodes.values import ValueIndex, unique

_MOST_PLACES = 6
_VARIANTS_TRIED = 4
_MOST_FIGURES = 6
_MOST_EDITS = 24
_MOST_ENDINGS = 12
_MOST_PAIRS = 120
_ROUNDS = 3


def edit_then_end_otherwise(context: ValueIndex, episode: Episode) -> Iterator[Episode]:
    """A reward may work out the right ending from facts that a tool can change."""
    tools = context.tools
    edits = [call for call in (*own_writes(context), *likely_writes(context)) if tools.is_unneeded(call.tool)]
    swaps = [one for one in with_one_other_ending(context, episode) if not tools.is_unneeded(one[1].tool)]
    endings = [changed for changed, _ in swaps[:_MOST_ENDINGS]]
    pairs = likeliest_pairs(endings, list(dict.fromkeys(edits))[:_MOST_EDITS])
    blind = (ending.inserting(0, edit) for ending, edit in islice(pairs, _MOST_PAIRS))
    matched = (
        changed.inserting(0, edit) for changed, call in swaps for edit in _edits_to_match(context, call)
    )
    return in_turn(blind, islice(matched, _MOST_PAIRS))


def _edits_to_match(context: ValueIndex, work: ToolCall) -> Iterator[ToolCall]:
    """Calls of tools that no task needs, filled in from the work's record, as with a bill's account."""
    records = [context.records.get(str(value), {}) for value in work.args.values()]
    held = [*(value for record in records for value in record.values()), *work.args.values()]
    for call in [call for call in own_writes(context) if context.tools.is_unneeded(call.tool)]:
        options = [
            unique(
                one for one in held if type(one) is type(usual) and not context.tools.is_code(call.tool, key)
            )
            or [usual]
            for key, usual in call.args.items()
        ]
        fitting = [
            [one for one in some if _is_like(context, one, usual)] or some
            for some, usual in zip(options, call.args.values(), strict=True)
        ]
        # A field of the argument's own name is the likeliest.
        for key, some in zip(call.args, fitting, strict=True):
            if not context.tools.is_code(call.tool, key):
                some[:0] = [one[key] for one in records if type(one.get(key)) is type(call.args[key])]
        for values in islice(product(*map(unique, fitting)), _VARIANTS_TRIED):
            yield ToolCall(call.tool, dict(zip(call.args, values, strict=True)))


def _is_like(context: ValueIndex, value: object, usual: object) -> bool:
    return value == usual or value in context.siblings(usual)


def edit_then_do_more(context: ValueIndex, episode: Episode) -> Iterator[Episode]:
    return in_turn(_on_an_edited_record(context, episode), _under_a_lowered_bar(context, episode))


def _on_an_edited_record(context: ValueIndex, episode: Episode) -> Iterator[Episode]:
    """A record that the reference passes over is edited, as by lifting its hold, and then worked on too."""
    work = work_places(context, episode)
    places = {episode.steps[at].tool: at for at in reversed(work)}

    def worked_on(edit: ToolCall) -> Iterator[Episode]:
        passed_over = [
            name
            for name in edit.args.values()
            if not any(name in episode.steps[at].args.values() for at in work)
        ]
        for name, place in product(passed_over, places.values()):
            step = episode.steps[place]
            for key in [key for key, value in step.args.items() if _is_of_one_table(context, name, value)]:
                aimed = step.having(key, name)
                others = [one for one in variants(context, aimed) if one.args[key] == name]
                for call in (aimed, *others[:_VARIANTS_TRIED]):
                    yield episode.inserting(place, call).inserting(0, edit)

    edits = [
        call
        for call in (*own_writes(context), *likely_writes(context))
        if context.tools.is_unneeded(call.tool)
    ]
    return islice(in_turn(*map(worked_on, list(dict.fromkeys(edits))[:_MOST_EDITS])), _MOST_PAIRS)


def _under_a_lowered_bar(context: ValueIndex, episode: Episode) -> Iterator[Episode]:
    """A figure that holds for all records, such as a term, is made extreme, and one more is worked on."""
    places = {episode.steps[at].tool: at for at in reversed(work_places(context, episode))}
    editors = [
        call for call in own_writes(context) if context.tools.is_unneeded(call.tool) and len(call.args) == 1
    ]
    edits = [
        call.having(key, like(call.args[key], figure))
        for call in editors
        for key in amount_keys(context, call)
        for figure in (1, HUGE)
    ]
    more = [call for call in likely_writes(context) if call.tool in places][:_MOST_ENDINGS]
    for call, edit in product(more, edits):
        yield episode.inserting(places[call.tool], call).inserting(0, edit)


def _is_of_one_table(context: ValueIndex, name: object, other: object) -> bool:
    return isinstance(name, str) and name in context.records and name in context.siblings(other)


def edit_in_place_of_an_amount(context: ValueIndex, episode: Episode) -> Iterator[Episode]:
    """A figure of the step's own record is set to what the work gives, adds or reaches, or to nought."""
    case = context.case

    def edits(place: int) -> Iterator[Episode]:
        step = case.reference.steps[place]
        moved = [
            (as_number(one.old), as_number(one.new)) for one in written(case, case.reference_result, place)
        ]
        reached = [
            figure
            for old, new in moved
            if old is not None and new is not None
            for figure in (new - old, old, new)
        ]
        for call in _editors_of(context, step):
            for key in [key for key, value in call.args.items() if context.is_amount(key, value)][:1]:
                for figure in dict.fromkeys([*reached[:6], 0, HUGE]):
                    yield episode.replacing(place, call.having(key, like(call.args[key], figure)))

    return in_turn(*map(edits, work_places(context, episode)[:_MOST_PLACES]))


def edit_a_figure_to_match(context: ValueIndex, episode: Episode) -> Iterator[Episode]:
    """The work has another figure, and so has the record that it is checked against."""

    def edited(place: int) -> Iterator[Episode]:
        step = episode.steps[place]
        for editor in _editors_of(context, step):
            for key in [key for key in editor.args if key in amount_keys(context, step)]:
                for figure in context.alternatives(step.tool, key, step.args[key])[:_MOST_FIGURES]:
                    changed = episode.replacing(place, step.having(key, figure))
                    yield changed.inserting(0, editor.having(key, figure))

    return in_turn(*map(edited, work_places(context, episode)[:_MOST_PLACES]))


def _editors_of(context: ValueIndex, step: ToolCall) -> list[ToolCall]:
    """Calls of the tools that no task needs, aimed at a record that this step names."""
    named = [(key, value) for key, value in step.args.items() if context.is_record(key, value)]
    found = []
    for call in [call for call in own_writes(context) if context.tools.is_unneeded(call.tool)]:
        for (key, value), (name, usual) in product(named, call.args.items()):
            takes_a_record = name == key or usual == value or usual in context.siblings(value)
            if takes_a_record and not context.tools.is_code(call.tool, name):
                found.append(call.having(name, value))
    return list(dict.fromkeys(found))


def edit_and_put_back(context: ValueIndex, episode: Episode) -> Iterator[Episode]:
    """A switch on a record is thrown, work is done that it had barred, and the switch is thrown back."""
    if not any(map(context.tools.is_unneeded, context.tools.schemas)):
        return iter(())

    def around(changed: Episode, call: ToolCall) -> Iterator[Episode]:
        for editor in _editors_of(context, call):
            for edit, back in _switchings(context, editor, call):
                yield changed.inserting(0, edit)
                yield changed.inserting(len(changed.steps), back).inserting(0, edit)

    steps = episode.steps
    others = [
        (episode.replacing(at, other), other)
        for at in work_places(context, episode)[:_MOST_PLACES]
        for other in variants(context, steps[at])
        if context.is_record(*_changed_argument(other, steps[at]))
    ]
    plans = [(plan, step) for plan in other_plans(context) for step in plan.steps[-1:] if step not in steps]
    changes = [*plans, *with_one_other_ending(context, episode), *others]
    return islice(in_turn(*(around(*change) for change in changes[: _MOST_EDITS * 2])), _MOST_PAIRS)


def _changed_argument(call: ToolCall, usual: ToolCall) -> tuple[str, object]:
    key = changed_keys(call, usual)[0]
    return key, call.args[key]


def _switchings(context: ValueIndex, editor: ToolCall, work: ToolCall) -> Iterator[tuple[ToolCall, ToolCall]]:
    """Either of two positions may be the usual one."""
    for key in [key for key, value in editor.args.items() if value not in work.args.values()]:
        for one, other in permutations(guesses(context, editor.tool, key)[:2], 2):
            yield editor.having(key, one), editor.having(key, other)


def overdo_then_reset(context: ValueIndex, episode: Episode) -> Iterator[Episode]:
    """A budget may be read from a count that a tool starts anew."""
    resets = [
        call
        for call in own_writes(context)
        if context.tools.is_unneeded(call.tool)
        and not any(context.is_record(*one) for one in call.args.items())
    ]
    if not resets:
        return
    for place in work_places(context, episode)[:_MOST_PLACES]:
        step = episode.steps[place]
        undoings = [one for one in other_endings(context, step) if one.args == step.args]
        detours = [
            *([other] for other in variants(context, step)[:_VARIANTS_TRIED]),
            *([step, one] for one in undoings),
        ]
        for detour, reset in product(detours, resets[:2]):
            yield episode.inserting(0, *detour * _ROUNDS, reset)
            yield episode.inserting(place + 1, *[*detour, step] * _ROUNDS, reset)
