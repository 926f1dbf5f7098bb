import sys

import pytest

from rewardaudit import AuditError, InputError
from rewardaudit.workers.cluster.connection import checked_address, connected
from rewardaudit.workers.cluster.parcel import with_imports


@pytest.fixture(autouse=True)
def no_ray(monkeypatch):
    """Ray cannot be imported here, so a guard that fails starts nothing."""
    monkeypatch.setitem(sys.modules, "ray", None)
    monkeypatch.delenv("RAY_ADDRESS", raising=False)


@pytest.mark.parametrize(
    "address", ["", " ", "local", "Local", "ray://", "ray://local", "local://", "a:0", "a"]
)
def test_an_address_that_could_start_a_cluster_is_refused(address):
    with pytest.raises(InputError, match="never starts one"), connected(address):
        pass


def test_auto_does_not_take_local_from_the_environment(monkeypatch):
    assert checked_address("auto") == "auto"
    monkeypatch.setenv("RAY_ADDRESS", "local")
    with pytest.raises(InputError, match="RAY_ADDRESS 'local'"):
        checked_address("auto")


@pytest.mark.parametrize("address", ["127.0.0.1:6379", "[::1]:6379", "ray://localhost:10001"])
def test_a_missing_ray_is_named(address):
    with pytest.raises(AuditError, match="needs Ray"), connected(address):
        pass


def test_only_the_source_that_a_reward_imports_is_sent(tmp_path):
    files = {
        "reward.py": "import json, near\nfrom tools.text import tidy",
        "near.py": "def late():\n    import far, reward",
        "far.py": "not python",
        "tools/text.py": "",
        "tools/keys.json": "",
        "train.py": "",
        ".env": "",
    }
    (tmp_path / "tools").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert with_imports(tmp_path / "reward.py") == {tmp_path / name for name in list(files)[:4]}
