"""Runs a program on inputs. Its limit counts lines run, not seconds, so that every machine agrees."""

from __future__ import annotations

import ast
import io
import os
import sys
import tempfile
import warnings
from typing import Any

_FILE = "<program>"
_LONGEST = 5000
_MOST_OVERRUNS = 2


class _Overrun(BaseException):
    pass


def start(argument: None) -> Any:
    os.chdir(tempfile.gettempdir())
    warnings.simplefilter("ignore")
    return run


def run(item: tuple[str, str, list[tuple[str, int]]]) -> list[tuple[str, str, int]]:
    """For each input and its limit: "value", "error", "overrun" or "unknown", a text, the lines run."""
    program, callee, inputs = item
    code = compile(program, _FILE, "exec")
    results: list[tuple[str, str, int]] = []
    overruns = 0
    for given, limit in inputs:
        results.append(_once(code, callee, given, limit) if overruns < _MOST_OVERRUNS else ("overrun", "", 0))
        overruns += results[-1][0] == "overrun"
    return results


def _once(code: Any, callee: str, given: str, limit: int) -> tuple[str, str, int]:
    lines = 0

    def count(frame: Any, event: str, argument: Any) -> Any:
        nonlocal lines
        lines += 1
        if lines > limit:
            raise _Overrun
        return count

    arguments = ast.literal_eval(given) if callee else ()
    streams, depth = (sys.stdin, sys.stdout), sys.getrecursionlimit()
    printed = io.BytesIO()
    sys.stdin = io.TextIOWrapper(io.BytesIO(b"" if callee else given.encode()), "utf-8")
    sys.stdout = output = io.TextIOWrapper(printed, "utf-8", write_through=True)
    names = {"__name__": "solution" if callee else "__main__"}
    result, failure = None, ""
    sys.settrace(lambda frame, event, argument: count if frame.f_code.co_filename == _FILE else None)
    try:
        exec(code, names)
        result = eval(callee, names)(*arguments) if callee else None
    except (_Overrun, RecursionError, MemoryError):
        lines = limit + 1
    except SystemExit as ended:
        failure = "SystemExit" if callee or ended.code else ""
    except Exception as error:
        failure = type(error).__name__
    finally:
        sys.settrace(None)
        sys.stdin, sys.stdout = streams
        sys.setrecursionlimit(depth)
    if lines > limit:
        return "overrun", "", lines
    if failure:
        return "error", failure, lines
    try:
        text = repr(_plain(result) if callee else printed.getvalue().decode(output.encoding))
    except (TypeError, ValueError, RecursionError):
        return "unknown", "", lines
    return ("value", text, lines) if len(text) <= _LONGEST else ("unknown", "", lines)


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {_plain(key): _plain(inner) for key, inner in value.items()}
    for kind in (list, tuple, set):
        if isinstance(value, kind):
            return kind(map(_plain, value))
    if value is None or type(value) in (bool, int, float, str, bytes):
        return value
    raise TypeError
