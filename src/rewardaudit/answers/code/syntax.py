"""Reading Python without running it."""

import ast
import re
import warnings
from typing import Any

Function = ast.FunctionDef | ast.AsyncFunctionDef
# Stands for an expression that is not a plain value.
UNKNOWN: Any = object()
FENCED = re.compile(r"```(?:python3?|py)?[ \t]*\r?\n(?P<code>.*?)\r?\n?[ \t]*```", re.S | re.I)

_LONGEST = 200_000
_PURE_MODULES = frozenset(
    """__future__ abc array bisect cmath collections copy dataclasses decimal enum fractions functools hashlib
    heapq itertools json math numbers operator re statistics string sys textwrap typing unicodedata""".split()  # noqa: SIM905
)
_IMPURE_NAMES = frozenset({"open", "exec", "eval", "compile", "__import__", "__builtins__", "breakpoint"})


def parse(text: str) -> ast.Module | None:
    if len(text) > _LONGEST:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def literal(node: ast.AST | str) -> Any:
    """The plain value that an expression spells out, or `UNKNOWN`."""
    try:
        with warnings.catch_warnings(action="ignore"):
            value = ast.literal_eval(node)
            # The value is written into programs, and infinity and the like do not read back.
            return value if value is not ... and ast.literal_eval(repr(value)) == value else UNKNOWN
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return UNKNOWN


def is_pure(tree: ast.Module) -> bool:
    """Whether it only computes: no file, process, connection, clock or chance is within its reach."""
    for node in ast.walk(tree):
        match node:
            case ast.Import(names=names) if any(n.name.split(".")[0] not in _PURE_MODULES for n in names):
                return False
            case ast.ImportFrom(module=module) if (module or "").split(".")[0] not in _PURE_MODULES:
                return False
            case ast.Name(id=name) if name in _IMPURE_NAMES:
                return False
            case ast.Attribute(attr="modules" | "__subclasses__" | "__globals__"):
                return False
    return True


def functions(tree: ast.Module) -> dict[str, tuple[Function, str]]:
    """The functions and methods at the top of a program, each with the name of its class or ""."""
    found: dict[str, tuple[Function, str]] = {}
    for node in tree.body:
        if isinstance(node, Function):
            found[node.name] = (node, "")
        elif isinstance(node, ast.ClassDef) and node.name == "Solution":
            found |= {inner.name: (inner, node.name) for inner in node.body if isinstance(inner, Function)}
    return found


def called_name(call: ast.Call) -> str:
    return getattr(call.func, "id", "") or getattr(call.func, "attr", "")


def code_in_prompt(prompt: str) -> str:
    """The start of a program that the prompt gives, down to a function's signature or docstring."""
    start = re.search(r"^(?:from \S+ import|import|def|class) ", prompt, re.M)
    blocks = [block["code"] for block in FENCED.finditer(prompt)]
    for text in (prompt, *blocks[::-1], prompt[start.start() :] if start else ""):
        code = text if text.endswith("\n") else text + "\n"
        if "def " in code and any(parse(code + f"{indent}pass") for indent in ("", "    ", "        ", "\t")):
            return code
    return ""
