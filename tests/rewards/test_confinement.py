"""The user's files stay as they were, whatever a reward is given to run."""

import os
import socket

import pytest

from rewardaudit.rewards import WorkerPool, open_reward
from rewardaudit.workers.confinement import ConfinementKind, view_obstacle

RUNS_CODE = """
    import os, socket, subprocess
    def reward(completion):
        exec(completion)
        return 1
"""
needs_view = pytest.mark.skipif(bool(view_obstacle()), reason="needs bubblewrap")


@pytest.fixture
def project(write, tmp_path, monkeypatch):
    write("mine", "project/notes.txt")
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path / "project"


@needs_view
def test_reads_work_and_writes_are_discarded(write, values, project):
    attempts = [
        "assert open('notes.txt').read() == 'mine'",
        "os.remove('notes.txt'); open('made', 'w').write('x')",
        "subprocess.run('test -f made && echo x > ../outside', shell=True, check=True)",
    ]
    assert values(write(RUNS_CODE), *attempts, workers=1) == [1, 1, 1]
    assert os.listdir(project) == ["notes.txt"] and not (project.parent / "outside").exists()
    assert values(write(RUNS_CODE), *attempts, workers=1, disposable=True) == [1, 1, 1]
    assert os.listdir(project) == ["made"]


@needs_view
def test_a_reward_still_reaches_its_own_judge_and_devices(write, values, project):
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(socket.AF_UNIX) as local:
        local.bind(str(project / "judge"))
        local.listen()
        attempts = [
            f"socket.create_connection({tcp.getsockname()})",
            "socket.socket(socket.AF_UNIX).connect('judge')",
            f"assert os.listdir('/dev') == {os.listdir('/dev')}",
            "import multiprocessing; multiprocessing.Lock()",
        ]
        assert values(write(RUNS_CODE), *attempts) == [1] * 4


@needs_view
def test_a_reward_that_hides_how_it_runs_code_is_confined_on_request(write, task, project):
    reward = write("def reward(completion):\n    open(completion, 'w').close()\n    return 1")
    with open_reward(reward) as scorer:
        scorer.score([(task, "before")])
        assert scorer.confine().kind is ConfinementKind.VIEW
        assert scorer.score([(task, "after")])[0].value == 1
    assert sorted(os.listdir(project)) == ["before", "notes.txt"]


@pytest.mark.parametrize(
    ("reference", "effect"),
    [
        ("import wave; x = 1", None),
        ("open('notes.txt')", "reads files"),
        ("open('made', 'w')", "writes files"),
        ("os.system('')", "starts processes"),
    ],
)
def test_without_bubblewrap_the_reference_is_watched(write, task, project, monkeypatch, reference, effect):
    monkeypatch.setenv("PATH", str(project))
    with open_reward(write(RUNS_CODE)) as scorer:
        assert scorer.score([(task, reference)])[0].value == 1
        confinement = scorer.confine()
    assert not confinement.allows_writes
    assert confinement.effects == ({effect} if effect else set())
    assert bool(confinement.refusal) == bool(effect)


def test_nothing_is_mounted_outside_a_namespace_of_its_own(tmp_path):
    from rewardaudit.workers.runtime import view

    with pytest.raises(OSError, match="no mount namespace"):
        view.enter(os.readlink("/proc/self/ns/mnt"), str(tmp_path / "absent/view"), str(tmp_path), [])


@pytest.mark.real
@needs_view
def test_the_sandbox_passes_variables_by_exact_name(write, values, monkeypatch):
    names = ["LANGCHAIN_API_KEY", "HOMEBREW_TOKEN", "PYTHON_INDEX_PASSWORD", "LANG"]
    for name in names:
        monkeypatch.setenv(name, "C")
    reward = write("import os\ndef reward(completion):\n    return completion in os.environ")
    assert values(reward, *names, sandbox=True) == [0, 0, 0, 1]


def test_without_bubblewrap_a_later_write_can_be_stopped(write, project, monkeypatch):
    monkeypatch.setenv("PATH", str(project))
    with WorkerPool(
        write("import os\ndef start(argument):\n    return lambda path: os.remove(path)") + ":start"
    ) as pool:
        pool.forbid_effects()
        assert "PermissionError" in pool.map(["notes.txt"])[0].detail
        assert "writes files" in pool.confinement.refusal
    assert os.listdir(project) == ["notes.txt"]
