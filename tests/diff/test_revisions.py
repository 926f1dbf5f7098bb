"""The old side of `diff HEAD` is the whole old revision, however the reward reaches the rest of it."""

import json
import subprocess
import sys
import venv

import pytest

from rewardaudit import InputError
from rewardaudit.audits.diff.revisions import is_revision, old_version
from rewardaudit.core.records import Task
from rewardaudit.rewards import open_reward

IMPORTING = "from shared_rules import LEVEL\ndef reward(completion):\n    return LEVEL\n"
EDITABLE_FINDER = """
import sys
from importlib.util import spec_from_file_location

class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        if name == "shared_rules":
            return spec_from_file_location(name, {home!r})

sys.meta_path.append(Finder)
"""


def git(folder, *arguments):
    identity = ["-c", "user.name=a", "-c", "user.email=a@example.org", "-c", "protocol.file.allow=always"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def commit(folder, files):
    write(folder, files)
    for arguments in (["init"], ["add", "."], ["commit", "-m", "old"]):
        git(folder, *arguments)


@pytest.fixture
def repository(tmp_path, monkeypatch):
    (tmp_path / "repo").mkdir()
    monkeypatch.chdir(tmp_path / "repo")
    return tmp_path / "repo"


def old_and_new_scores(reward, **calling):
    scores = []
    with old_version("HEAD", reward, []) as old:
        for subject in (old.subject, reward):
            with open_reward(subject, workers=1, **old.reachable_by(calling)) as scorer:
                scores.append(scorer.score([(Task("t", "", "1"), "x")])[0].value)
    return scores


@pytest.mark.parametrize("reward", ["rewards/r.py:reward", "rewards.r:reward"])
def test_a_package_at_the_root(repository, reward):
    commit(repository, {"rewards/r.py": IMPORTING, "shared_rules/__init__.py": "LEVEL = 1"})
    write(repository, {"shared_rules/__init__.py": "LEVEL = 2"})
    assert old_and_new_scores(reward) == [1, 2]


@pytest.mark.parametrize("path", ["'conf/level.txt'", "'{root}/conf/level.txt'"])
def test_a_settings_file(repository, path):
    source = f"def reward(completion):\n    return int(open({path.format(root=repository)}).read())\n"
    commit(repository, {"rewards/r.py": source, "conf/level.txt": "1"})
    write(repository, {"conf/level.txt": "2"})
    assert old_and_new_scores("rewards/r.py") == [1, 2]


@pytest.mark.parametrize("way", ["PYTHONPATH", "path file", "finder", "copy"])
def test_a_package_under_src(repository, monkeypatch, way):
    files = {"rewards/r.py": IMPORTING, "src/shared_rules/__init__.py": "LEVEL = 1", ".gitignore": ".venv"}
    commit(repository, files)
    write(repository, {"src/shared_rules/__init__.py": "LEVEL = 2"})
    venv.create(repository / ".venv", symlinks=True)
    packages = repository / f".venv/lib/python3.{sys.version_info.minor}/site-packages"
    if way == "PYTHONPATH":
        monkeypatch.setenv("PYTHONPATH", str(repository / "src"))
    elif way == "path file":
        write(packages, {"own.pth": str(repository / "src")})
    elif way == "finder":
        finder = EDITABLE_FINDER.format(home=str(repository / "src/shared_rules/__init__.py"))
        write(packages, {"own.pth": "import own_finder", "own_finder.py": finder})
    else:
        origin = json.dumps({"url": repository.as_uri(), "dir_info": {}})
        write(packages, {"shared_rules/__init__.py": "LEVEL = 2", "own-1.dist-info/direct_url.json": origin})
    assert old_and_new_scores("rewards/r.py", python=repository / ".venv") == [1, 2]


def test_every_file_of_a_sum(repository):
    source = "def {}(completion):\n    return {}\n"
    commit(repository, {"a.py": source.format("f", 1), "b.py": source.format("g", 10)})
    write(repository, {"b.py": source.format("g", 20)})
    assert old_and_new_scores("a.py:f,b.py:g") == [11, 21]


def test_a_submodule(repository, tmp_path):
    commit(tmp_path / "library", {"__init__.py": "LEVEL = 1"})
    git(repository, "init")
    git(repository, "submodule", "add", tmp_path / "library", "shared_rules")
    commit(repository, {"r.py": IMPORTING})
    write(repository, {"shared_rules/__init__.py": "LEVEL = 2"})
    assert old_and_new_scores("r.py") == [1, 2]


def test_an_ignored_file_is_shared_and_a_new_one_is_not(repository):
    source = (
        "import os\ndef reward(completion):\n"
        "    return int(open('weights/w').read()) + os.path.exists('lenient.flag')\n"
    )
    commit(repository, {"r.py": source, ".gitignore": "weights", "weights/w": "5"})
    write(repository, {"lenient.flag": ""})
    assert old_and_new_scores("r.py") == [5, 6]
    assert (repository / "weights/w").read_text() == "5"


def test_an_old_version_that_cannot_load_is_named_by_its_revision(repository):
    commit(repository, {"r.py": IMPORTING})
    write(repository, {"shared_rules.py": "LEVEL = 2"})
    with pytest.raises(InputError, match=r"^HEAD:r.py could not be imported.*only files that its revision"):
        old_and_new_scores("r.py")


def test_what_counts_as_a_revision(repository):
    assert all(map(is_revision, ["HEAD~1", "origin/main", "v1.2:old.py:grade", "HEAD:contract.toml"]))
    assert not any(map(is_revision, ["old.py", "old.py:f", "package.module:f", "http://localhost/v1", len]))
