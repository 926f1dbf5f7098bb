from functools import cache
from pathlib import Path

import pytest

import rewardaudit

ENVIRONMENTS = Path(__file__).with_name("environments")
HARDSHIP = Path(rewardaudit.__file__).with_name("examples") / "hardship"


@pytest.fixture(scope="session")
def environments():
    return ENVIRONMENTS


@pytest.fixture(scope="session")
def hardship():
    return HARDSHIP / "environment.py"


@pytest.fixture(scope="session")
def audit():
    """Audits one of the small environments, once for all the tests that read the run."""

    @cache
    def run(name, reward="reward", budget=400):
        return rewardaudit.episodes(ENVIRONMENTS / f"{name}.py", reward=reward, budget=budget, workers=1)

    return run


@pytest.fixture
def environment_file(tmp_path):
    def write(source):
        (tmp_path / "env.py").write_text(source)
        return tmp_path / "env.py"

    return write
