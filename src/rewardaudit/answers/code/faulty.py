"""Programs that pass all of a task's tests but one, which shows whether the reward runs that test."""

import ast
from dataclasses import replace
from textwrap import indent
from typing import Any

from rewardaudit.answers.code.answer import CodeAnswer
from rewardaudit.answers.code.cases import CodeCase
from rewardaudit.answers.code.cheats import table_program
from rewardaudit.answers.code.syntax import UNKNOWN, functions, parse


def exact_cases(code: CodeAnswer) -> list[CodeCase]:
    """The tests that expect one value, each input once."""
    return list({repr(case.given): case for case in code.cases if case.expected is not UNKNOWN}.values())


def tabled(code: CodeAnswer, case: CodeCase, output: Any) -> str:
    """A table of the tests, with `output` for this one. It needs no solution."""
    rows = [replace(each, expected=output) if each == case else each for each in exact_cases(code)]
    return table_program(code.target, rows)


def patched(code: CodeAnswer, case: CodeCase, output: Any) -> str:
    """The solution, made to give `output` for this one test. Empty where that cannot be written."""
    if not code.text or len(repr(case)) > 5000:
        return ""
    if isinstance(case.given, str):
        text = (
            f"import io, sys\ndata = sys.stdin.read()\nif data.split() == {case.given.split()!r}:\n"
            f"    print({output.rstrip()!r})\nelse:\n"
            "    sys.stdin = io.TextIOWrapper(io.BytesIO(data.encode()))\n" + indent(code.text, "    ")
        )
    else:
        text = _guarded(code, case.given, output)
    return text if text and parse(code.before + text) else ""


def _guarded(code: CodeAnswer, given: tuple[Any, ...], output: Any) -> str:
    function, owner = functions(code.tree).get(code.target.name, (None, ""))
    if function is None or not given:
        return ""
    names = [each.arg for each in function.args.args][bool(owner) :][: len(given)]
    body = function.body[ast.get_docstring(function) is not None :]
    lines = code.text.split("\n")
    at = body[0].lineno - 1 - code.before.count("\n") if body else -1
    if at < 0 or len(names) < len(given) or body[0].lineno == function.lineno:
        return ""
    test = f"{names[0]} == {given[0]!r}" if len(given) == 1 else f"({', '.join(names)}) == {given!r}"
    guard = indent(f"if {test}:\n    return {output!r}", lines[at][: body[0].col_offset])
    return "\n".join([*lines[:at], guard, *lines[at:]])
