"""Importing a project's module of rewards without the packages that only its other rewards need.

One file often holds every reward that a project has tried, and imports a sandbox's client or the trainer
itself for some of them. A name whose import fails is left as a mark. A reward that names such a mark is
refused, so that nothing is ever scored without a package that it uses.
"""

from __future__ import annotations

import ast
import os
import sys
from types import ModuleType
from typing import Any, NoReturn

from ...workers.runtime import sources


class MissingImport:
    def __init__(self, error: ImportError) -> None:
        self.error = error

    def _fail(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise self.error

    __call__ = __getattr__ = __bool__ = _fail


def import_in_part(node: ast.stmt, names: dict[str, Any]) -> bool:
    """Runs a `from ... import` that failed, if it is from one of the project's files. Says whether it did."""
    if not isinstance(node, ast.ImportFrom) or node.level or not node.module:
        return False
    module = sys.modules.get(node.module) or _load(node.module)
    if module is None or not all(hasattr(module, alias.name) for alias in node.names):
        return False
    names.update({alias.asname or alias.name: getattr(module, alias.name) for alias in node.names})
    return True


def _load(name: str) -> ModuleType | None:
    places = [os.path.join(entry, *name.split(".")) + ".py" for entry in sys.path if "-packages" not in entry]
    path = next(filter(os.path.isfile, places), None)
    if path is None:
        return None
    module = ModuleType(name)
    vars(module).update(__file__=path, __package__=name.rpartition(".")[0])
    with open(path, "rb") as file:
        tree = ast.parse(file.read(), path)
    sys.modules[name] = module
    # Each statement is compiled by itself, so it must be told what the file asks of the future.
    future = [node for node in tree.body if isinstance(node, ast.ImportFrom) and node.module == "__future__"]
    try:
        for node in tree.body:
            _run(node, future, module)
    except Exception:
        del sys.modules[name]
        return None
    return module


def _run(node: ast.stmt, future: list[Any], module: ModuleType) -> None:
    code = compile(ast.Module([*future, node], []), str(module.__file__), "exec", dont_inherit=True)
    try:
        exec(code, vars(module))
    except ImportError as error:
        if not isinstance(node, (ast.Import, ast.ImportFrom)) or node.names[0].name == "*":
            raise
        for alias in node.names:
            vars(module).setdefault(alias.asname or alias.name.partition(".")[0], MissingImport(error))


def require_imports(rewards: Any) -> None:
    """Raises the error of any failed import that these rewards, or what they call, make use of."""
    for reward in rewards if isinstance(rewards, (list, tuple)) else [rewards]:
        for function in sources.reachable(reward):
            for name in (name for code in sources.codes(function.__code__) for name in code.co_names):
                if type(value := function.__globals__.get(name)) is MissingImport:
                    raise value.error
