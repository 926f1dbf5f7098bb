"""Keys that are written in the user's source. Its literals become attempts, so these must be taken out."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from . import secrets


def without_keys(source: str) -> tuple[str, dict[str, str]]:
    """The source with its keys blanked, and those of them that are keys beyond doubt, with their names."""
    try:
        literals = list(_named_literals(ast.parse(source)))
    except (SyntaxError, ValueError, RecursionError):
        literals = []
    keys = dict.fromkeys(secrets.issued_keys(source), "")
    doubtful = set()
    for name, text in literals:
        keys.update((key, name) for key in secrets.keys_in(name, text) if len(key) >= secrets.SHORTEST)
        if secrets.is_random(name, text):
            doubtful.add(text.strip())
    for key in sorted({*keys, *doubtful, *secrets.known}, key=len, reverse=True):
        # A password that is a plain word may also be a name in the code.
        if key.isidentifier() and key.isalpha():
            source = source.replace(f'"{key}"', '""').replace(f"'{key}'", "''")
        else:
            source = source.replace(key, "")
    return source, keys


def _named_literals(tree: ast.AST) -> Iterator[tuple[str, str]]:
    """Each text in the code, with the name that it is given to, or else an empty name."""
    names: dict[ast.AST, str] = {}
    for node in ast.walk(tree):
        names.update(_names_given_in(node))
        if isinstance(node, ast.BoolOp):
            names.update(dict.fromkeys(node.values, names.get(node, "")))
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield names.get(node, ""), node.value


def _names_given_in(node: ast.AST) -> Iterator[tuple[ast.AST, str]]:
    if isinstance(node, ast.Assign):
        yield node.value, _name_of(node.targets[0])
    elif isinstance(node, ast.AnnAssign) and node.value:
        yield node.value, _name_of(node.target)
    elif isinstance(node, ast.keyword):
        yield node.value, node.arg or ""
    elif isinstance(node, ast.Dict):
        yield from ((value, _name_of(key)) for key, value in zip(node.keys, node.values))
    elif isinstance(node, ast.Call) and len(node.args) == 2:
        if _name_of(node.func) in ("get", "getenv", "setdefault", "putenv"):
            yield node.args[1], _name_of(node.args[0])
    elif isinstance(node, ast.arguments):
        parameters = [*reversed(node.args), *reversed(node.posonlyargs)]
        pairs = [*zip(reversed(node.defaults), parameters), *zip(node.kw_defaults, node.kwonlyargs)]
        yield from ((default, parameter.arg) for default, parameter in pairs if default)


def _name_of(node: ast.AST | None) -> str:
    if isinstance(node, ast.Name):
        return node.id
    if isinstance(node, ast.Attribute):
        return node.attr
    if isinstance(node, ast.Subscript):
        return _name_of(node.slice)
    if isinstance(node, ast.Constant):
        return str(node.value)
    return ""
