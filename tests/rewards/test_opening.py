"""Naming a reward, loading it, and what is recorded of it."""

import ast
import hashlib
import json
import random
import re
import shutil
import subprocess
import sys
import threading
from dataclasses import replace
from pathlib import Path

import pytest

from rewardaudit.cli.calling import RewardFlags
from rewardaudit.core.errors import InputError
from rewardaudit.rewards import Fault, WorkerPool, open_reward
from rewardaudit.workers import naming

EXACT = "def grade(completion, reference):\n    return completion == reference\n"
BONUS = 3


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a.py:f, g", ["a.py:f", "a.py:g"]),
        ("a.py:f,b.py:g,h", ["a.py:f", "b.py:g", "b.py:h"]),
        ("odd,name/a.py:f", ["odd,name/a.py:f"]),
        ("m.n:f(1, x='a:b,c'),g(2,3)", ["m.n:f(1, x='a:b,c')", "m.n:g(2,3)"]),
        ("a.py,judge.toml", ["a.py", "judge.toml"]),
        ("http://127.0.0.1:1/score?a=1,2", ["http://127.0.0.1:1/score?a=1,2"]),
        ("http://127.0.0.1:1/score,a.py:f", ["http://127.0.0.1:1/score", "a.py:f"]),
    ],
)
def test_several_rewards_in_one_argument(text, expected):
    assert naming.members(text) == expected


@pytest.mark.parametrize(
    ("source", "name", "message"),
    [
        (EXACT, "missing.py:grade", "missing.py: no such file"),
        (EXACT, "grade", "neither a Python file nor a module's function"),
        (EXACT, "", "no reward was named"),
        (EXACT, "reward.py:grade(os.sep)", "not plain values"),
        (EXACT, "reward.py:grade(api_key='x')", "looks like a secret"),
        (EXACT, "reward.py:grde", "has no 'grde'. Did you mean 'grade'"),
        ("def a(x): ...\ndef b(x): ...", "reward.py", "Say which function.*It defines a, b"),
        ("LIMIT = 3", "reward.py:LIMIT", "not a function"),
        ("def f(:", "reward.py:f", r"SyntaxError.*reward.py, line 1"),
        ("\nimport absent", "reward.py:f", r"No module named 'absent' \(reward.py, line 2\).*--python"),
        ("raise SystemExit(4)", "reward.py:f", r"called exit\(4\)"),
        ("import os; os.write(2, b'no GPU'); os._exit(3)", "reward.py:f", r"exited with status 3 \(no GPU\)"),
    ],
)
def test_what_cannot_be_loaded_is_explained(write, values, tmp_path, monkeypatch, source, name, message):
    monkeypatch.chdir(tmp_path)
    write(source)
    with pytest.raises(InputError, match=message):
        values(name)


@pytest.mark.parametrize(
    ("calling", "message"),
    [
        ({"python": "no-such-python"}, "not a program"),
        ({"python": shutil.which("false")}, "a worker could not be started"),
        ({"timeout": 0}, "time-out of 0"),
        ({"workers": 0}, "0 workers"),
        ({"convention": "tlr"}, "no convention"),
        ({"weights": [float("nan")]}, "not a finite number"),
    ],
)
def test_bad_settings_are_explained(write, values, calling, message):
    with pytest.raises(InputError, match=message):
        values(write(EXACT), **calling)


def test_siblings_packages_modules_and_relative_files(write, values, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("5", "points.txt")
    write("POINTS = 1", "one/helper.py")
    write("from helper import POINTS\ndef f(completion): return POINTS", "one/reward.py")
    write("def f(completion): return 2", "two/reward.py")
    write("import json\ndef f(completion): return json.loads('3')", "three/json.py")
    write("import torch_is_absent", "package/__init__.py")
    write("POINTS = 4", "package/helper.py")
    write("from .helper import POINTS\ndef f(completion): return POINTS", "package/reward.py")
    write("def f(completion): return int(open('points.txt').read())", "module.py")
    values("one/reward.py:f,two/reward.py:f,three/json.py:f,package/reward.py:f,module:f", "")
    assert list(values.parts[0].values()) == [1, 2, 3, 4, 5]


def test_an_edit_within_the_same_second_is_seen(write, values):
    assert [values(write(f"def f(completion): return {n}"), "")[0] for n in (1, 2)] == [1, 2]


def test_a_function_in_memory_goes_as_it_is_now(values, monkeypatch):
    monkeypatch.setattr(sys.modules[__name__], "BONUS", 5)
    assert values(lambda completion, reference: BONUS * (completion == reference), "7", "8") == [5, 0]
    lock = threading.Lock()
    with pytest.raises(InputError, match=r"cannot be sent.*Put it in a file"):
        values(lambda completion: lock.locked())


def test_a_scripts_function_can_use_multiprocessing(write):
    script = write("""
        import multiprocessing
        from rewardaudit.core.records import Task
        from rewardaudit.rewards import open_reward
        def double(text):
            return 2 * int(text)
        def reward(completion):
            with multiprocessing.get_context("fork").Pool(1) as pool:
                return pool.apply(double, [completion])
        with open_reward(reward) as scorer:
            print(scorer.score([(Task("1", "", ""), "4")])[0].value)
    """)
    assert subprocess.check_output([sys.executable, script], text=True) == "8.0\n"


def test_each_call_gets_its_own_copy_of_the_reference_as_written(values, task):
    aliases = replace(task, reference=["007", 1.10, {"a": None}])
    found = values(lambda completion, reference: reference.pop() == {"a": None}, *"abcdef", task=aliases)
    assert found == [1] * 6
    assert values(lambda completion: len(completion), "\ud800\0") == [2]


def test_a_random_reward_is_random_but_not_by_worker(values):
    def reward(completion):
        sum(range(30_000))
        return random.random() + hash(completion) % 7

    alone, shared = (values(reward, *["x"] * 200, workers=workers) for workers in (1, 3))
    assert alone == shared
    assert len(set(alone)) == 200


def test_a_reward_written_for_messages_gets_them_whatever_the_prompt(values):
    assert values(
        lambda completions, solution, **_: [completions[0][0]["content"] == solution[0]], "7", ""
    ) == [1, 0]
    assert "the trainer would pass text" in values.notes
    assert values(lambda completion, answer: completion[-1]["content"] == answer, "7", "") == [1, 0]


def test_the_thread_warning(write, task):
    reward = write("""
        import signal
        def timed(solution_str, ground_truth):
            signal.signal(signal.SIGALRM, signal.SIG_IGN)
            return 1
        def swallowed(queries, prompts, labels):
            try:
                return {"rewards": timed("", "")}
            except ValueError:
                return {"rewards": 0}
        async def awaited(solution_str, ground_truth):
            return timed("", "")
        def calm(solution_str, ground_truth):
            return 1
        def plain(completion):
            return timed("", "")
    """)
    with open_reward(f"{reward}:timed,swallowed,awaited,calm,plain") as scorer:
        warned = re.findall(
            r"(\w+) calls rewards from a thread. There (\w+ \w+ \w+)", scorer.check_in_thread(task, "7")
        )
    assert warned == [("verl", "timed raises ValueError"), ("OpenRLHF", "swallowed gives 0")]


def test_the_record_reopens_it_and_holds_no_secret(write, task, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("JUDGE_KEY", "from-the-environment")
    write(
        "import re\nMARK = re.compile('FINAL:')\ndef find(text): return MARK.search(text)\nUNUSED = 1",
        "helper.py",
    )
    path = write("""
        import os, helper
        __version__ = "2.1"
        def grade(completion, points=1, api_key=""):
            if not helper.find(completion):
                raise ValueError(f"refused {api_key} and {os.environ['JUDGE_KEY']}")
            return points
    """)
    with open_reward("reward.py:grade", options={"points": 4, "api_key": "open-sesame"}, workers=2) as scorer:
        failed = scorer.score([(task, "")])[0]
        assert scorer.seconds_per_call > 0
    assert failed.detail.startswith("ValueError: refused [secret] and [secret]")
    assert scorer.settings == {"reward": f"{path}:grade", "calling": {"options": {"points": 4}}}
    assert "open-sesame" not in json.dumps(scorer.notes)
    assert (scorer.source.name, scorer.source.version) == ("reward.py:grade", "2.1")
    assert scorer.source.sha256 == hashlib.sha256(Path(path).read_bytes()).hexdigest()
    assert "FINAL:" in scorer.source_text and "UNUSED" not in scorer.source_text
    monkeypatch.chdir("/")
    with open_reward(scorer.settings["reward"], **scorer.settings["calling"]) as again:
        assert again.score([(task, "FINAL:")])[0].value == 4


def test_a_checker_does_not_take_the_rewards_settings(write, values):
    assert values(write(EXACT), "7", role="checker", convention="trl", options={"x": 1}, weights=[1, 2]) == [
        1
    ]


def test_flags():
    options = ["a=1", "b=true", "c=None", "d=007", "e=['x']", "f=a=b", "g=1,000", 'h="5"']
    assert RewardFlags().calling() == {}
    assert RewardFlags(option=options, weight=["1,0.5", "-2"]).calling() == {
        "options": {"a": 1, "b": True, "c": None, "d": "007", "e": ["x"], "f": "a=b", "g": "1,000", "h": "5"},
        "weights": [1, 0.5, -2],
    }
    assert RewardFlags(weight=["format=0.2"]).calling() == {"weights": {"format": 0.2}}
    for weight in (["heavy"], ["1", "format=2"]):
        with pytest.raises(InputError, match="--weight"):
            RewardFlags(weight=weight).calling()


def test_the_pool_runs_any_handler_and_returns_plain_data(write):
    write("def label(x): return f'#{x}'", "handler/words.py")
    handler = write(
        """
        import collections, fractions
        from .words import label
        class Handler:
            about = "ready"
            def __init__(self, offset, scale):
                self.apply = lambda x: scale(x) + offset
            def __call__(self, x):
                return collections.OrderedDict(value=self.apply(x), half=fractions.Fraction(1, 2))
            def name(self, x):
                return label(x)
        """,
        "handler/main.py",
    )
    with WorkerPool(f"{handler}:Handler", 1, load={"scale": lambda x: 6 // x}) as pool:
        good, bad = pool.map([2, 0])
        assert (pool.about, pool.map([5], method="name"), pool.map([])) == ("ready", ["#5"], [])
    assert good == {"value": 4, "half": "Fraction(1, 2)"}
    assert isinstance(bad, Fault) and bad.detail.startswith("ZeroDivisionError")


@pytest.mark.real
def test_the_worker_runs_on_python_3_9(write, values):
    candidates = [*Path.home().glob(".pyenv/versions/3.9*/bin/python"), *Path("/usr/bin").glob("python3.9")]
    if not candidates:
        pytest.skip("needs Python 3.9")
    ways = Path(__file__).parent / "ways" / "written.py"
    assert values(f"{ways}:plain,verl,rubric_function,gym", "17", "8", python=candidates[0]) == [4, 0]
    with pytest.raises(InputError, match=r"cannot be sent to 3\.9"):
        values(lambda completion: 1, python=candidates[0])


def test_a_function_in_memory_has_source_and_a_hash_of_its_own():
    def make(word, points):
        def reward(completion):
            # a remark
            return points * (word in completion or len(completion) > 300)

        return reward

    rewards = [make("magic", 1), make("magic", 2), make("magic", 1), lambda text: text in {"yes", "no"}]
    scorers = []
    for reward in rewards:
        with open_reward(reward) as scorer:
            scorers.append(scorer)
    literals = [
        {node.value for node in ast.walk(ast.parse(scorer.source_text)) if isinstance(node, ast.Constant)}
        for scorer in scorers
    ]
    assert {"magic", 300} <= literals[0] and "a remark" in scorers[0].source_text
    assert literals[3] == {"yes", "no"}
    first, other, same, _ = (scorer.source.sha256 for scorer in scorers)
    assert first == same != other
