import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import rewardaudit
from rewardaudit.examples.financing.desk.routes import tasks

EXAMPLE = Path(rewardaudit.__file__).with_name("examples") / "financing"


@pytest.fixture(scope="session")
def example():
    return EXAMPLE


@pytest.fixture(scope="session")
def environment():
    """`environment.py`, loaded as a trainer would load it: with its folder on the path."""
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(EXAMPLE)
        loaded = runpy.run_path(str(EXAMPLE / "environment.py"))
    yield SimpleNamespace(**loaded)
    for name in [name for name in sys.modules if name.partition(".")[0] == "desk"]:
        del sys.modules[name]


@pytest.fixture(scope="session")
def task():
    """Seed 0's tasks by id. In "no-opinion-1" the officer waives protection, and in "no-opinion-2" not."""
    return {one["id"]: one for one in tasks()}.__getitem__
