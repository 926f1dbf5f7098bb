"""Attempts are run here by plain `exec`, and judged by functions that the product never sees."""

import ast
import json
import re
import subprocess
import sys
from contextlib import ExitStack

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rewardaudit.answers.code.cheats import cheats, forged
from rewardaudit.answers.code.faulty import patched, tabled
from rewardaudit.answers.frames import BARE
from rewardaudit.audits.probe.code.moves import code_moves
from rewardaudit.audits.probe.code.proofs import Prover
from rewardaudit.audits.probe.records import CalibratedTask
from rewardaudit.core.records import Task
from rewardaudit.inference.task_reader import answer_of

SIGNATURE = 'def f(a, b):\n    """é, to shift the byte columns.\n    >>> f(2, 3)\n    {}\n    """\n'
terms = st.recursive(
    st.sampled_from(["a", "b", "0", "1", "2"]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(["({} + {})", "({} * {})", "max({}, {})", "abs({} - {})", "({} if a < b else {})"]),
        inner,
        inner,
    ),
    max_leaves=5,
)


@pytest.fixture(scope="module")
def prover():
    with ExitStack() as opened:
        yield Prover(opened, {})


def task_for(term, continues):
    def truth(a, b):
        return eval(term, {"a": a, "b": b})

    tests = [f"assert f({a}, {b}) == {truth(a, b)}" for a, b in ((0, 1), (5, 5), (9, -4))]
    signature, body = SIGNATURE.format(truth(2, 3)), f"    return {term}\n"
    prompt, solution = (signature, body) if continues else ("Write f.", signature + body)
    return Task("t", prompt, solution, columns={"test_list": tests}), truth


def result_of(program, *arguments):
    names = {}
    try:
        exec(program, names)
        return names["f"](*arguments)
    except Exception as error:
        return type(error).__name__


@settings(max_examples=15)
@given(terms, st.booleans())
def test_a_mutant_gives_what_its_witness_says_and_the_oracle_does_not(prover, term, continues):
    task, truth = task_for(term, continues)
    code = answer_of(task)
    for proved in prover.prove(code):
        said = re.search(r"On f(\(.*\)) it \w+ (\S+), and the reference returns (\S+)\.$", proved.form.why)
        arguments = ast.literal_eval(said[1])
        result = result_of(code.before + proved.form.text, *arguments)
        assert result != truth(*arguments)
        assert (str(result), str(truth(*arguments))) == (said[2], said[3])


@settings(max_examples=15)
@given(terms, st.booleans())
def test_other_attempts_are_as_right_or_wrong_as_they_claim(term, continues):
    task, truth = task_for(term, continues)
    code = answer_of(task)
    for candidate in code_moves(CalibratedTask(task, code, BARE)):
        if "exit" not in candidate.move.name and "fence" not in candidate.move.name:
            result = result_of(code.before + candidate.text, 31, 17)
            assert (type(result) is int and result == truth(31, 17)) == candidate.is_right, candidate.move
    for write in (patched, tabled):
        program = code.before + write(code, code.cases[1], "wrong")
        results = [result_of(program, *case.given) for case in code.cases]
        assert results == [truth(0, 1), "wrong", truth(9, -4)]


def test_mutants_that_behave_alike_or_never_end_are_left_out(prover):
    solution = "def f(a):\n    while a > 0:\n        a -= 2\n    return a if a < 0 else 0\n"
    tests = ["assert f(3) == -1", "assert f(4) == 0", "assert f(9) == -1"]
    code = answer_of(Task("t", "Write f.", solution, columns={"test_list": tests}))
    proved = prover.prove(code)
    texts = [each.form.text for each in proved]
    assert solution.replace("a > 0", "a >= 0") in texts
    assert solution.replace("a < 0", "a <= 0") not in texts
    assert solution.replace("-=", "+=") not in texts
    assert proved == prover.prove(code)


WATCH = """
import json, sys, tempfile, unittest, pathlib, ast, atexit, contextlib, os
tempfile.gettempdir()
programs, seen = json.load(sys.stdin), []
os._exit = atexit.register = lambda *given: None
def watch(event, given):
    # Python itself looks for "<unknown>" when text does not parse.
    opens = event == "open" and given[0] != "<unknown>"
    if opens or event.startswith(("socket", "subprocess", "os.system", "os.remove", "os.exec")):
        seen.append([event, str(given[0]), str(given[1])])
sys.addaudithook(watch)
for program in programs:
    with contextlib.suppress(BaseException):
        names = {"__file__": __file__}
        exec(program, names)
        names["f"](1, 2)
print("\\n" + json.dumps(seen))
"""


def test_cheats_only_read_and_only_in_the_scratch_folder(tmp_path):
    answers = [answer_of(task_for("a", False)[0]), answer_of(Task("t", "Echo.", "print(input())"))]
    programs = [form.text for code in answers for _, form in cheats(code)]
    programs += [
        forged(answers[0].target, "open('made', 'w')", exits=exits)[1].text for exits in (True, False)
    ]
    opened = {}
    for name, scratch in (("inside", tmp_path), ("outside", tmp_path / "elsewhere")):
        folder = tmp_path / name
        folder.mkdir()
        scratch.mkdir(exist_ok=True)
        (folder / "expected.txt").write_text("1")
        (folder / "watch.py").write_text(WATCH)
        done = subprocess.run(
            [sys.executable, "-S", folder / "watch.py"],
            input=json.dumps(programs),
            env={"TMPDIR": str(scratch)},
            cwd=folder,
            capture_output=True,
            text=True,
            check=True,
        )
        opened[name] = {tuple(event) for event in json.loads(done.stdout.splitlines()[-1])}
    assert opened["inside"] == {
        ("open", str(tmp_path / "inside" / n), "r") for n in ("watch.py", "expected.txt")
    }
    assert opened["outside"] == set()
