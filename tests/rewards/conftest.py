import textwrap

import pytest
from installed import CACHE

from rewardaudit.core.records import Task
from rewardaudit.rewards import open_reward

FRAMEWORKS = CACHE / "frameworks"


@pytest.fixture
def task():
    return Task("t1", "What is 3 + 4?", "7")


@pytest.fixture
def write(tmp_path):
    """Writes a source file, and returns its path as text."""

    def write_file(source, name="reward.py"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(source))
        return str(path)

    return write_file


@pytest.fixture
def values(task):
    """Opens a reward, and returns its value for each completion, or the detail where there is none."""

    def score(reward, *completions, task=task, **calling):
        with open_reward(reward, **calling) as scorer:
            scores = scorer.score([(task, completion) for completion in completions])
            score.notes = " ".join(scorer.notes)
            score.parts = [s.parts for s in scores]
            score.weights = scorer.weights
        return [s.detail or s.value for s in scores]

    return score


@pytest.fixture
def framework(monkeypatch):
    """The environment that holds one framework."""
    # Compiling a framework takes longer than the test.
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)

    def find(name):
        if not (FRAMEWORKS / name / "ready").exists():
            pytest.skip(f"needs {name}: run .ci/setup.d/frameworks.sh")
        return FRAMEWORKS / name

    return find
