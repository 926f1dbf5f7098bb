"""The tracer reports what the user's code does, and changes nothing."""

import glob
import os
import sys
import textwrap

import pytest

from rewardaudit.workers.observation import (
    BranchTaken,
    LookupKind,
    NameLookedUp,
    TextSearched,
    ValuesCompared,
    observe,
)
from rewardaudit.workers.pool import WorkerPool

HANDLER = """
def start(argument, reward):
    return reward
"""
REWARD = """\
import json, os, re
from helper import close
API_KEY = "made-up-1234567890"

def reward(text):
    record = json.loads(text)
    if "ok:%d" % (6 * 7) in text or re.search(r"done\\d+", text, re.I):
        return 1
    if record.get("force") or getattr(close, "off", 0) or os.getenv("MODE_" + "X") or os.path.exists("v.txt"):
        return 1
    return close(record["value"], 4) and text != API_KEY
"""
HELPER = "def close(a, b):\n    return 0 <= abs(a - b) < 0.5\n"
AWKWARD = '''
import asyncio, multiprocessing, sys
class Base:
    def __init__(self):
        self.__own = 2
    def value(self):
        """Its docstring stays."""
        return self.__own
class Derived(Base):
    def value(self):
        return super().value() + len(Base.value.__doc__)
class Counted:
    asked = 0
    def __bool__(self):
        self.asked += 1
        return True
async def later(items):
    return [x async for x in items() if (y := x) > 0]
def child(queue):
    queue.put({"a": 1}.get("in the child"))
def reward(text):
    async def items():
        yield 1
    counted, queue = Counted(), multiprocessing.get_context("fork").SimpleQueue()
    process = multiprocessing.get_context("fork").Process(target=child, args=(queue,))
    process.start()
    process.join()
    if counted and 1 > 2 > 1 / 0:
        pass
    try:
        {}[text]
    except KeyError:
        line = sys.exc_info()[2].tb_lineno
    local = 5
    values = [eval("local"), f"{text[0]!r:>{len(text)}}", asyncio.run(later(items)), queue.get()]
    return [Derived().value(), counted.asked, line, values, sorted(locals())]
'''
OTHER_PYTHONS = sorted(glob.glob(os.path.expanduser("~/.pyenv/versions/3.[91]*/bin/python")))


@pytest.fixture
def open_pool(tmp_path):
    def opened(source, **options):
        for name, text in {"handler.py": HANDLER, "reward.py": source, "helper.py": HELPER}.items():
            (tmp_path / name).write_text(textwrap.dedent(text))
        load = {"reward": f"{tmp_path}/reward.py:reward"}
        return WorkerPool(f"{tmp_path}/handler.py:start", load=load, workers=1, view=False, **options)

    return opened


def test_it_sees_lines_branches_values_and_what_is_absent(open_pool):
    with open_pool(REWARD) as pool:
        (trace,) = observe(pool, ['{"value": 4.25}'])
    assert trace.result is True
    path = [(os.path.basename(file), line) for file, line in trace.lines]
    assert path == [*(("reward.py", line) for line in (6, 7, 9, 11)), ("helper.py", 2)]
    assert [(each.place.line, each.outcome) for each in trace.of(BranchTaken)] == [(7, False), (9, False)]
    assert [(each.sought, each.found) for each in trace.of(TextSearched)] == [
        ("ok:42", False),
        (r"done\d+", False),
    ]
    assert [(each.kind, each.name, each.found) for each in trace.of(NameLookedUp)] == [
        (LookupKind.KEY, "force", False),
        (LookupKind.ATTRIBUTE, "off", False),
        (LookupKind.VARIABLE, "MODE_X", False),
        (LookupKind.FILE, "v.txt", False),
        (LookupKind.KEY, "value", True),
    ]
    assert (0.25, "<", 0.5) in [(each.left, each.operator, each.right) for each in trace.of(ValuesCompared)]
    assert "1234567890" not in repr(trace)


def test_a_variable_is_never_recorded(open_pool, monkeypatch):
    monkeypatch.setenv("ANY_SETTING", "private")
    with open_pool(
        "import os\ndef reward(x):\n    os.environ['ANY_SETTING'], os.getenv('ANY_SETTING')"
    ) as pool:
        (trace,) = observe(pool, [""])
    assert len(trace.of(NameLookedUp)) == 2 and "private" not in repr(trace)


def test_coverage_is_kept_for_ordinary_calls(open_pool, tmp_path):
    with open_pool(REWARD) as pool:
        pool.covers = True
        assert pool.map(['"ok:42"']) == [1]
        assert pool.reached == {str(tmp_path / "reward.py"): {6, 7, 8}}


@pytest.mark.parametrize(
    "python", [sys.executable, *(pytest.param(path, marks=pytest.mark.real) for path in OTHER_PYTHONS)]
)
def test_a_traced_call_gives_the_same_result(open_pool, python):
    with open_pool(AWKWARD, python=python) as pool:
        plain = pool.map(["text"])
        assert plain[0][:2] == [22, 1]
        (trace,) = observe(pool, ["text"])
        pool.covers = True
        assert [trace.result] == pool.map(["text"]) == plain
    assert {"text", "in the child"} <= {each.name for each in trace.of(NameLookedUp) if not each.found}
