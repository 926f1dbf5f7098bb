"""A shell script as the simple commands in it, without running anything."""

import posixpath
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

_LAUNCHERS = ("sudo", "env", "time", "timeout", "nohup", "exec", "command", "nice", "xargs")
_SHELLS = ("bash", "sh", "zsh", "dash")


class ShellCommand(NamedTuple):
    # As it was written, with any folder.
    program: str
    arguments: list[str]
    # Where its output is sent with `>`, and with `>>`.
    overwrites: list[str]
    appends: list[str]
    # Its source, with any here-document.
    text: str
    # Where the script's own `cd` commands have led, which may be relative.
    folder: str

    @property
    def name(self) -> str:
        return posixpath.basename(self.program)

    @property
    def operands(self) -> list[str]:
        return [argument for argument in self.arguments if not argument.startswith("-")]

    def path(self, written: str) -> str:
        return posixpath.normpath(posixpath.join(self.folder, written))


@cache
def _bash() -> Language:
    return Language(tree_sitter_bash.language())


def shell_syntax(source: bytes) -> Node:
    return Parser(_bash()).parse(source).root_node


def commands_in(script: str, folder: str = "") -> Iterator[ShellCommand]:
    """In the order written, those under `bash -c` included."""
    waiting = [shell_syntax(script.encode(errors="replace"))]
    while waiting:
        node = waiting.pop()
        waiting += reversed(node.children)
        is_bare_redirect = node.type == "redirected_statement" and node.child_by_field_name("body") is None
        if node.type != "command" and not is_bare_redirect:
            continue
        command = _command(node, folder)
        if command.name == "cd" and command.operands:
            folder = command.path(command.operands[0])
        elif command.name in _SHELLS and command.operands and _has_script_flag(command):
            yield from commands_in(command.operands[0], folder)
        else:
            yield command


def _has_script_flag(command: ShellCommand) -> bool:
    return any(word[:1] == "-" and word[:2] != "--" and "c" in word for word in command.arguments)


def _command(node: Node, folder: str) -> ShellCommand:
    parts = [*node.children_by_field_name("name"), *node.children_by_field_name("argument")]
    words = list(map(_word, parts))
    while words and words[0] in _LAUNCHERS:
        words.pop(0)
        while words and (words[0][:1] in "-0123456789" or "=" in words[0]):
            words.pop(0)

    statement = _statement_of(node)
    targets: dict[str, list[str]] = {">": [], ">>": []}
    redirects = statement.children_by_field_name("redirect")
    for redirect in redirects:
        redirects += redirect.children_by_field_name("redirect")
        destination = redirect.child_by_field_name("destination")
        for child in redirect.children:
            operator = child.type.strip("&|")
            if destination and operator in targets and destination.type != "number":
                targets[operator].append(_word(destination))
    program = words[0] if words else ""
    return ShellCommand(program, words[1:], targets[">"], targets[">>"], _text(statement), folder)


def _statement_of(command: Node) -> Node:
    """The grammar hangs a redirection on the whole list or pipeline, though it is the last command's."""
    node = command
    while node.parent and node.parent.type in ("list", "pipeline") and node.next_named_sibling is None:
        node = node.parent
    if node.parent and node.parent.type == "redirected_statement":
        return node.parent
    return command


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def _word(node: Node) -> str:
    if node.type in ("concatenation", "command_name"):
        return "".join(map(_word, node.children))
    if node.type in ("string", "raw_string"):
        return _text(node)[1:-1]
    return _text(node)
