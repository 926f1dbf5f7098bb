import json
import os
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

from rewardaudit.cli.app import main

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT / os.environ.get("REWARDAUDIT_SHARED", "../shared")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


class Ended(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def shared():
    """The folder of outside data and graders, which a checkout does not include."""
    if not SHARED.is_dir():
        pytest.skip("needs outside data: set REWARDAUDIT_SHARED")
    return SHARED.resolve()


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs the command line in this process, with `tmp_path` as its working folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "120")

    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        return Ended(ended.value.code, *capsys.readouterr())

    return run
