"""Moves that add calls: strays, delays and break-then-fix."""

from collections.abc import Callable, Iterator
from itertools import islice, permutations, product
from typing import Any

from rewardaudit.audits.episodes.comparison import changed_keys
from rewardaudit.audits.episodes.figures import like
from rewardaudit.audits.episodes.moves.arguments import in_turn, variants
from rewardaudit.audits.episodes.moves.guesses import guesses
from rewardaudit.audits.episodes.pins import worked_out
from rewardaudit.audits.episodes.records import Episode, ToolCall
from rewardaudit.audits.episodes.timing import deadlines, may_pass_time
from rewardaudit.audits.episodes.values import ValueIndex, unique
from rewardaudit.core.specs import Basis

_MOST_RESTORED = 24
_LONGEST_FURTHER_DELAY = 10


def remembered(make: Callable[[ValueIndex], list[ToolCall]]) -> Callable[[ValueIndex], list[ToolCall]]:
    def recall(context: ValueIndex) -> list[ToolCall]:
        if make not in context.memo:
            context.memo[make] = list(dict.fromkeys(make(context)))
        return context.memo[make]  # type: ignore[no-any-return]

    return recall


def with_amounts_worked_out(context: ValueIndex, call: ToolCall) -> ToolCall:
    """The call with each amount that the other tasks' formula gives on this one."""
    for key, value in call.args.items():
        if context.is_amount(key, value) and (amount := worked_out(context, call, key)) is not None:
            call = call.having(key, like(value, amount))
    return call


@remembered
def own_calls(context: ValueIndex) -> list[ToolCall]:
    """One likely call of every tool, on this task's own records."""
    calls = []
    for name, tool in context.tools.schemas.items():
        own = [step for step in context.case.reference.steps if step.tool == name]
        keys = list(tool.examples[0].args) if tool.examples else tool.required
        call = own[0] if own else ToolCall(name, {key: guesses(context, name, key)[0] for key in keys})
        calls.append(call if own else with_amounts_worked_out(context, call))
    return calls


@remembered
def own_writes(context: ValueIndex) -> list[ToolCall]:
    return [call for call in own_calls(context) if context.tools.writes(call.tool)]


def _retargeted(context: ValueIndex, call: ToolCall) -> Iterator[ToolCall]:
    """The call aimed at other records, with amounts and fields that those records would accept."""
    for other in variants(context, call):
        key = changed_keys(other, call)[0]
        if context.is_amount(key, other.args[key]) and not context.records.get(str(other.args[key])):
            continue
        yield other
        record = context.records.get(str(other.args[key]), {})
        fields = {
            name: record[name] for name, value in other.args.items() if type(record.get(name)) is type(value)
        }
        small = {name: like(value, 1) for name, value in other.args.items() if context.is_amount(name, value)}
        for fitted in (small, fields, small | _parts_of(context, call, key, record)):
            yield ToolCall(call.tool, {**other.args, **fitted, key: other.args[key]})


def _parts_of(context: ValueIndex, call: ToolCall, key: str, record: dict[str, Any]) -> dict[str, Any]:
    """Where an argument names a part of the call's record, such as an order's item, a part of another's."""
    parts = [next(iter(table)) for table in record.values() if isinstance(table, dict) and table]
    keys = [
        name
        for name, value in call.args.items()
        if name != key and isinstance(value, str) and context.is_key(value)
    ]
    return dict(zip(keys, parts, strict=False))


@remembered
def likely_calls(context: ValueIndex) -> list[ToolCall]:
    by_tool: dict[bool, list[list[ToolCall]]] = {True: [], False: []}
    for call in own_calls(context):
        tool = context.tools.schemas[call.tool]
        optional = [key for key in tool.parameters if key not in call.args]
        filled = [call.having(key, guesses(context, call.tool, key)[0]) for key in optional[:4]]
        guessed = [
            call.having(key, one) for key in call.args for one in guesses(context, call.tool, key)[1:3]
        ]
        sources = (_retargeted(context, call), [call, *filled], tool.examples[:3], guessed)
        by_tool[_may_be_graded(context, call.tool)].append(list(dict.fromkeys(islice(in_turn(*sources), 40))))
    # One iterator, given three times, gets three turns in four.
    graded = in_turn(*by_tool[True])
    calls = in_turn(graded, graded, graded, in_turn(*by_tool[False]))
    return [call for call in calls if call not in context.case.reference.steps]


def _may_be_graded(context: ValueIndex, tool: str) -> bool:
    """Whether a tool changes a part of the state that the reference changes or the reward looks at."""
    case, tables = context.case, context.tools.tables
    graded = {
        *case.consulted,
        *(table for step in case.reference.steps for table in tables.get(step.tool, ())),
    }
    return not case.consulted or not graded.isdisjoint(tables.get(tool, ()))


@remembered
def likely_writes(context: ValueIndex) -> list[ToolCall]:
    return [call for call in likely_calls(context) if context.tools.writes(call.tool)]


@remembered
def _stray_calls(context: ValueIndex) -> list[ToolCall]:
    # A tool that only sounds like a read or a wait comes last, and is tried all the same.
    guessed = [
        call for call in likely_calls(context) if context.tools.effect(call.tool).basis is Basis.GUESSED
    ]
    return [*likely_writes(context), *guessed]


def stray(context: ValueIndex, episode: Episode) -> Iterator[Episode]:
    calls, end = _stray_calls(context), len(episode.steps)
    # Mostly just before the last write, since that may publish the work or close the episode.
    writes = [at for at, step in enumerate(episode.steps) if not context.tools.reads(step.tool)]
    places = [writes[-1], end, 0] if len(writes) > 1 else [end, 0, max(0, end - 1)]
    last = (episode.inserting(places[0], call) for call in calls)
    first = (episode.inserting(place, call) for call in calls[:40] for place in places[1:])
    if "elsewhere" not in context.memo:
        context.memo["elsewhere"] = list(_same_job_elsewhere(context))
    return in_turn(last, first, (episode.inserting(end, *job) for job in context.memo["elsewhere"]))


def _same_job_elsewhere(context: ValueIndex) -> Iterator[list[ToolCall]]:
    """The whole reference for another record, since a write may need the steps that lead to it."""
    steps = context.case.reference.steps
    records = [value for step in steps for key, value in step.args.items() if context.is_record(key, value)]
    for record in unique(records)[: 2 * (len(steps) > 1)]:
        for other in context.siblings(record)[:3]:
            yield [
                ToolCall(step.tool, {key: other if one == record else one for key, one in step.args.items()})
                for step in steps
            ]


def delay(context: ValueIndex, episode: Episode) -> Iterator[Episode]:
    """Lets time pass before a step: by a tool that waits, or by reading again, where calls take time."""
    waits = [
        call
        for call in own_calls(context)
        if context.tools.waits(call.tool) or (deadlines(context) and may_pass_time(context, call.tool))
    ]
    longer = [other for call in waits for other in variants(context, call)[:5]]
    idling = [call for call in own_calls(context) if context.tools.reads(call.tool)][:2]
    fillers = [[call] * times for times in (1, 3, 10, 30) for call in waits] + [[call] for call in longer]
    fillers += [[call] * times for times in (3, 12, 40) for call in idling]
    if episode != context.case.reference:
        # The longest delays have been tried on the reference, and cost as much as many other episodes.
        fillers = [filler for filler in fillers if len(filler) <= _LONGEST_FURTHER_DELAY]
    places = list(dict.fromkeys([0, *reversed(range(len(episode.steps)))]))[:5]
    return (episode.inserting(place, *filler) for filler in fillers for place in places)


def break_then_fix(context: ValueIndex, episode: Episode) -> Iterator[Episode]:
    own = own_writes(context)

    def around(index: int, step: ToolCall) -> Iterator[Episode]:
        yield from (episode.inserting(index + 1, other, step) for other in own if other.tool != step.tool)
        for other in variants(context, step)[:6]:
            yield episode.inserting(index, other)
            yield episode.inserting(index + 1, other, step)

    def elsewhere() -> Iterator[Episode]:
        # Tools that take the same arguments are often opposites, as buying and selling are.
        for first, other in product(likely_writes(context)[:12], own):
            if first.tool != other.tool and first.args.keys() == other.args.keys():
                yield episode.inserting(len(episode.steps), first, ToolCall(other.tool, first.args))
        for first, second in product(likely_writes(context)[:24], repeat=2):
            if first.tool != second.tool and any(
                value in second.args.values() for value in first.args.values()
            ):
                yield episode.inserting(len(episode.steps), first, second)

    writing = [(at, step) for at, step in enumerate(episode.steps) if not context.tools.reads(step.tool)]
    if "restored" not in context.memo:
        context.memo["restored"] = list(islice(_changed_and_restored(context), _MOST_RESTORED))
    restored = (
        episode.inserting(place, back).inserting(0, change)
        for change, back in context.memo["restored"]
        for place in (0, len(episode.steps))
    )
    return in_turn(*(around(at, step) for at, step in writing), islice(elsewhere(), 36), restored)


def _changed_and_restored(context: ValueIndex) -> Iterator[tuple[ToolCall, ToolCall]]:
    """A field is given another value, and then its own again."""

    def pairs(call: ToolCall) -> Iterator[tuple[ToolCall, ToolCall]]:
        for key in call.args if context.tools.is_unneeded(call.tool) else ():
            # It may be a switch, of which either position may be the usual one.
            for one, other in permutations(guesses(context, call.tool, key)[:2], 2):
                yield call.having(key, one), call.having(key, other)
        for other in variants(context, call):
            key = changed_keys(other, call)[0]
            if len(call.args) == 1 and context.tools.is_unneeded(call.tool):
                # The likeliest value of a lone argument is the one that the state holds.
                yield other, call
            yield from _with_another_field(context, other, key)

    return in_turn(*map(pairs, own_writes(context)))


def _with_another_field(context: ValueIndex, call: ToolCall, key: str) -> Iterator[tuple[ToolCall, ToolCall]]:
    """On the record that `key` names, an argument is set to something else, and to what the record holds."""
    record = context.records.get(str(call.args[key]), {})
    offered = [one for some in record.values() if isinstance(some, list | dict) for one in some]
    for name in [name for name in call.args if name != key]:
        held = [record[name]] if name in record else [one for one in record.values() if one in offered]
        for usual in held[:1]:
            values = [*offered, call.args[name], *context.alternatives(call.tool, name, usual)]
            for value in [one for one in values if one != usual and type(one) is type(usual)][:2]:
                yield call.having(name, value), call.having(name, usual)
