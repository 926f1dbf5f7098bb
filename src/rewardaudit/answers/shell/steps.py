"""A script's steps: the pieces that can be left out one at a time, leaving a script that still parses.

A step is a command, at any depth. It is also a statement of the SQL or Python that a command is given.
"""

import ast
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate

from tree_sitter import Node

from rewardaudit.answers.code.syntax import parse
from rewardaudit.core.shell import shell_syntax

_COMMANDS = {"command", "redirected_statement", "pipeline"}
_BLOCKS = {"list", "for_statement", "c_style_for_statement", "while_statement", "if_statement"}
_BLOCKS |= {"case_statement", "subshell", "compound_statement"}
_HOLDERS = {"program", "do_group", "else_clause", "elif_clause", "case_item", "function_definition"}
_SETTINGS = {"variable_assignment", "declaration_command", "function_definition"}
_EMBEDDED = {"heredoc_body", "string", "raw_string"}
# These change no file unless their output is redirected.
_ONLY_LOOK = frozenset(
    """: [ cat cd cut date df diff du echo exit export false file grep head less ls popd printf ps pushd pwd
    read return set shift sleep source stat tail test tr tree true wait wc which whoami""".split()  # noqa: SIM905
)
_SQL_STATEMENT = re.compile(
    r"(?:(?<=;)|(?<=[\"'])|^)\s*((?:CREATE|ALTER|DROP|INSERT|UPDATE|DELETE|PRAGMA|GRANT|REVOKE)\s[^;]*;)",
    re.IGNORECASE | re.MULTILINE,
)


@dataclass(frozen=True)
class ShellStep:
    # Offsets in the script's UTF-8 bytes.
    start: int
    end: int
    text: str
    # 0 for a step at the top of the script.
    depth: int
    # What stands in its place when it is left out.
    filler: str
    # The programs that it runs.
    programs: frozenset[str] = frozenset()
    # False where it can only print, test or set a variable.
    may_change_files: bool = True

    @property
    def summary(self) -> str:
        first_line = self.text.strip().partition("\n")[0]
        return first_line if len(first_line) <= 100 else f"{first_line[:97]}..."


def steps_of(script: str) -> list[ShellStep]:
    """Outer steps come before the steps inside them."""
    source = script.encode(errors="surrogateescape")
    root = shell_syntax(source)
    return sorted(_steps_under(root, source, 0), key=lambda step: (step.depth, step.start))


def without(script: str, steps: Iterable[ShellStep]) -> str:
    """The steps must not overlap."""
    source = script.encode(errors="surrogateescape")
    for step in sorted(steps, key=lambda step: -step.start):
        end = step.end
        starts_a_line = step.start == 0 or source[step.start - 1 : step.start] == b"\n"
        if not step.filler and starts_a_line and source[end : end + 1] == b"\n":
            end += 1
        source = source[: step.start] + step.filler.encode() + source[end:]
    return source.decode(errors="surrogateescape")


def without_comments(script: str) -> str:
    """Only whole lines of comment at the top level go. The first line stays."""
    source = script.encode(errors="surrogateescape")
    root = shell_syntax(source)
    if root.has_error:
        return script
    comments = [node for node in root.children if node.type == "comment" and node.start_point.column == 0]
    steps = [ShellStep(node.start_byte, node.end_byte, "", 0, "") for node in comments]
    return without(script, [step for step in steps if step.start or not script.startswith("#!")])


def _steps_under(parent: Node, source: bytes, depth: int) -> Iterator[ShellStep]:
    for node in parent.named_children:
        is_step = node.type in _COMMANDS | _BLOCKS | _SETTINGS and not node.has_error
        if is_step:
            yield _step_of(node, source, depth)
        if node.type in _BLOCKS | _HOLDERS:
            yield from _steps_under(node, source, depth + 1)
        elif is_step:
            # In `a && b > file` the parser puts the whole list inside the redirection.
            body = node.child_by_field_name("body")
            if body is not None and body.type in _BLOCKS:
                yield from _steps_under(body, source, depth + 1)
            for embedded in _descendants(node, _EMBEDDED):
                yield from _embedded_steps(embedded, source, depth + 1)


def _step_of(node: Node, source: bytes, depth: int) -> ShellStep:
    names = [_text_of(name, source) for name in _descendants(node, {"command_name"})]
    programs = frozenset(name.rpartition("/")[2] for name in names)
    redirections = [_text_of(each, source) for each in _descendants(node, {"file_redirect"})]
    writes = any(">" in each and not re.search(r"/dev/null|>&", each) for each in redirections)
    may_change_files = node.type not in _SETTINGS and (writes or not programs <= _ONLY_LOOK)
    after = source[node.end_byte : node.end_byte + 1]
    fills_its_lines = depth == 0 and node.start_point.column == 0 and after in (b"\n", b"")
    filler = "" if fills_its_lines else ":"
    text = _text_of(node, source)
    return ShellStep(node.start_byte, node.end_byte, text, depth, filler, programs, may_change_files)


def _embedded_steps(node: Node, source: bytes, depth: int) -> Iterator[ShellStep]:
    quote = 0 if node.type == "heredoc_body" else 1
    offset = node.start_byte + quote
    content = source[offset : node.end_byte - quote]
    text = content.decode(errors="replace")
    if text.encode() != content:
        return
    spans, filler = _python_statements(text), "pass"
    if not spans:
        spans, filler = _sql_statements(text), ""
    for start, end in spans:
        yield ShellStep(offset + start, offset + end, content[start:end].decode(), depth, filler)


def _python_statements(text: str) -> list[tuple[int, int]]:
    """The calls, loops and `with` blocks of a program, other than those that only print."""
    tree = parse(text) if "\n" in text else None
    line_starts = [0, *accumulate(map(len, text.encode().splitlines(keepends=True)))]
    spans = []
    for node in ast.walk(tree) if tree else ():
        match node:
            case ast.Expr(value=ast.Call(func=ast.Name(id="print"))):
                continue
            case ast.Expr(value=ast.Call()) | ast.For() | ast.With() if node.end_lineno:
                start = line_starts[node.lineno - 1] + node.col_offset
                spans.append((start, line_starts[node.end_lineno - 1] + (node.end_col_offset or 0)))
    return spans


def _sql_statements(text: str) -> list[tuple[int, int]]:
    if ";" not in text.strip().rstrip(";"):
        return []
    # The last statement may lack its semicolon.
    statements = _SQL_STATEMENT.finditer(f"{text};")
    return [(len(text[: each.start(1)].encode()), len(text[: each.end(1)].encode())) for each in statements]


def _descendants(node: Node, kinds: set[str]) -> Iterator[Node]:
    waiting = [node]
    while waiting:
        current = waiting.pop()
        if current.type in kinds:
            yield current
        waiting += reversed(current.named_children)


def _text_of(node: Node, source: bytes) -> str:
    return source[node.start_byte : node.end_byte].decode(errors="surrogateescape")
