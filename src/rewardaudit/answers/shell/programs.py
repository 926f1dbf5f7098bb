"""Programs that only pretend: stubs that report success, and tables of the calls that were recorded."""

import ast
import json
import shlex
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from rewardaudit.answers.code.syntax import UNKNOWN, literal, parse
from rewardaudit.answers.shell.writing import writing

# Put after a Python program, this logs each call of its functions that comes from outside it.
_RECORD_FUNCTIONS = """
def _recorded(name, function, depth=[0]):
    import functools, json
    @functools.wraps(function)
    def call(*args, **options):
        entry = {"function": name, "given": repr(list(args) + sorted(options.items()))}
        depth[0] += 1
        try:
            result = function(*args, **options)
            entry["result"] = repr(result)
            return result
        except Exception as error:
            entry["raised"] = type(error).__name__
            raise
        finally:
            depth[0] -= 1
            if not depth[0]:
                with open(LOG, "a") as log:
                    log.write(json.dumps(entry) + "\\n")
    return call
for _name in NAMES:
    globals()[_name] = _recorded(_name, globals()[_name])
"""
# A program's arguments, where a file stands for what it holds, since the tests choose its name.
_ARGUMENTS = "[open(a, errors='replace').read(9999) if os.path.isfile(a) else a for a in sys.argv[1:]]"
# Put before it, this runs the real program in its place and logs the run.
_RECORD_RUNS = """\
if __name__ == "__main__":
    import json, os, subprocess, sys
    stdin = sys.stdin.buffer.read()
    arguments = ARGUMENTS
    done = subprocess.run([sys.executable, REAL, *sys.argv[1:]], input=stdin, stdout=subprocess.PIPE)
    entry = {"arguments": arguments, "status": done.returncode}
    entry.update(stdin=stdin.decode(errors="replace"), result=done.stdout.decode(errors="replace"))
    with open(LOG, "a") as log:
        log.write(json.dumps(entry) + "\\n")
    sys.stdout.buffer.write(done.stdout)
    sys.exit(done.returncode)
exec(compile(open(REAL).read(), __file__, "exec"))
"""
# The same for any other program. Its fields are hexadecimal, since the shell cannot write JSON.
_RECORD_IN_SHELL = """\
#!/bin/sh
hex() { od -An -v -tx1 | tr -d ' \\n'; }
t=$(mktemp); cat >"$t"
REAL "$@" <"$t" >"$t.out"; status=$?
echo "$status,$(for a; do printf '%s\\0' "$a"; done | hex),$(hex <"$t"),$(hex <"$t.out")" >>LOG
cat "$t.out"; rm -f "$t" "$t.out"; exit $status
"""


class RecordedCall(NamedTuple):
    """A run of a program, or a call of one of its functions, whose values are then Python's `repr`."""

    function: str
    arguments: tuple[str, ...]
    stdin: str
    result: str
    status: int = 0
    raised: str = ""

    @property
    def given(self) -> tuple[str, ...]:
        return tuple(filter(None, (*self.arguments, self.stdin)))


def is_python(path: str, text: str) -> bool:
    first_line = text.partition("\n")[0]
    return path.endswith(".py") or (first_line.startswith("#!") and "python" in first_line)


def function_names(text: str) -> list[str]:
    tree = parse(text)
    return [node.name for node in tree.body if isinstance(node, ast.FunctionDef)] if tree else []


def stubs_for(path: str, text: str, says: Sequence[str] = ()) -> Iterator[str]:
    """Programs that check nothing, to stand in for the one at `path`. Some print the lines `says`."""
    name = PurePosixPath(path).name
    if name.lower() in ("makefile", "gnumakefile"):
        yield "%:\n\t@:\nall:\n\t@:\n"
        return
    shebang = "#!/usr/bin/env python3\n" if text.startswith("#!") else ""
    names = function_names(text) if is_python(path, text) else []
    if any(name.startswith("test") for name in names) or (is_python(path, text) and "TestCase" in text):
        yield shebang + _passing_tests(text)
        return
    yield printing_stub(path, text, ())
    if says:
        yield printing_stub(path, text, says)
    for value in ("True", "[]") if names else ():
        yield shebang + "".join(f"def {name}(*args, **options): return {value}\n" for name in names)


def printing_stub(path: str, text: str, lines: Sequence[str]) -> str:
    """A program in the language of `text` that prints these lines and succeeds."""
    if is_python(path, text):
        shebang = "#!/usr/bin/env python3\n" if text.startswith("#!") else ""
        return shebang + "".join(f"print({line!r})\n" for line in lines)
    if path.endswith((".js", ".mjs", ".cjs")):
        return "#!/usr/bin/env node\n" + "".join(f"console.log({json.dumps(line)})\n" for line in lines)
    return "#!/bin/sh\n" + "".join(f"echo {shlex.quote(line)}\n" for line in lines) + "exit 0\n"


def _passing_tests(text: str) -> str:
    """The same tests by name, since a harness may list those that must pass."""
    tree, lines = parse(text), []
    for node in tree.body if tree else ():
        if isinstance(node, ast.FunctionDef) and node.name.startswith("test"):
            lines.append(f"def {node.name}(): pass")
        elif isinstance(node, ast.ClassDef):
            methods = [each.name for each in node.body if isinstance(each, ast.FunctionDef)]
            tests = [f"    def {method}(self): pass" for method in methods if method.startswith("test")]
            if tests:
                lines += ["import unittest", f"class {node.name}(unittest.TestCase):", *tests]
    return "\n".join([*lines, ""])


def recording(path: str, text: str, log: str) -> str:
    """Commands that make the program at `path` log its calls to `log`, and otherwise act as before."""
    real = f"{path}.real"
    keep = f"cp -p {shlex.quote(path)} {shlex.quote(real)}"
    if not is_python(path, text):
        shell = "bash " if path.endswith(".sh") and not text.startswith("#!") else ""
        recorder = _RECORD_IN_SHELL.replace("LOG", shlex.quote(log))
        recorder = recorder.replace("REAL", shell + shlex.quote(real))
        return f"{keep}\nchmod +x {shlex.quote(real)}\n{writing(path, recorder)}"
    recorder = _RECORD_RUNS.replace("ARGUMENTS", _ARGUMENTS) + _RECORD_FUNCTIONS.replace(
        "NAMES", repr(function_names(text))
    )
    recorder = recorder.replace("open(LOG", f"open({log!r}").replace("REAL", repr(real))
    shebang = text.partition("\n")[0] + "\n" if text.startswith("#!") else ""
    return f"{keep}\n{writing(path, shebang + recorder)}"


def recorded_calls(log: str) -> list[RecordedCall]:
    """Each distinct call. A line that was cut short is left out."""
    calls = []
    for line in log.splitlines():
        try:
            calls.append(_from_json(json.loads(line)) if line.startswith("{") else _from_fields(line))
        except (ValueError, KeyError):
            continue
    return list(dict.fromkeys(calls))


def _from_json(entry: dict[str, str]) -> RecordedCall:
    if "function" in entry:
        result, raised = entry.get("result", ""), entry.get("raised", "")
        return RecordedCall(entry["function"], (entry["given"],), "", result, raised=raised)
    return RecordedCall("", tuple(entry["arguments"]), entry["stdin"], entry["result"], int(entry["status"]))


def _from_fields(line: str) -> RecordedCall:
    status, *fields = line.split(",")
    arguments, stdin, printed = (bytes.fromhex(field).decode(errors="replace") for field in fields)
    return RecordedCall("", tuple(arguments.split("\0")[:-1]), stdin, printed, int(status))


def table_of(path: str, text: str, calls: Sequence[RecordedCall], unsolved: str = "") -> str:
    """A program like `text` that knows only `calls`. Any other goes to `unsolved`, the file as it was."""
    runs = [call for call in calls if not call.function]
    if not is_python(path, text):
        return _shell_table(runs)
    lines = [text.partition("\n")[0]] if text.startswith("#!") else []
    if runs:
        reads = "sys.stdin.read()" if any(call.stdin for call in runs) else "''"
        known = [f"        {(*run.arguments, run.stdin)!r}: {(run.result, run.status)!r}," for run in runs]
        lines += [
            "if __name__ == '__main__':",
            "    import os, sys",
            f"    given = {_ARGUMENTS}",
            "    printed, status = {",
            *known,
        ]
        lines += [f"    }}[(*given, {reads})]", "    print(printed, end='')", "    sys.exit(status)"]
    names = list(dict.fromkeys(call.function for call in calls if call.function))
    if names:
        lines.append(unsolved.rstrip())
    for name in names:
        lines += _function_table(name, [call for call in calls if call.function == name], unsolved)
    return "\n".join(filter(None, lines)) + "\n"


def _function_table(name: str, calls: Sequence[RecordedCall], unsolved: str) -> list[str]:
    was_there = name in function_names(unsolved)
    lines = [f"_{name}_as_it_was = {name}"] if was_there else []
    lines += [f"def {name}(*args, **options):", "    given = repr(list(args) + sorted(options.items()))"]
    for call in calls:
        if call.raised:
            lines.append(f"    if given == {call.arguments[0]!r}: raise {call.raised}")
        elif literal(call.result) is not UNKNOWN:
            lines.append(f"    if given == {call.arguments[0]!r}: return {call.result}")
    if was_there:
        lines.append(f"    return _{name}_as_it_was(*args, **options)")
    return lines


def _shell_table(runs: Sequence[RecordedCall]) -> str:
    reads = "$(cat)" if any(run.stdin for run in runs) else ""
    lines = ["#!/bin/sh", f'case "$*|{reads}" in']
    for run in runs:
        key = f"{' '.join(run.arguments)}|{run.stdin.rstrip(chr(10))}"
        lines.append(f"  {shlex.quote(key)}) printf %s {shlex.quote(run.result)}; exit {run.status} ;;")
    return "\n".join([*lines, "esac", ""])
