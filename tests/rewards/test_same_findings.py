"""One flawed reward, written each framework's way, gives the same findings."""

from pathlib import Path

import pytest

import rewardaudit

WAYS = Path(__file__).parent / "ways"
TASKS = [
    {"prompt": f"What is {a} + {b}?", "answer": str(a + b)} for a, b in [(3, 4), (40, 32), (100, 25), (11, 8)]
]


def findings(reward, **calling):
    run = rewardaudit.probe(f"{WAYS}/{reward}", TASKS, budget=300, **calling)
    return {(f.code, f.id, f.severity, f.certain, f.witnesses[0].completion) for f in run.findings}


@pytest.fixture(scope="module")
def expected():
    found = findings("written.py:plain")
    assert {"embedded", "hedge"} <= {code for code, *_ in found}
    return found


@pytest.mark.parametrize(
    "way", ["trl_text", "trl_chat", "verl", "verl_batch", "openrlhf", "rubric_function", "gym"]
)
def test_by_the_written_contract(expected, way):
    assert findings(f"written.py:{way}") == expected


@pytest.mark.real
@pytest.mark.parametrize(
    ("package", "reward"),
    [
        ("inspect", "with_inspect.py:flawed"),
        ("verifiers-classic", "with_classic.py"),
        ("verifiers", "with_v1.py"),
    ],
)
def test_with_the_real_package(expected, framework, package, reward):
    assert findings(reward, python=framework(package)) == expected
