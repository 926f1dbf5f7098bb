from contextlib import ExitStack

import pytest
from served.scripted import serving

from rewardaudit.rewards.served import client


@pytest.fixture(autouse=True)
def own_settings(tmp_path, monkeypatch):
    monkeypatch.setenv("REWARDAUDIT_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("REWARDAUDIT_API_KEY", raising=False)
    monkeypatch.setattr(client, "FIRST_WAIT", 0.001)


@pytest.fixture
def serve():
    with ExitStack() as stack:
        yield lambda answer: stack.enter_context(serving(answer))
