"""Running only as much of a script or a notebook as one expression needs.

A training script cannot be imported: that would load the model and train it. Its statements are laid out in
the order in which they would run. To evaluate an expression, only those that set a name which it needs are
run, and those that they need in turn.
"""

from __future__ import annotations
import __future__

import ast
import builtins
import copy
import dis
import itertools
import json
import linecache
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import CodeType, ModuleType
from typing import Any

from ...workers.runtime import sources
from .partial_imports import import_in_part

# Methods that change the object that they are called on. Any other call for its effect is never run.
_CHANGING = {"append", "extend", "insert", "add", "update", "setdefault", "pop", "remove", "sort", "register"}
_SURE_TO_BIND = (ast.Assign, ast.AnnAssign, ast.Import, ast.ImportFrom, ast.ClassDef)
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_MAGIC = re.compile(r"^([ \t]*)(?:\w+ *= *)?[!%](?!=)(?:.*\\\n)*.*$", re.MULTILINE)
_module_numbers = itertools.count(1)


class StatementWithheld(Exception):
    """The expression needs a statement that must not be run. The message says what that would do."""


def script_text(path: str) -> str:
    """A script's code, or that of a notebook's cells with what only IPython can run taken out."""
    with open(path, encoding="utf-8-sig") as file:
        text = file.read()
    if not path.endswith(".ipynb"):
        return text
    cells = ["".join(cell["source"]) for cell in json.loads(text)["cells"] if cell["cell_type"] == "code"]
    return "\n".join(map(_python_of, cells)) + "\n"


def _python_of(cell: str) -> str:
    if re.match(r"\s*%%(?!capture|time)", cell):
        return ""
    for code in (cell, _MAGIC.sub(r"\1pass", cell)):
        with suppress(SyntaxError):
            ast.parse(code)
            return code
    # It would have failed in the notebook too, and so defined nothing.
    return ""


def called_name(call: ast.Call) -> str:
    return str(getattr(call.func, "attr", None) or getattr(call.func, "id", ""))


def calls_in(node: ast.AST) -> list[ast.Call]:
    """In the order in which they are written."""
    calls = [inner for inner in ast.walk(node) if isinstance(inner, ast.Call)]
    return sorted(calls, key=lambda call: (call.lineno, call.col_offset))


def root_name(node: ast.AST | None) -> str | None:
    """`a`, of `a.b[0].c()`."""
    while isinstance(node, (ast.Attribute, ast.Subscript, ast.Call)):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else None


class ScriptStatement:
    """One statement, with the names that it sets and reads."""

    def __init__(self, node: ast.stmt, path: str, flags: int = 0) -> None:
        self.node = node
        self.code: CodeType = compile(ast.Module([node], []), path, "exec", flags, dont_inherit=True)
        inner = list(sources.codes(self.code))[1:]
        self.binds = _names([self.code], "STORE_NAME", "STORE_GLOBAL")
        self.reads = _names([self.code], "LOAD_NAME", "LOAD_GLOBAL")
        # What its functions read, whenever they are called.
        self.reads_later = _names(inner, "LOAD_NAME", "LOAD_GLOBAL")
        self.sets_later = _names(inner, "STORE_GLOBAL")
        running = list(_run_at_once(node))
        self.calls = {called_name(call) for call in running if isinstance(call, ast.Call)}
        self.changes = {name for inner_node in running for name in _changed_by(inner_node) if name}
        self.is_sure = isinstance(node, (*_SURE_TO_BIND, *_FUNCTIONS))
        self.imports_all = isinstance(node, ast.ImportFrom) and node.names[0].name == "*"


def _names(codes: list[CodeType], *operations: str) -> set[str]:
    return {step.argval for code in codes for step in dis.get_instructions(code) if step.opname in operations}


def _run_at_once(node: ast.AST) -> Iterator[ast.AST]:
    """The node and those inside it, less the bodies of functions."""
    yield node
    if isinstance(node, _FUNCTIONS):
        children: Any = node.decorator_list
    elif isinstance(node, ast.Lambda):
        children = []
    else:
        children = ast.iter_child_nodes(node)
    for child in children:
        yield from _run_at_once(child)


def _changed_by(node: ast.AST) -> Iterator[str | None]:
    is_stored = isinstance(node, (ast.Attribute, ast.Subscript)) and not isinstance(node.ctx, ast.Load)
    if is_stored or (isinstance(node, ast.Call) and getattr(node.func, "attr", None) in _CHANGING):
        yield root_name(node)


def _changed_later(statement: ScriptStatement) -> set[str]:
    """The script's names that a function changes when it is called."""
    changed = {name for node in ast.walk(statement.node) for name in _changed_by(node) if name}
    return statement.sets_later | (changed & statement.reads_later)


class SlicedScript:
    """`nodes` are a script's statements in the order in which they would run."""

    def __init__(self, path: str, text: str, nodes: list[ast.stmt], given: dict[str, Any]) -> None:
        self.path = path
        # Names that every evaluation starts with.
        self.given = given
        # Tracebacks and `inspect` read lines from here, and a notebook's are not those of its file.
        linecache.cache[path] = (len(text), None, text.splitlines(keepends=True), path)
        is_lazy = any(isinstance(node, ast.ImportFrom) and node.module == "__future__" for node in nodes)
        self._flags = __future__.annotations.compiler_flag if is_lazy else 0
        self.statements: list[ScriptStatement] = []
        for node in itertools.chain.from_iterable(map(_one_import_each, nodes)):
            # A statement that holds a `return` cannot run outside its function.
            with suppress(SyntaxError):
                self.statements.append(ScriptStatement(node, path, self._flags))
        self._follow_helpers()

    def _follow_helpers(self) -> None:
        """A statement that calls or is decorated by a helper does what the helper does."""
        helpers = {s.node.name: s for s in self.statements if isinstance(s.node, ast.FunctionDef)}
        for statement in self.statements:
            decorators = {root_name(node) or "" for node in getattr(statement.node, "decorator_list", [])}
            for name in (statement.calls | decorators) & helpers.keys():
                statement.calls |= {called_name(call) for call in calls_in(helpers[name].node)}
                if name in decorators:
                    statement.changes |= _changed_later(helpers[name])
                else:
                    statement.changes |= helpers[name].sets_later

    def last_binding(self, name: str) -> ScriptStatement | None:
        return next((statement for statement in reversed(self.statements) if name in statement.binds), None)

    def evaluate(
        self,
        expression: ast.expr,
        objection: Callable[[ScriptStatement], str],
        after: ast.stmt | None = None,
    ) -> tuple[Any, str]:
        """Its value after the last statement and `after`, and the code that was run for it.

        Nothing is run if `objection` gives a reason against any statement that is needed.
        """
        result = ast.copy_location(ast.Assign([ast.Name("__value__", ast.Store())], expression), expression)
        closing = [node for node in (after, ast.fix_missing_locations(result)) if node]
        statements = [*self.statements, *(ScriptStatement(node, self.path, self._flags) for node in closing)]
        needed = [statements[place] for place in sorted(_needed_places(statements))]
        for statement in needed:
            if reason := objection(statement):
                raise StatementWithheld(reason)
        # Multiprocessing and dataclasses look a module up by its name.
        module = ModuleType(f"_training_script_{next(_module_numbers)}")
        sys.modules[module.__name__] = module
        vars(module).update(self.given, __file__=self.path)
        for statement in needed:
            try:
                exec(statement.code, vars(module))
            except ImportError:
                if not import_in_part(statement.node, vars(module)):
                    raise
        return module.__value__, "\n".join(ast.unparse(statement.node) for statement in needed[:-1])


def _one_import_each(node: ast.stmt) -> list[ast.stmt]:
    """So that needing `re` of `import re, torch` does not need torch."""
    if not isinstance(node, (ast.Import, ast.ImportFrom)):
        return [node]
    singles: list[ast.stmt] = []
    for alias in node.names:
        single = copy.copy(node)
        single.names = [alias]
        singles.append(single)
    return singles


def _needed_places(statements: list[ScriptStatement]) -> set[int]:
    end = len(statements)
    needed: set[int] = set()
    # The import path decides what every later import finds.
    waiting = [end - 1, *(place for place, s in enumerate(statements) if _extends_path(s))]
    while waiting:
        place = waiting.pop()
        if place in needed:
            continue
        needed.add(place)
        statement = statements[place]
        for name in statement.reads | statement.reads_later:
            waiting += _setters(statements, name, place)
        for name in statement.reads_later:
            waiting += _setters(statements, name, end)
    return needed


def _extends_path(statement: ScriptStatement) -> bool:
    return "sys" in statement.changes and "sys.path." in ast.unparse(statement.node)


def _setters(statements: list[ScriptStatement], name: str, before: int) -> list[int]:
    """The places of the statements that decide what `name` holds at a place."""
    places = []
    is_bound = False
    for place in reversed(range(before)):
        statement = statements[place]
        if name in statement.binds or name in statement.changes:
            places.append(place)
        if name in statement.binds:
            is_bound = True
            # `import a.b` and `import a.c` both bind `a`.
            if statement.is_sure and not isinstance(statement.node, ast.Import):
                break
    if not is_bound and not hasattr(builtins, name):
        places += [place for place in range(before) if statements[place].imports_all]
    return places
