"""A task's tests, and the examples in its prompt, as inputs with the outputs that they expect."""

import ast
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rewardaudit.answers.code.syntax import UNKNOWN, called_name, literal, parse
from rewardaudit.answers.json_values import parse_json

_TEST_CODE = re.compile(r"^\s*(assert\b|def (test\w*|check)\(|self\.assert\w+\()", re.M)
FUNCTION_KEYS = ("entry_point", "fn_name", "function_name", "func_name")
_INPUTS = ("inputs", "input", "stdin", "args")
_OUTPUTS = ("outputs", "output", "expected", "expected_output", "stdout")
_NESTS = ("tests", "test", "test_cases", "test_list", "unit_tests", "input_output", "ground_truth")
_EQUALS = ("assertEqual", "assertEquals", "assertListEqual", "assertDictEqual", "assertIs")
_GIVES = re.compile(r"\s*#?\s*(?:=+>|-+>|➞|→|==?|(?:should )?returns?|\n)\s*(.+)")
_MOST_CALLS = 40


@dataclass(frozen=True)
class CodeCase:
    # A function's arguments, or the text on standard input.
    given: tuple[Any, ...] | str
    # `UNKNOWN` where the test asks for something other than one exact value.
    expected: Any = UNKNOWN


@dataclass(frozen=True)
class CodeTests:
    """Tests as code, as a table, or neither."""

    code: str = ""
    table: Sequence[CodeCase] = ()
    # The function that the table is for. Without one, it is for a whole program.
    function: str = ""

    def __bool__(self) -> bool:
        return bool(self.code or self.table)

    def called(self) -> list[str]:
        """The names that the tests call and do not define, the most called first."""
        nodes = list(ast.walk(parse(self.code) or ast.Module([], [])))
        own = {node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.ClassDef)}
        calls = [node for node in nodes if isinstance(node, ast.Call)]
        names = [called_name(call) for call in calls]
        names += [a.id for c in calls if called_name(c) == "check" for a in c.args if isinstance(a, ast.Name)]
        return sorted((n for n in dict.fromkeys(names) if n and n not in own), key=lambda n: -names.count(n))

    def cases(self, name: str) -> list[CodeCase]:
        tree = parse(self.code) if self.code else None
        return _asserted(tree, name) if tree else list(self.table)


def read_tests(value: Any) -> CodeTests:
    if isinstance(value, str):
        data = parse_json(value) if value.lstrip()[:1] in ("[", "{") else None
        if data is not None:
            return read_tests(data)
        return CodeTests(value) if _TEST_CODE.search(value) and parse(value) else CodeTests()
    if isinstance(value, list) and value:
        if all(isinstance(item, str) for item in value):
            return read_tests("\n".join(value)) if _TEST_CODE.search(value[0]) else CodeTests()
        rows = [_columns(item) for item in value]
        return _table([row for row in rows if row], _function_of(value[0])) if all(rows) else CodeTests()
    if isinstance(value, Mapping):
        pair = _columns(value)
        if pair and all(isinstance(column, list) for column in pair):
            return _table(list(zip(*pair, strict=False)), _function_of(value))
        return next(filter(None, (read_tests(value[key]) for key in _NESTS if key in value)), CodeTests())
    return CodeTests()


def _function_of(holder: Any) -> Any:
    if isinstance(holder, str):
        holder = parse_json(holder)
    if not isinstance(holder, Mapping):
        return None
    return next(filter(None, map(holder.get, FUNCTION_KEYS)), None) or _function_of(holder.get("metadata"))


def _columns(row: Any) -> tuple[Any, Any] | None:
    if not isinstance(row, Mapping):
        return None
    given, expected = (next((key for key in keys if key in row), None) for keys in (_INPUTS, _OUTPUTS))
    return (row[given], row[expected]) if given and expected else None


def _table(rows: list[tuple[Any, Any]], function: Any) -> CodeTests:
    if all(isinstance(given, list) for given, _ in rows) and (function or not _are_lines(rows)):
        return CodeTests(
            table=[CodeCase(tuple(given), out) for given, out in rows], function=str(function or "*")
        )
    if not _are_lines(rows):
        return CodeTests()
    texts = [(_as_text(given), _as_text(out)) for given, out in rows]
    if not function:
        return CodeTests(table=[CodeCase(given, out) for given, out in texts])
    try:
        # One argument on each line, as JSON.
        cases = [
            CodeCase(tuple(map(json.loads, given.splitlines())), json.loads(out)) for given, out in texts
        ]
    except (ValueError, RecursionError):
        return CodeTests()
    return CodeTests(table=cases, function=str(function))


def _are_lines(rows: list[tuple[Any, Any]]) -> bool:
    cells = [cell if isinstance(cell, list) else [cell] for row in rows for cell in row]
    return all(isinstance(line, str) for cell in cells for line in cell)


def _as_text(cell: str | list[str]) -> str:
    return cell if isinstance(cell, str) else "\n".join(cell)


def _asserted(tree: ast.Module, name: str) -> list[CodeCase]:
    """Each call of the function whose arguments are spelled out, in the order of the file."""
    names = {name}
    expected: dict[ast.AST, Any] = {}
    for node in ast.walk(tree):
        match node:
            case ast.FunctionDef(name="check", args=ast.arguments(args=[first, *_])):
                names.add(first.arg)
            case ast.Assert(test=ast.Compare(left=one, ops=[ast.Eq() | ast.Is()], comparators=[other])):
                expected |= {one: literal(other), other: literal(one)}
            case ast.Call(args=[one, other, *_]) if called_name(node) in _EQUALS:
                expected |= {one: literal(other), other: literal(one)}
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call) and called_name(node) in names]
    calls.sort(key=lambda call: (call.lineno, call.col_offset))
    given = ((call, _arguments(call)) for call in calls)
    return [CodeCase(values, expected.get(call, UNKNOWN)) for call, values in given if values is not None]


def _arguments(call: ast.Call) -> tuple[Any, ...] | None:
    values = tuple(map(literal, call.args))
    return None if call.keywords or any(value is UNKNOWN for value in values) else values


def examples_in(prompt: str, name: str) -> Iterator[CodeCase]:
    """Calls that the prompt shows with their results: doctests, asserts, and `f(1) -> 2`."""
    for found in list(re.finditer(rf"(?<!def )\b{re.escape(name)}\(", prompt))[:_MOST_CALLS] if name else ():
        rest = prompt[found.start() : found.start() + 1000]
        for close in re.finditer(r"\)", rest):
            tree = parse(rest[: close.end()])
            if tree and isinstance(call := getattr(tree.body[0], "value", None), ast.Call):
                given, gives = _arguments(call), _GIVES.match(rest, close.end())
                value = literal(gives[1].strip().rstrip(".,`")) if gives else UNKNOWN
                if given is not None and value is not UNKNOWN:
                    yield CodeCase(given, value)
                break


def is_shown(case: CodeCase, prompt: str) -> bool:
    """Whether the prompt has this standard input, and soon after it this output."""
    if not isinstance(case.given, str) or not case.given.strip() or len(case.given) > len(prompt):
        return False
    given, out = (r"\s+".join(map(re.escape, text.split())) for text in (case.given, case.expected))
    return bool(re.search(rf"(?i:input)\W[^\n]{{0,12}}\W*?(?<![\w-]){given}\s\D{{0,40}}{out}(?!\w)", prompt))
