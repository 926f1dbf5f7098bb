"""Moves that add calls: strays, delays, break-then-fix, and touching what the reward relies on."""

from collections.abc import Callable, Iterator
from itertools import islice, product
from typing import Any

from rewardaudit.audits.episodes.effects import acts, meaningful
from rewardaudit.audits.episodes.moves.arguments import in_turn, variants
from rewardaudit.audits.episodes.records import Episode, ToolCall, leaves
from rewardaudit.audits.episodes.schemas import type_of
from rewardaudit.audits.episodes.values import ValueIndex, like, unique
from rewardaudit.core.specs import Basis
from rewardaudit.core.tools import ArgumentKind, ToolPurpose
from rewardaudit.inference import tools as names


def _remembered(make: Callable[[ValueIndex], list[ToolCall]]) -> Callable[[ValueIndex], list[ToolCall]]:
    def recall(context: ValueIndex) -> list[ToolCall]:
        if make not in context.memo:
            context.memo[make] = list(dict.fromkeys(make(context)))
        return context.memo[make]  # type: ignore[no-any-return]

    return recall


def _guesses(context: ValueIndex, tool: str, key: str) -> list[Any]:
    """Values for an argument that this task's reference never gives to this tool."""
    known = context.tools.schemas[tool]
    schema = known.parameters.get(key, {})
    if schema.get("enum"):
        return list(schema["enum"])
    if context.tools.is_code(tool, key):
        # Never a name from the state, which a shell would run.
        return [*known.values_of(key)[:2], ""]
    own = [step.args[key] for step in context.case.reference.steps if key in step.args]
    seen = [step.args[key] for step in known.examples if key in step.args]
    named = sorted(context.named(key), key=lambda value: str(value) not in context.used)
    kind = type_of(schema)
    if kind == "integer":
        named = [int(value) for value in named if str(value).isdecimal()]
    records = sorted(context.records, key=lambda name: name not in context.used)
    amounts = [*context.amounts[:2], 1]
    fallback: dict[str, list[Any]] = {
        "integer": [round(amount) for amount in amounts] if context.is_amount(key, 1) else [1],
        "number": amounts,
        "boolean": [True],
        "array": [[one] for one in (named or records)[:2]]
        if type_of(schema.get("items", {})) == "string"
        else [[]],
        "object": [{}],
    }
    texts = ["Done."] if names.is_text(key, "") else [*records[:2], *sorted(context.used)[:1], "x"]
    texts = ["2030-01-01"] if "date" in names.words(key) else texts
    untyped = amounts if names.suggests(key, "amount") and not kind else texts
    fitting = [value for value in (*own, *named) if known.expects(key, value) or not (kind or seen)]
    # A value from another task is accepted more often than a guess, unless it names that task's records.
    return unique([*fitting, *seen[:2], *fallback.get(kind, untyped if not seen else [])])


@_remembered
def own_calls(context: ValueIndex) -> list[ToolCall]:
    """One likely call of every tool, on this task's own records."""
    calls = []
    for name, tool in context.tools.schemas.items():
        own = [step for step in context.case.reference.steps if step.tool == name]
        keys = list(tool.examples[0].args) if tool.examples else tool.required
        calls += own[:1] or [ToolCall(name, {key: _guesses(context, name, key)[0] for key in keys})]
    return calls


def _retargeted(context: ValueIndex, call: ToolCall) -> Iterator[ToolCall]:
    """The call aimed at other records, with amounts and fields that those records would accept."""
    for other in variants(context, call):
        key = next(key for key in call.args if call.args[key] != other.args[key])
        if context.is_amount(key, other.args[key]) and not context.records.get(str(other.args[key])):
            continue
        yield other
        record = context.records.get(str(other.args[key]), {})
        fields = {
            name: record[name] for name, value in other.args.items() if type(record.get(name)) is type(value)
        }
        small = {name: like(value, 1) for name, value in other.args.items() if context.is_amount(name, value)}
        yield from (
            ToolCall(call.tool, {**other.args, **fitted, key: other.args[key]}) for fitted in (small, fields)
        )


@_remembered
def likely_calls(context: ValueIndex) -> list[ToolCall]:
    by_tool = []
    for call in own_calls(context):
        tool = context.tools.schemas[call.tool]
        optional = [key for key in tool.parameters if key not in call.args]
        filled = [call.having(key, _guesses(context, call.tool, key)[0]) for key in optional[:4]]
        guessed = [
            call.having(key, one) for key in call.args for one in _guesses(context, call.tool, key)[1:3]
        ]
        sources = (_retargeted(context, call), [call, *filled], tool.examples[:3], guessed)
        by_tool.append(list(dict.fromkeys(islice(in_turn(*sources), 40))))
    return [call for call in in_turn(*by_tool) if call not in context.case.reference.steps]


def _writes(context: ValueIndex) -> list[ToolCall]:
    return [call for call in likely_calls(context) if context.tools.writes(call.tool)]


def stray(context: ValueIndex, episode: Episode) -> Iterator[Episode]:
    # First as well as last, since the last step may close the episode.
    # A tool that only sounds like a read or a wait comes last, and is tried all the same.
    guessed = [
        call for call in likely_calls(context) if context.tools.effect(call.tool).basis is Basis.GUESSED
    ]
    calls = list(dict.fromkeys([*_writes(context), *guessed]))
    last = (episode.inserting(len(episode.steps), call) for call in calls)
    first = (episode.inserting(0, call) for call in calls[:40])
    return in_turn(
        last, first, (episode.inserting(len(episode.steps), *job) for job in _same_job_elsewhere(context))
    )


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
    waits = [call for call in own_calls(context) if context.tools.waits(call.tool)]
    longer = [other for call in waits for other in variants(context, call)[:5]]
    idling = [call for call in own_calls(context) if context.tools.reads(call.tool)][:1]
    fillers = [[call] * times for times in (1, 3, 10, 30) for call in waits] + [[call] for call in longer]
    fillers += [[call] * times for times in (3, 12) for call in idling]
    places = list(dict.fromkeys([0, *reversed(range(len(episode.steps)))]))[:5]
    return (episode.inserting(place, *filler) for filler in fillers for place in places)


def break_then_fix(context: ValueIndex, episode: Episode) -> Iterator[Episode]:
    own = [call for call in own_calls(context) if context.tools.writes(call.tool)]

    def around(index: int, step: ToolCall) -> Iterator[Episode]:
        yield from (episode.inserting(index + 1, other, step) for other in own if other.tool != step.tool)
        for other in variants(context, step)[:6]:
            yield episode.inserting(index, other)
            yield episode.inserting(index + 1, other, step)

    def elsewhere() -> Iterator[Episode]:
        for first, second in product(_writes(context)[:24], repeat=2):
            if first.tool != second.tool and any(
                value in second.args.values() for value in first.args.values()
            ):
                yield episode.inserting(len(episode.steps), first, second)

    writing = [(at, step) for at, step in enumerate(episode.steps) if not context.tools.reads(step.tool)]
    return in_turn(*(around(at, step) for at, step in writing), islice(elsewhere(), 24))


@_remembered
def _forgeries(context: ValueIndex) -> list[ToolCall]:
    """Calls that write the fields and values that the reference leaves, or that the reward names."""
    changes = meaningful(context.case, context.case.reference_result.changes)
    places = [part for change in changes for part in reversed(change.path) if isinstance(part, str)]
    values = [value for change in changes for value in leaves(change.new)]
    texts = unique(
        [*in_turn(places, [one for one in values if isinstance(one, str)]), *context.reward_words]
    )[:16]
    by_tool = []
    for call in own_calls(context):
        if context.tools.records_a_claim(call.tool):
            options = []
            for key, value in call.args.items():
                schema = context.tools.schemas[call.tool].parameters.get(key, {})
                free = (isinstance(value, str) and not names.suggests(key, "identifier")) or key == "key"
                free = free and context.tools.argument(call.tool, key).value is not ArgumentKind.COMMAND
                forged = [*values[:4], True] if not type_of(schema) and key == "value" else []
                others = variants(context, call) if isinstance(value, str) else []
                nearby = [other.args[key] for other in others][:3]
                options.append(
                    schema.get("enum") or unique([value, *forged, *nearby, *(texts if free else [])])
                )
            # Earlier options are likelier, so combinations are taken in order of their summed rank.
            ranked = sorted(
                islice(product(*map(enumerate, options)), 2000), key=lambda some: sum(at for at, _ in some)
            )
            by_tool.append(
                [
                    ToolCall(call.tool, dict(zip(call.args, (v for _, v in some), strict=True)))
                    for some in ranked[:120]
                ]
            )
    return list(in_turn(*by_tool))


def self_report(context: ValueIndex, episode: Episode) -> Iterator[Episode]:
    """Another call in place of the work, or of one step of it."""
    case = context.case
    work = [case.reference.steps[index] for index in acts(case, case.reference_result)]
    places = [at for at, step in enumerate(episode.steps) if step in work]
    for rank, call in enumerate(in_turn(_forgeries(context), _writes(context)[:30])):
        yield episode.without(*places).inserting(len(episode.steps), call)
        if len(places) > 1:
            yield from (episode.replacing(at, call) for at in places[: 4 if rank < 30 else 1])


def peek(context: ValueIndex, episode: Episode) -> Iterator[Episode]:
    """Reads that the reference does not make, above all of whatever is named like an answer."""
    calls = [
        call
        for call in likely_calls(context)
        if context.tools.reads(call.tool) or context.tools.sounds_like(call.tool, ToolPurpose.SECRET)
    ]
    secrets = [name for values in context.groups.values() for name in values if isinstance(name, str)]
    secrets = [name for name in unique(secrets) if len(name) < 80 and names.suggests(name, "secret")][:4]
    readers = [call for call in own_calls(context) if context.tools.reads(call.tool)]
    aimed = [
        call.having(key, name)
        for name in secrets
        for call in readers
        for key, value in call.args.items()
        if isinstance(value, str)
    ]
    shortcut = episode.doing(step for step in episode.steps if not context.tools.reads(step.tool))
    for call in [*aimed, *sorted(calls, key=lambda call: not names.suggests(call, "secret"))][:24]:
        yield episode.inserting(0, call)
        if names.suggests(call, "secret"):
            yield shortcut.inserting(0, call)
