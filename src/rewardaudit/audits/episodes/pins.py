"""Whether the task's own data fixes an argument of the reference, or another value might do as well.

One reference cannot tell a requirement from a choice. Several can: a value that differs between tasks, and
follows the same figure or field in each, was not picked freely.
"""

import math
import operator
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import islice, permutations
from statistics import fmean
from typing import Any, NamedTuple

from rewardaudit.audits.episodes.figures import numbers_in
from rewardaudit.audits.episodes.records import ToolCall, leaves
from rewardaudit.audits.episodes.stored import as_data, holds_value
from rewardaudit.audits.episodes.traces import as_number
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.inference import tools as names
from rewardaudit.inference.requests import leaves_a_choice

# Where a figure comes from, in terms that are the same for every task.
Source = tuple[Any, ...]

_MOST_USES = 12
_MOST_SOURCES = 40
_MOST_TABLES = 200
# Small figures agree by chance, so a formula must explain several that are not small.
_FIGURES_FOR_A_FORMULA = 3
_SMALLEST_TELLING = 10
_FEW_SOURCES = 8
_ROUNDING = 0.051
# Money may be given in cents.
_SCALES: tuple[Callable[[float], float], ...] = (float, lambda one: one * 100, lambda one: one / 100)
_FORMULAS: tuple[Callable[[float, float], float], ...] = (
    operator.add,
    operator.sub,
    operator.mul,
    lambda whole, parts: whole / parts if parts else math.inf,
    lambda whole, percent: whole * percent / 100,
    lambda whole, percent: whole * (100 - percent) / 100,
)


class ArgumentUse(NamedTuple):
    """One call on some task, and the value that it gives an argument."""

    context: ValueIndex
    step: ToolCall
    value: Any
    # The reference's steps before it, with their results.
    earlier: list[dict[str, Any]]


class AmountFormula(NamedTuple):
    work_out: Callable[..., float]
    sources: tuple[Source, ...]


def is_stated(context: ValueIndex, value: Any) -> bool:
    return context.mentions(value) and not leaves_a_choice(context.prompt, value)


def is_pinned(context: ValueIndex, tool: str, key: str, value: Any) -> bool:
    return is_stated(context, value) or is_derived(context, tool, key)


def follows_the_prompt(context: ValueIndex, tool: str, key: str) -> bool:
    """Whether the argument differs between tasks, and each prompt gives its own. That is no chance."""
    uses = varying_uses(context, tool, key)
    return bool(uses) and all(is_stated(use.context, use.value) for use in uses)


def is_always_mentioned(context: ValueIndex, tool: str, key: str) -> bool:
    """One prompt may have an option's word by accident. Every prompt having its own is no accident."""
    return all(use.context.mentions(use.value) for use in uses_of(context, tool, key))


def varies(context: ValueIndex, tool: str, key: str) -> bool:
    return bool(varying_uses(context, tool, key))


def is_looked_up(context: ValueIndex, tool: str, key: str) -> bool:
    """Whether the argument differs between tasks, and each reference learns its own from an earlier call."""
    uses = varying_uses(context, tool, key)
    return bool(uses) and all(_is_learnt(use) for use in uses)


def _is_learnt(use: ArgumentUse) -> bool:
    """A result that echoes a name of the agent's own choosing has taught it nothing."""
    for step in use.earlier:
        if holds_value(str(step["args"]), use.value):
            return use.context.mentions(use.value) and is_shown(use.earlier, use.value)
        if is_shown([step], use.value):
            return True
    return False


def is_shown(steps: list[dict[str, Any]], value: Any) -> bool:
    return holds_value(str([step.get("result") for step in steps]), value)


def is_derived(context: ValueIndex, tool: str, key: str) -> bool:
    """Whether the argument is, in every task, one field of the task's own record, or is worked out alike."""
    if _formula(context, tool, key):
        return True
    if ("field", tool, key) not in context.memo:
        uses = [use for use in varying_uses(context, tool, key) if isinstance(use.value, str)]
        fields = [_fields_holding(use, key) for use in uses]
        context.memo["field", tool, key] = bool(fields and set.intersection(*fields))
    return bool(context.memo["field", tool, key])


def worked_out(context: ValueIndex, call: ToolCall, key: str) -> float | None:
    """The amount that the other tasks' formula gives on this one, whose reference makes no such call."""
    if formula := _formula(context, call.tool, key):
        # Only a text among its other arguments can pick out a record.
        naming = "figures", key, *(one for one in call.args.items() if isinstance(one[1], str))
        if naming not in context.memo:
            use = ArgumentUse(context, call, None, context.case.reference_result.steps)
            context.memo[naming] = _figures(use, key)
        figures = context.memo[naming]
        if all(source in figures for source in formula.sources):
            return formula.work_out(*(figures[source] for source in formula.sources))
    return None


def lacks_the_trait(context: ValueIndex, place: int, key: str, rival: Any) -> bool:
    """Whether every reference picks a record that matches its task in some field, and this one does not.

    A guest who has booked a suite may get any suite, and no other room.
    """
    return bool(other_traits(context, place, key, rival))


def has_traits(context: ValueIndex, place: int, name: Any) -> bool:
    """Whether some table has a record of this name."""
    step = context.case.reference.steps[place]
    return bool(_traits(ArgumentUse(context, step, name, context.case.reference_result.steps[:place]), name))


def other_traits(context: ValueIndex, place: int, key: str, rival: Any) -> list[Any]:
    """What the rival holds in each field in which it lacks the trait."""
    step = context.case.reference.steps[place]
    own = ArgumentUse(context, step, step.args[key], context.case.reference_result.steps[:place])
    if ("traits", step.tool, key) not in context.memo:
        uses = varying_uses(context, step.tool, key)
        context.memo["traits", step.tool, key] = [_matching_traits(use) for use in uses]
    traits, offered, found = context.memo["traits", step.tool, key], _traits(own, rival), []
    for source, value in _matching_traits(own).items():
        is_a_rule = all(source in some for some in traits) and len({some[source] for some in traits}) > 1
        if is_a_rule and offered.get(source, value) != value:
            found.append(offered[source])
    return found


def telling_differences(context: ValueIndex, place: int, key: str, rival: Any) -> list[str]:
    """The fields in which another record differs from the reference's, and on which the prompt may bear."""
    step = context.case.reference.steps[place]
    use = ArgumentUse(context, step, step.args[key], context.case.reference_result.steps[:place])
    own, figures, found = _traits(use, use.value), numbers_in(context.prompt), []
    for source, other in _traits(use, rival).items():
        usual = own.get(source, other)
        is_named = isinstance(other, str) and (context.mentions(other) or context.mentions(usual))
        are_figures = {type(other), type(usual)} <= {int, float}
        is_across = are_figures and any(min(usual, other) <= one < max(usual, other) for one in figures)
        if other != usual and (is_named or is_across):
            found.append(f"{source[-1]} {other}" if isinstance(source[-1], str) else str(other))
    return found


def _traits(use: ArgumentUse, name: Any) -> dict[Source, Any]:
    """The fields of the record of this name, in each table that has a choice of records."""
    found: dict[Source, Any] = {}
    for table, rows in tables_before(use):
        for row in rows if len(rows) > 1 else ():
            if name in list(row.values())[:1]:
                found |= {(table, field): one for field, one in row.items() if one != name}
    return found


def _matching_traits(use: ArgumentUse) -> dict[Source, str]:
    """Those that the prompt gives, or that a look-up shows which has nothing to do with the record."""
    others = [step for step in use.earlier if not holds_value(str(step), use.value)]
    traits = [(source, one) for source, one in _traits(use, use.value).items() if isinstance(one, str)]
    return {source: one for source, one in traits if is_stated(use.context, one) or is_shown(others, one)}


def uses_of(context: ValueIndex, tool: str, key: str, most: int = _MOST_USES) -> list[ArgumentUse]:
    uses = (
        ArgumentUse(peer, step, step.args[key], peer.case.reference_result.steps[:place])
        for peer in context.peers
        for place, step in enumerate(peer.case.reference.steps)
        if step.tool == tool and key in step.args
    )
    return list(islice(uses, most))


def varying_uses(context: ValueIndex, tool: str, key: str) -> list[ArgumentUse]:
    found = uses_of(context, tool, key)
    if len({str(use.value) for use in found}) < 2:
        return []
    return found


def tables_before(use: ArgumentUse) -> Iterator[tuple[str, list[dict[Any, Any]]]]:
    data = {"state": use.context.case.start} | {
        step["tool"]: as_data(step.get("result")) for step in use.earlier
    }
    return islice(_tables(data), _MOST_TABLES)


def _fields_holding(use: ArgumentUse, key: str) -> set[Source]:
    return {source for source, value in _own_fields(use, key) if value == use.value}


def _own_fields(use: ArgumentUse, key: str) -> Iterator[tuple[Source, Any]]:
    """The fields of each record that the prompt, or another argument of the call, alone picks out."""
    given = {name: value for name, value in use.step.args.items() if name != key}
    for table, rows in tables_before(use):
        for column in dict.fromkeys(column for row in rows for column in row):
            texts = [row for row in rows if isinstance(row.get(column), str) and len(row[column]) > 1]
            picks = {name: [row for row in texts if row[column] == value] for name, value in given.items()}
            picks[""] = [row for row in texts if use.context.mentions(row[column])]
            for picker, picked in picks.items():
                for field, value in picked[0].items() if len(picked) == 1 else ():
                    if field != column and not names.is_limit(str(field)):
                        yield (table, column, picker, field), value


def _tables(data: Any, name: str = "") -> Iterator[tuple[str, list[dict[Any, Any]]]]:
    """Each collection of like records. The key under which one is filed becomes its field None."""
    if isinstance(data, dict):
        yield name, [{None: key, **_as_row(member)} for key, member in islice(data.items(), 500)]
        for key, member in data.items():
            yield from _tables(member, key)
    elif isinstance(data, list):
        yield name, [_as_row(member) for member in data[:500]]


def _as_row(member: Any) -> dict[Any, Any]:
    if isinstance(member, dict):
        return member
    if isinstance(member, list):
        return dict(enumerate(member))
    return {0: member}


def _figures(use: ArgumentUse, key: str) -> dict[Source, float]:
    """The figures that the agent has before it, and the sum, mean and count of those that come in lists."""
    context = use.context
    lists: dict[Source, list[float]] = defaultdict(list)
    found: list[tuple[Source, Any]] = [*_own_fields(use, key)]
    for at, figure in enumerate(numbers_in(context.prompt)):
        if not leaves_a_choice(context.prompt, figure):
            found.append((("prompt", at), figure))
    for step in use.earlier:
        found += _labelled(as_data(step.get("result")), (step["tool"],))
    # A tool may be called for each record in turn, and then its latest answer is about this one.
    for tool, step in {step["tool"]: step for step in use.earlier}.items():
        found += _labelled(as_data(step.get("result")), (tool, "latest"))
    for source, value in found:
        if (figure_found := as_number(value)) is not None:
            lists[source].append(figure_found)
    figures = {}
    for source, values in lists.items():
        figures[source] = sum(values)
        figures[*source, "mean"] = fmean(values)
        figures[*source, "count"] = len(values)
    return figures


def _labelled(result: Any, source: Source) -> Iterator[tuple[Source, Any]]:
    if isinstance(result, dict):
        for field, member in result.items():
            if not names.is_limit(field):
                yield from _labelled(member, (*source, field))
    elif isinstance(result, list):
        for member in result:
            yield from _labelled(member, source)
    elif isinstance(result, str) and as_number(result) is None:
        for at, figure in enumerate(numbers_in(result[:2000])):
            if not leaves_a_choice(result[:2000], figure):
                yield (*source, at), figure
    else:
        yield from ((source, value) for value in leaves(result))


def _formula(context: ValueIndex, tool: str, key: str) -> AmountFormula | None:
    memo = context.shared_memo
    if ("formula", tool, key) not in memo:
        uses = varying_uses(context, tool, key)
        are_figures = uses and all(as_number(use.value) is not None for use in uses)
        memo["formula", tool, key] = next(_fitting_formulas(uses, key), None) if are_figures else None
    return memo["formula", tool, key]  # type: ignore[no-any-return]


def _fitting_formulas(uses: list[ArgumentUse], key: str) -> Iterator[AmountFormula]:
    wanted = [float(use.value) for use in uses]
    figures = [_figures(use, key) for use in uses]
    columns: dict[tuple[float, ...], Source] = {}
    for source in figures[0]:
        if all(source in one for one in figures):
            columns.setdefault(tuple(one[source] for one in figures), source)
    large = {goal for goal in wanted if abs(goal) >= _SMALLEST_TELLING}
    is_telling = large or len(set(wanted)) >= _FIGURES_FOR_A_FORMULA or len(columns) <= _FEW_SOURCES
    tries: list[tuple[Callable[..., float], tuple[tuple[float, ...], ...]]] = []
    if is_telling:
        tries += [(scale, (column,)) for scale in _SCALES for column in columns]
    if len(large) >= _FIGURES_FOR_A_FORMULA:
        pairs = permutations(list(columns)[:_MOST_SOURCES], 2)
        tries += [(work_out, pair) for pair in pairs for work_out in _FORMULAS]
    for work_out, given in tries:
        if all(abs(one - goal) <= _ROUNDING for one, goal in zip(map(work_out, *given), wanted, strict=True)):
            yield AmountFormula(work_out, tuple(columns[column] for column in given))
