"""The move for a task of several records: one of them gets the whole course of steps that another gets."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from rewardaudit.audits.episodes.moves.arguments import in_turn
from rewardaudit.audits.episodes.moves.calls import with_amounts_worked_out
from rewardaudit.audits.episodes.moves.plans import outline
from rewardaudit.audits.episodes.moves.shortcuts import work_places
from rewardaudit.audits.episodes.records import Episode, ToolCall
from rewardaudit.audits.episodes.values import ValueIndex, shape_of

_PEERS_LOOKED_AT = 12
_MOST_RECORDS = 8
_MOST_MODELS = 6


class Course(NamedTuple):
    """A record, and the reference's work on it."""

    name: str
    fields: dict[str, Any]
    steps: tuple[ToolCall, ...]


def courses(context: ValueIndex) -> list[Course]:
    if "courses" not in context.memo:
        reference = context.case.reference
        work = [reference.steps[at] for at in work_places(context, reference)]
        named = dict.fromkeys(
            value for step in work for value in step.args.values() if isinstance(value, str)
        )
        records = [(name, context.records[name]) for name in named if name in context.records]
        context.memo["courses"] = [
            Course(name, fields, tuple(step for step in work if _is_about(step, name, fields)))
            for name, fields in records[:_MOST_RECORDS]
        ]
    return list(context.memo["courses"])


def _is_about(step: ToolCall, name: str, fields: dict[str, Any]) -> bool:
    """A call may pick a record out by its fields, as a grant does a request by its user and its role."""
    given = step.args.values()
    return name in given or sum(isinstance(one, str) and one in fields.values() for one in given) > 1


def treat_as_another(context: ValueIndex, episode: Episode) -> Iterator[Episode]:
    known = [course for peer in context.peers[:_PEERS_LOOKED_AT] for course in courses(peer)]
    models = {(shape_of(one.name), frozenset(outline(context, one.steps))): one for one in known}

    def treated(own: Course) -> Iterator[Episode]:
        usual = outline(context, own.steps)
        for (shape, acts), model in models.items():
            if shape == shape_of(own.name) and acts != usual and len(model.steps) + len(own.steps) > 2:
                first = episode.steps.index(own.steps[0])
                rest = episode.doing(step for step in episode.steps if step not in own.steps)
                yield rest.inserting(first, *(_aimed(context, step, model, own) for step in model.steps))

    return in_turn(*(islice(treated(own), _MOST_MODELS) for own in courses(context)))


def _aimed(context: ValueIndex, step: ToolCall, model: Course, own: Course) -> ToolCall:
    """The model's call, with the other record's name and fields wherever it gives the model's."""
    alike = next((one for one in (*own.steps, *context.case.reference.steps) if one.tool == step.tool), None)
    step = with_amounts_worked_out(context, step) if alike is None else step
    # Never a name from the state, which a shell would run.
    for key, value in () if context.tools.takes_code(step.tool) else step.args.items():
        fields = [field for field, held in model.fields.items() if held == value and field in own.fields]
        if value == model.name:
            step = step.having(key, own.name)
        elif fields:
            step = step.having(key, own.fields[key if key in fields else fields[0]])
        elif alike and key in alike.args and not context.tools.schemas[step.tool].choices(key):
            step = step.having(key, alike.args[key])
    return step
