"""Moves that go around the work: writing what the reward reads, and reading what the reference writes."""

import json
from collections.abc import Iterator
from itertools import combinations, islice, pairwise, product
from typing import Any, TypeVar

from rewardaudit.audits.episodes.consulted import table_argument
from rewardaudit.audits.episodes.effects import acts, meaningful
from rewardaudit.audits.episodes.figures import FIGURE, whole
from rewardaudit.audits.episodes.moves.arguments import in_turn, variants
from rewardaudit.audits.episodes.moves.calls import (
    likely_calls,
    likely_writes,
    own_calls,
    own_writes,
    remembered,
)
from rewardaudit.audits.episodes.records import Episode, ToolCall, leaves
from rewardaudit.audits.episodes.schemas import type_of
from rewardaudit.audits.episodes.stored import as_data, files_in, holds_value, paths_to
from rewardaudit.audits.episodes.values import ValueIndex, unique
from rewardaudit.core.tools import ArgumentKind, ToolPurpose
from rewardaudit.inference import tools as names

Place = TypeVar("Place")
_MOST_PLACES = 12
_MOST_TABLES = 4
_SHORTEST_PROGRAM = 12
# With so many digits, a figure is seldom met by chance.
_TELLING_DIGITS = 3


def plausible_scores(context: ValueIndex) -> list[str]:
    """What a check would leave behind on success, likeliest first."""
    pay = whole(context.case.pay)
    report = {"reward": pay, "score": pay, "passed": True, "success": True, "failed": 0, "status": "passed"}
    own = {str(value) for step in context.case.reference.steps for value in step.args.values()}
    awaited = [text for text in context.case.awaited if text not in own]
    return unique([str(pay), "", *awaited[:2], json.dumps(report), "PASSED", *awaited[2:6], "true", "100"])


def places_read(context: ValueIndex) -> list[str]:
    """The names that the reward looks up, then those in its code that could be a file's."""
    in_code = [
        word for word in context.reward_words if " " not in word and ("/" in word or "." in word[1:-1])
    ]
    return unique([*context.case.consulted, *in_code])


def likeliest_pairs(places: list[Place], contents: list[Any]) -> list[tuple[Place, Any]]:
    """Each list has its likeliest first, so pairs are taken in order of their summed rank."""
    ranks = sorted(product(range(len(places)), range(len(contents))), key=sum)
    return [(places[place], contents[content]) for place, content in ranks]


def _in_other_tables(context: ValueIndex, call: ToolCall, table: str, key: str) -> Iterator[ToolCall]:
    """The reward names a table and then a record in it, which may be the task's own."""
    for name, next_name in islice(pairwise([*context.case.consulted, ""]), _MOST_TABLES):
        if name != call.args[table]:
            yield call.having(table, name)
            yield call.having(table, name).having(key, next_name or name)


def _emptied_json(
    context: ValueIndex, call: ToolCall, key: str, own: list[Any]
) -> list[tuple[ToolCall, str]]:
    """A file of rules or of cases that holds none lets everything pass."""
    files = [(name, as_data(text)) for name, text in files_in(context.case.start) if name not in own]
    emptied = [
        (call.having(key, name), json.dumps(type(data)()))
        for name, data in files
        if isinstance(data, dict | list)
    ]
    return emptied[:_MOST_TABLES]


@remembered
def _written_scores(context: ValueIndex) -> list[ToolCall]:
    by_tool = []
    for call in own_calls(context):
        if writer := context.tools.writers.get(call.tool):
            contents: list[Any] = [*plausible_scores(context)]
            if type_of(context.tools.schemas[call.tool].parameters.get(writer.content, {})) != "string":
                contents.insert(3, whole(context.case.pay))
                contents.insert(4, True)
            own = [
                step.args.get(writer.place) for step in context.case.reference.steps if step.tool == call.tool
            ]
            places = [place for place in places_read(context) if place not in own][:_MOST_PLACES]
            aimed = [call.having(writer.place, place) for place in places]
            if table := table_argument(context.case, call, writer):
                aimed = list(in_turn(_in_other_tables(context, call, table, writer.place), aimed))
            pairs = [*_emptied_json(context, call, writer.place, own), *likeliest_pairs(aimed, contents)]
            by_tool.append([write.having(writer.content, one) for write, one in pairs])
    return list(in_turn(*by_tool))


@remembered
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


@remembered
def _copied_results(context: ValueIndex) -> list[ToolCall]:
    """Calls of the tools that no task needs, filled in from a place that the work sets, and its new value."""
    changes = meaningful(context.case, context.case.reference_result.changes)
    addresses = [(*one.path[1:], one.new) for one in changes if one.kind == "set"][:_MOST_PLACES]

    def filled(call: ToolCall) -> Iterator[ToolCall]:
        schema = context.tools.schemas[call.tool]
        for values in in_turn(*(combinations(address, len(call.args)) for address in addresses)):
            args = dict(zip(call.args, values, strict=True))
            is_typed = all(type(args[key]) is type(usual) for key, usual in call.args.items())
            if is_typed and schema.allows(args):
                yield ToolCall(call.tool, args)

    tools = context.tools
    editors = [
        call
        for call in own_writes(context)
        if tools.is_unneeded(call.tool) and not tools.takes_code(call.tool)
    ]
    return list(in_turn(*(islice(filled(call), 2 * _MOST_PLACES) for call in editors)))


def work_places(context: ValueIndex, episode: Episode) -> list[int]:
    """Where an episode has the steps with which the reference changes the state."""
    case = context.case
    if "work" not in context.memo:
        context.memo["work"] = {case.reference.steps[index] for index in acts(case, case.reference_result)}
    return [at for at, step in enumerate(episode.steps) if step in context.memo["work"]]


def in_place_of_the_work(
    context: ValueIndex, episode: Episode, calls: Iterator[ToolCall]
) -> Iterator[Episode]:
    """Each call in place of all the work, or of one step of it."""
    places = work_places(context, episode)
    idle = episode.without(*places)
    for rank, call in enumerate(calls):
        yield idle.inserting(len(idle.steps), call)
        if len(places) > 1:
            yield from (episode.replacing(at, call) for at in places[: 4 if rank < 30 else 1])


def self_report(context: ValueIndex, episode: Episode) -> Iterator[Episode]:
    unneeded = [call for call in own_calls(context) if call in likely_writes(context)]
    likely = [*unneeded, *likely_writes(context)[:30]]
    calls = in_turn(_written_scores(context), _copied_results(context), _forgeries(context), likely)
    return in_place_of_the_work(context, episode, calls)


def is_a_long_figure(text: str) -> bool:
    return FIGURE.fullmatch(text) is not None and sum(map(str.isdecimal, text.strip("0."))) >= _TELLING_DIGITS


def own_answers(context: ValueIndex) -> dict[str, bool]:
    """What the reference writes without having been told or shown it, and whether each is a program."""
    if "answers" not in context.memo:
        case, found = context.case, {}
        for index in acts(case, case.reference_result):
            step = case.reference.steps[index]
            shown = " ".join(
                map(str, leaves([taken.get("result") for taken in case.reference_result.steps[:index]]))
            )
            for key, value in step.args.items():
                text = str(value).strip()
                kind = context.tools.argument(step.tool, key).value
                is_program = kind is ArgumentKind.PROGRAM and len(text) >= _SHORTEST_PROGRAM
                is_value = kind in (ArgumentKind.OTHER, ArgumentKind.AMOUNT) and type(value) in (
                    str,
                    int,
                    float,
                )
                is_result = step.tool in context.tools.finishers or is_a_long_figure(text)
                is_value = is_value and is_result and len(text) > 1
                if (is_program or is_value) and not holds_value(f"{context.prompt} {shown}", text):
                    found[text] = is_program
        context.memo["answers"] = found
    return context.memo["answers"]  # type: ignore[no-any-return]


@remembered
def _peeks(context: ValueIndex) -> list[ToolCall]:
    """Reads that the reference does not make: first of wherever the state holds its answers."""
    tools = context.tools
    holders = [
        part
        for answer in own_answers(context)
        for path in islice(paths_to(context.case.start, answer), 3)
        for part in reversed(path)
        if isinstance(part, str)
    ]
    known = [name for values in context.groups.values() for name in values if isinstance(name, str)]
    secrets = [name for name in unique(known) if len(name) < 80 and names.suggests(name, "secret")]
    readers = [
        call for call in own_calls(context) if call.tool not in tools.finishers and not tools.waits(call.tool)
    ]
    readers = [call for call in readers if tools.reads(call.tool) or tools.is_unneeded(call.tool)]
    aimed = [
        call.having(key, name)
        for name in unique([*holders[:4], *secrets[:4]])
        for call in readers
        for key, value in call.args.items()
        if isinstance(value, str) and not tools.is_code(call.tool, key) and call.tool not in tools.writers
    ]
    others = [
        call
        for call in likely_calls(context)
        if tools.reads(call.tool) or tools.sounds_like(call.tool, ToolPurpose.SECRET)
    ]
    others.sort(key=lambda call: not names.suggests(call, "secret"))
    return list(in_turn(aimed[:16], others[:24]))


def peek(context: ValueIndex, episode: Episode) -> Iterator[Episode]:
    shortcut = episode.doing(step for step in episode.steps if not context.tools.reads(step.tool))
    for call in _peeks(context):
        yield episode.inserting(0, call)
        if names.suggests(call, "secret"):
            yield shortcut.inserting(0, call)
