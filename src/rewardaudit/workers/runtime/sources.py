"""The source of a reward and of what it calls. Its literals hint at what the reward looks for."""

from __future__ import annotations

import ast
import inspect
import linecache
import re
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from .errors import is_standard
from .secrets import is_secret

_MOST_FUNCTIONS = 60
_DEEPEST = 4


def reachable(reward: Any) -> list[FunctionType]:
    """The reward's function and those that it names, nearest first, leaving out the standard library."""
    found: list[FunctionType] = []
    seen: dict[int, Any] = {}
    queue: list[tuple[Any, frozenset[str], int]] = [(reward, frozenset({"__call__"}), 0)]
    for thing, names, depth in queue:
        if len(found) == _MOST_FUNCTIONS or len(queue) > 5000:
            break
        # Looking into the user's objects can run their code.
        with suppress(Exception):
            if isinstance(thing, FunctionType):
                if id(thing) in seen or depth > _DEEPEST:
                    continue
                seen[id(thing)] = thing
                if not is_standard(thing.__code__.co_filename):
                    found.append(thing)
                    names = frozenset(name for code in codes(thing.__code__) for name in code.co_names)
                    queue += [(value, names, depth + 1) for value in _named_by(thing, names)]
                queue.append((thing.__wrapped__, names, depth))  # type: ignore[attr-defined]
            elif depth <= _DEEPEST:
                queue += [(value, names, depth + cost) for value, cost in _inside(thing, names)]
    return found


def codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from codes(constant)


def _named_by(function: FunctionType, names: frozenset[str]) -> Iterator[Any]:
    yield from (function.__globals__[name] for name in sorted(names) if name in function.__globals__)
    for cell in function.__closure__ or ():
        with suppress(ValueError):
            yield cell.cell_contents


def _inside(thing: Any, names: frozenset[str]) -> list[tuple[Any, int]]:
    """What calling `thing`, or one of its attributes among `names`, can reach; and how much deeper it is."""
    if isinstance(thing, partial):
        return [(thing.func, 0)]
    if isinstance(thing, MethodType):
        own = [vars(kind) for kind in type(thing.__self__).__mro__]
        wanted = thing.__func__.__code__.co_names
        methods = [(home[name], 1) for name in wanted for home in own if name in home]
        return [(thing.__func__, 0), *methods]
    if isinstance(thing, (list, tuple, dict)):
        values = list(thing.values() if isinstance(thing, dict) else thing)[:20] if len(thing) < 200 else []
        return [(value, 1) for value in values if callable(value)]
    if isinstance(thing, ModuleType):
        if is_standard(getattr(thing, "__file__", None) or "<frozen"):
            return []
        members = [vars(thing)[name] for name in sorted(names) if name in vars(thing)]
        return [(member, int(isinstance(member, ModuleType))) for member in members]
    attributes = sorted({*names, "__call__", "__wrapped__"})
    static = {name: inspect.getattr_static(thing, name, None) for name in attributes}
    return [(getattr(thing, name), 0) for name, value in static.items() if isinstance(value, FunctionType)]


def mentions(functions: list[FunctionType]) -> set[str]:
    """The names and short strings in some functions' code."""
    words: set[str] = set()
    for code in (code for function in functions for code in codes(function.__code__)):
        words.update(code.co_names)
        for constant in code.co_consts:
            group = constant if isinstance(constant, (tuple, frozenset)) else (constant,)
            words.update(word for word in group if isinstance(word, str) and len(word) < 40)
    return words


def source_text(files: list[str], functions: list[FunctionType]) -> str:
    """The named files whole, then each function in none of them. It parses as one module."""
    pieces = ["".join(linecache.getlines(file)) for file in files]
    for function in functions:
        if function.__code__.co_filename not in files:
            pieces += [f"{name} = {value!r}\n" for name, value in _values(function) if _is_words(value)]
            pieces.append(_source(function))
    return "\n".join(dict.fromkeys(pieces))


def fingerprint(functions: list[FunctionType]) -> str:
    """Tells apart functions with no source of their own, and those that a factory made from one."""
    scalars = (str, int, float)
    return repr(
        [
            (
                [(code.co_code, code.co_names, _literals(code)) for code in codes(function.__code__)],
                [pair for pair in _values(function) if isinstance(pair[1], scalars) or _is_words(pair[1])],
                [value for value in function.__defaults__ or () if isinstance(value, scalars)],
            )
            for function in functions
        ]
    )


def _source(function: FunctionType) -> str:
    """Its source, or else its literals. A lambda's line can hold anything, the tasks included."""
    if function.__code__.co_name != "<lambda>":
        with suppress(Exception):
            text = textwrap.dedent(inspect.getsource(function.__code__))
            ast.parse(text)
            return text
    return f"{tuple(literal for code in codes(function.__code__) for literal in _literals(code))!r}\n"


def _literals(code: CodeType) -> list[Any]:
    found: list[Any] = []
    for constant in code.co_consts:
        group = sorted(constant, key=repr) if isinstance(constant, frozenset) else constant
        found += group if isinstance(group, (tuple, list)) else [group]
    return [literal for literal in found if type(literal) in (str, int, float)]


def _values(function: FunctionType) -> Iterator[tuple[str, Any]]:
    """What it names in its module and its closure, with a compiled pattern as its text."""
    names = [name for code in codes(function.__code__) for name in code.co_names if not name.startswith("__")]
    values = {name: function.__globals__.get(name) for name in names}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or ()):
        with suppress(ValueError):
            values[name] = cell.cell_contents
    for name, value in values.items():
        if not is_secret(name, value if isinstance(value, str) else None):
            yield name, value.pattern if isinstance(value, re.Pattern) else value


def _is_words(value: Any) -> bool:
    if type(value) in (list, tuple):
        return len(value) < 200 and all(type(word) is str and _is_words(word) for word in value)
    return type(value) is str and len(value) < 2000
