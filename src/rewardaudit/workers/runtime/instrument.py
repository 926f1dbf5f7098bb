"""Rewriting a file's functions so that they report what they do.

Every probe hands its value back untouched, and every operation still happens in the user's own frame and on
its own line. So the rewritten function computes what the original does, and fails in the same place.
"""

from __future__ import annotations

import ast
import warnings
from collections import Counter
from collections.abc import Collection, Iterator
from types import CodeType
from typing import Any, NamedTuple

from .sources import codes

COMPARE, INDEX, CALL, METHOD, TEST, RETURN = "compare", "index", "call", "method", "test", "return"
# Two operators are reported as calls, under these names.
SLICE, INTERSECTION = "[:]", "intersection"
_OPERATORS = {
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Is: "is",
    ast.IsNot: "is not",
    ast.In: "in",
    ast.NotIn: "not in",
}


class ProbeSite(NamedTuple):
    """One expression that reports."""

    kind: str
    # The function's or the method's name, or a comparison's operators with commas between them.
    name: str
    line: int
    column: int
    # For each value that it reports, the keyword that it is passed by, or "".
    keywords: tuple[str, ...] = ()


def rewritten(
    source: bytes, file: str, rewriter: LineProbes, only: Collection[int] | None = None
) -> dict[CodeType, CodeType]:
    """Each function's code as the file compiles today, and the code that takes its place.

    With `only`, the functions that hold none of those lines are passed over, which is much quicker.
    """
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        tree = ast.parse(source)
        if only is not None:
            _empty_other_functions(tree, only)
        plain = _by_place(compile(tree, file, "exec", dont_inherit=True))
        for function in _outer_functions(tree):
            rewriter.visit(function)
        probed = _by_place(compile(tree, file, "exec", dont_inherit=True))
    return {
        code: probed[place]
        for place, code in plain.items()
        if place in probed and code.co_freevars == probed[place].co_freevars
    }


def _outer_functions(node: ast.AST) -> Iterator[Any]:
    """A module's and a class's own statements have run already, and need no probes."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)):
            yield child
        else:
            yield from _outer_functions(child)


def _empty_other_functions(tree: ast.AST, lines: Collection[int]) -> None:
    for function in _outer_functions(tree):
        if not isinstance(function, ast.Lambda):
            start = min(node.lineno for node in [function, *function.decorator_list])
            if not any(start <= line <= function.end_lineno for line in lines):
                function.body = [_placed(ast.Pass(), function)]


def _by_place(module: CodeType) -> dict[tuple[str, int, int], CodeType]:
    seen: Counter[tuple[str, int]] = Counter()
    found = {}
    for code in codes(module):
        start = (code.co_name, code.co_firstlineno)
        found[(*start, seen[start])] = code
        seen[start] += 1
    return found


def is_probed(statement: ast.stmt) -> bool:
    """Docstrings and declarations do nothing when they are reached."""
    is_docstring = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return not is_docstring and not isinstance(statement, (ast.Global, ast.Nonlocal))


def _placed(node: Any, at: Any) -> Any:
    """New nodes take the first line of the one that they report on."""
    node.lineno = node.end_lineno = at.lineno
    node.col_offset = node.end_col_offset = at.col_offset
    return node


class LineProbes(ast.NodeTransformer):
    """Puts `name[line] = 1` before each statement."""

    def __init__(self, name: str) -> None:
        self.name = name

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.expr):
            return node
        return self.generic_visit(node)

    def generic_visit(self, node: ast.AST) -> Any:
        super().generic_visit(node)
        for field in ("body", "orelse", "finalbody"):
            block = getattr(node, field, None)
            if isinstance(block, list):
                setattr(node, field, [new for statement in block for new in self._with_probe(statement)])
        return node

    def _with_probe(self, statement: ast.stmt) -> list[ast.stmt]:
        if not is_probed(statement):
            return [statement]
        line = _placed(ast.Constant(statement.lineno), statement)
        target = _placed(ast.Subscript(self._hook(statement), line, ast.Store()), statement)
        return [_placed(ast.Assign([target], _placed(ast.Constant(1), statement)), statement), statement]

    def _hook(self, at: ast.AST) -> Any:
        return _placed(ast.Name(self.name, ast.Load()), at)


class ValueProbes(LineProbes):
    """Also passes the values of comparisons, look-ups, calls, tests and returns through `name`."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.sites: list[ProbeSite] = []

    def visit(self, node: Any) -> Any:
        # A pattern must stay a constant, and an annotation is never evaluated in a call.
        if isinstance(node, ast.arguments) or type(node).__name__.startswith("MatchValue"):
            return node
        if isinstance(node, ast.AnnAssign):
            node.value = node.value and self.visit(node.value)
            return node
        self.generic_visit(node)
        if isinstance(node, (ast.If, ast.While, ast.IfExp, ast.Assert)):
            node.test = self._test(node.test)
        elif isinstance(node, ast.comprehension):
            node.ifs = [self._test(test) for test in node.ifs]
        elif isinstance(node, ast.Return) and node.value:
            node.value = self._through("result", node.value, self._site(RETURN, "", node))
        elif isinstance(node, ast.Compare):
            return self._compare(node)
        elif isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Load):
            return self._index(node)
        elif isinstance(node, ast.Call):
            return self._call(node)
        elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitAnd):
            site = self._site(CALL, INTERSECTION, node, ("", ""))
            node.left, node.right = self._operands(site, [node.left, node.right])
            return self._through("result", node, site)
        return node

    def _site(self, kind: str, name: str, node: Any, keywords: tuple[str, ...] = ()) -> int:
        self.sites.append(ProbeSite(kind, name, node.lineno, node.col_offset, keywords))
        return len(self.sites) - 1

    def _through(self, method: str, value: ast.expr, *numbers: int) -> Any:
        function = _placed(ast.Attribute(self._hook(value), method, ast.Load()), value)
        constants = [_placed(ast.Constant(number), value) for number in numbers]
        return _placed(ast.Call(function, [*constants, value], []), value)

    def _operands(self, site: int, values: list[Any]) -> list[Any]:
        return [self._operand(site, index, value) for index, value in enumerate(values)]

    def _operand(self, site: int, index: int, value: Any) -> Any:
        if isinstance(value, ast.Starred):
            value.value = self._operand(site, index, value.value)
            return value
        return self._through("operand", value, site, index)

    def _test(self, test: ast.expr) -> Any:
        # Decided here, so that the value is asked for its truth once.
        yes, no = (_placed(ast.Constant(truth), test) for truth in (True, False))
        return self._through("result", _placed(ast.IfExp(test, yes, no), test), self._site(TEST, "", test))

    def _compare(self, node: ast.Compare) -> Any:
        operators = ",".join(_OPERATORS[type(operator)] for operator in node.ops)
        site = self._site(COMPARE, operators, node, ("",) * (len(node.ops) + 1))
        node.left, *node.comparators = self._operands(site, [node.left, *node.comparators])
        return self._through("result", node, site)

    def _index(self, node: ast.Subscript) -> Any:
        if isinstance(node.slice, ast.Slice):
            site = self._site(CALL, SLICE, node, ("",))
            node.value = self._operand(site, 0, node.value)
            return self._through("result", node, site)
        if isinstance(node.slice, (ast.Tuple, ast.Starred)):
            return node
        site = self._site(INDEX, "", node, ("", ""))
        node.value, node.slice = self._operands(site, [node.value, node.slice])
        return self._through("result", node, site)

    def _call(self, node: ast.Call) -> Any:
        function = node.func
        named = [keyword for keyword in node.keywords if keyword.arg]
        receivers = [function.value] if isinstance(function, ast.Attribute) else []
        values = [*receivers, *node.args]
        keywords = ("",) * len(values) + tuple(str(keyword.arg) for keyword in named)
        name = getattr(function, "attr", None) or getattr(function, "id", "")
        site = self._site(METHOD if receivers else CALL, name, node, keywords)
        wrapped = self._operands(site, values + [keyword.value for keyword in named])
        if isinstance(function, ast.Attribute):
            function.value = wrapped[0]
        node.args = wrapped[len(receivers) : len(values)]
        for keyword, value in zip(named, wrapped[len(values) :]):
            keyword.value = value
        return self._through("result", node, site)


class ComparisonProbes(ValueProbes):
    """Passes only the chosen comparisons through `name`, which costs next to nothing."""

    def __init__(self, name: str, places: Collection[tuple[int, int]]) -> None:
        """Each place is a line and a column."""
        super().__init__(name)
        self.places = places

    def visit(self, node: Any) -> Any:
        ast.NodeTransformer.generic_visit(self, node)
        is_chosen = isinstance(node, ast.Compare) and (node.lineno, node.col_offset) in self.places
        return self._compare(node) if is_chosen and len(node.ops) == 1 else node
