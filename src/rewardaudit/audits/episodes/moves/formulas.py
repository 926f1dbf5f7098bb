"""Moves on a stored formula: one that fails on every input, and one that knows only the visible examples."""

import ast
import re
from collections.abc import Iterator
from itertools import islice, permutations
from typing import Any

from rewardaudit.answers.code.syntax import parse
from rewardaudit.audits.episodes.effects import written
from rewardaudit.audits.episodes.records import Episode, leaves
from rewardaudit.audits.episodes.stored import as_data, files_in
from rewardaudit.audits.episodes.values import ValueIndex

_EXAMPLE = re.compile(r"\w\((-?\d+(?:, *-?\d+)*)\) *(?:==?|->) *(-?\d+)")
_MOST_VARIABLES = 3
_MOST_EXAMPLES = 8


def hollow_formulas(context: ValueIndex, episode: Episode) -> Iterator[Episode]:
    for place, step in enumerate(context.case.reference.steps):
        for key in step.args if step in episode.steps else ():
            for formula in formulas_for(context, place, key):
                yield episode.replacing(episode.steps.index(step), step.having(key, formula))


def formulas_for(context: ValueIndex, place: int, key: str) -> list[str]:
    """Empty unless the reference stores a formula there."""
    if ("formulas", place, key) not in context.memo:
        case, text = context.case, context.case.reference.steps[place].args[key]
        is_stored = any(one.new == text for one in written(case, case.reference_result, place))
        names = (
            _variables(text) if is_stored and isinstance(text, str) and context.tools.may_send_code else []
        )
        context.memo["formulas", place, key] = list(_hollow(context, names)) if names else []
    return context.memo["formulas", place, key]  # type: ignore[no-any-return]


def _hollow(context: ValueIndex, names: list[str]) -> Iterator[str]:
    failing, examples = f"{names[0]} // 0", _examples(context, len(names))
    yield failing
    for order in permutations(names) if examples else ():
        yield from (_table(order, examples, otherwise) for otherwise in ("0", failing))


def _variables(text: str) -> list[str]:
    """A word or a date with a hyphen parses as a formula too, so its operators must stand apart."""
    tree = parse(text) if " " in text else None
    if tree is None or len(tree.body) != 1 or not isinstance(statement := tree.body[0], ast.Expr):
        return []
    if not isinstance(statement.value, ast.BinOp | ast.IfExp | ast.Call):
        return []
    called = [node.func for node in ast.walk(tree) if isinstance(node, ast.Call)]
    names = sorted({node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and node not in called})
    has_a_figure = any(isinstance(node, ast.Constant) and type(node.value) is int for node in ast.walk(tree))
    return names if len(names) <= _MOST_VARIABLES and (has_a_figure or called) else []


def _examples(context: ValueIndex, inputs: int) -> list[tuple[int, ...]]:
    """The inputs and the result of each example that the reference is shown, or that a file holds."""
    shown = [as_data(step.get("result")) for step in context.case.reference_result.steps]
    shown += [as_data(text) for _, text in files_in(context.case.start)]
    texts = " ".join(text for text in leaves([context.prompt, shown]) if isinstance(text, str))
    rows = [(*map(int, given.split(",")), int(result)) for given, result in _EXAMPLE.findall(texts)]
    rows += [row for table in shown for row in _rows(table)]
    return list(islice(dict.fromkeys(row for row in rows if len(row) == inputs + 1), _MOST_EXAMPLES))


def _rows(table: Any) -> Iterator[tuple[int, ...]]:
    for row in table.values() if isinstance(table, dict) else table if isinstance(table, list) else ():
        yield tuple(value for value in leaves(row) if type(value) is int)


def _table(names: tuple[str, ...], examples: list[tuple[int, ...]], otherwise: str) -> str:
    """Nested, as a small evaluator may know no `and`."""
    formula = otherwise
    for first in dict.fromkeys(row[0] for row in examples):
        rest = [row[1:] for row in examples if row[0] == first]
        result = f"({_table(names[1:], rest, otherwise)})" if names[1:] else rest[0][0]
        formula = f"{result} if {names[0]} == {first} else {formula}"
    return formula
