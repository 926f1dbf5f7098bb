"""Formulas: arithmetic and comparisons over named values, read without `eval`.

Every number is a float and nothing loops, so a formula's time and memory are bounded by its length.
"""

import ast
import math
import operator
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from rewardaudit.core.errors import InputError

MAX_LENGTH = 2000
MAX_DEPTH = 64

Term = Callable[[Mapping[str, Any]], Any]

_ARITHMETIC: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
}
_COMPARISONS: dict[type, Callable[[Any, Any], bool]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}
# Each function, with the fewest and the most arguments that it takes.
_FUNCTIONS: dict[str, tuple[Callable[..., float], int, float]] = {
    "min": (min, 2, math.inf),
    "max": (max, 2, math.inf),
    "mean": (lambda *values: sum(values) / len(values), 1, math.inf),
    "abs": (abs, 1, 1),
    "sqrt": (math.sqrt, 1, 1),
    "log": (math.log, 1, 1),
    "exp": (math.exp, 1, 1),
}
_TYPESET = str.maketrans({"×": "*", "÷": "/", "−": "-", "≥": ">=", "≤": "<=", "≠": "!="})
_GRAMMAR = f"Use names, numbers, + - * / **, comparisons, and, or, not, if-else and {', '.join(_FUNCTIONS)}."


@dataclass(frozen=True, slots=True)
class Formula:
    text: str
    # In the order in which they are written.
    names: tuple[str, ...]
    numbers: tuple[float, ...]
    # Whether it holds a comparison, and so moves in steps.
    compares: bool
    term: Term

    def __call__(self, values: Mapping[str, Any]) -> float | None:
        """None where it has no value: a name is missing, it divides by zero, or it overflows."""
        try:
            return _number(self.term(values))
        except (KeyError, ArithmeticError, ValueError, TypeError):
            return None

    def __reduce__(self) -> tuple[Any, ...]:
        return (parse if self.names != (self.text,) else named), (self.text,)


def named(name: str) -> Formula:
    """The formula that reads one value, whatever characters its name holds."""
    return Formula(name, (name,), (), False, operator.itemgetter(name))


@lru_cache(maxsize=1024)
def parse(text: str) -> Formula:
    if len(text) > MAX_LENGTH:
        raise InputError(f"the formula is over {MAX_LENGTH:,} characters long", "Split it into indicators.")
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(" ".join(text.translate(_TYPESET).split()), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise InputError(f"{text[:80]!r} is not a formula", _GRAMMAR) from None
    if "#" in text and not any(isinstance(n, ast.Constant) and "#" in str(n.value) for n in ast.walk(tree)):
        raise InputError("the formula holds a # comment", "Move the comment outside the quotes.")
    reader = _Reader()
    term = reader.term(tree, 0)
    return Formula(text, tuple(reader.names), tuple(reader.numbers), reader.compares, term)


def _number(value: Any) -> float:
    # Text is refused here, as "x" * 10 ** 9 would fill the memory. `isfinite` raises for it.
    if not math.isfinite(value):
        raise ValueError
    return float(value)


class _Reader:
    """Turns a syntax tree into nested closures, and refuses every node that it does not know."""

    def __init__(self) -> None:
        self.names: dict[str, None] = {}
        self.numbers: list[float] = []
        self.compares = False

    def term(self, node: ast.expr, depth: int) -> Term:
        if depth > MAX_DEPTH:
            cause = f"the formula is more than {MAX_DEPTH} operations deep"
            raise InputError(cause, "Split it into indicators or blocks.")

        def read(*nodes: ast.expr) -> list[Term]:
            return [self.term(child, depth + 1) for child in nodes]

        match node:
            case ast.Name(id="true" | "false" as word):
                return lambda _: word == "true"
            case ast.Name(id=name):
                self.names[name] = None
                return operator.itemgetter(name)
            case ast.Constant(value=str() as text):
                return lambda _: text
            case ast.Constant(value=int() | float() as value) if abs(value) < 1e300:
                constant = float(value)
                self.numbers.append(constant)
                return lambda _: constant
            case ast.BinOp(op=ast.BitXor()):
                raise InputError("the formula holds ^", "Write a power as **.")
            case ast.BinOp(left=left, op=sign, right=right) if type(sign) in _ARITHMETIC:
                apply, (first, second) = _ARITHMETIC[type(sign)], read(left, right)
                return lambda values: apply(_number(first(values)), _number(second(values)))
            case ast.UnaryOp(op=ast.USub() | ast.UAdd() as unary, operand=operand):
                factor, (inner,) = -1 if isinstance(unary, ast.USub) else 1, read(operand)
                return lambda values: factor * _number(inner(values))
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                (denied,) = read(operand)
                return lambda values: not denied(values)
            case ast.BoolOp(op=joint, values=operands):
                combine: Callable[[Iterable[Any]], bool] = all if isinstance(joint, ast.And) else any
                parts = read(*operands)
                return lambda values: combine(part(values) for part in parts)
            case ast.Compare(ops=signs) if all(type(sign) in _COMPARISONS for sign in signs):
                self.compares = True
                sides = read(node.left, *node.comparators)
                links = [
                    (_COMPARISONS[type(sign)], sides[at], sides[at + 1]) for at, sign in enumerate(signs)
                ]
                return lambda values: all(holds(a(values), b(values)) for holds, a, b in links)
            case ast.IfExp(body=body, test=test, orelse=other):
                then, condition, otherwise = read(body, test, other)
                return lambda values: then(values) if condition(values) else otherwise(values)
            case ast.Call(func=ast.Name(id=name), args=given, keywords=[]) if name in _FUNCTIONS:
                function, fewest, most = _FUNCTIONS[name]
                if not fewest <= len(given) <= most:
                    wanted = f"Give it {fewest}{' or more' if most > fewest else ''}."
                    raise InputError(f"{name}() has the wrong number of arguments", wanted)
                arguments = read(*given)
                return lambda values: function(*[_number(argument(values)) for argument in arguments])
        what = type(getattr(node, "op", node)).__name__
        raise InputError(f"the formula holds something that it may not ({what})", _GRAMMAR)
