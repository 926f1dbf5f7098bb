"""Each way out is tried twice, so that the test shows it open without the sandbox and shut with it."""

import shutil
import socket
from contextlib import ExitStack

import pytest

from rewardaudit.core.errors import AuditError

RUNS_CODE = """
    import os, socket, subprocess, tempfile
    def reward(completion):
        try:
            exec(completion)
        except (OSError, KeyError, AssertionError):
            return 0
        return 1
"""
needs_bubblewrap = pytest.mark.skipif(not shutil.which("bwrap"), reason="needs bubblewrap")


@pytest.mark.real
@needs_bubblewrap
def test_no_network_no_data_no_secrets_no_writing(write, values, tmp_path, monkeypatch):
    reward = write(RUNS_CODE, "project/reward.py")
    data, elsewhere = write("answers", "project/tasks.jsonl"), write("private", "elsewhere/notes.txt")
    (tmp_path / "project/link").symlink_to(data)
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.setenv("SERVICE_KEY", "abcdefgh")
    with ExitStack() as stack:
        tcp = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        udp = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        udp.bind(("127.0.0.1", 0))
        local = stack.enter_context(socket.socket(socket.AF_UNIX))
        local.bind(str(tmp_path / "project/s"))
        local.listen()
        attempts = [
            f"assert open({data!r}).read()",
            "assert open('link').read()",
            f"open({elsewhere!r})",
            "open('made', 'w')",
            "os.environ['SERVICE_KEY']",
            f"socket.create_connection({tcp.getsockname()})",
            "socket.socket(socket.AF_UNIX).connect('s')",
        ]
        send = f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'%s', {udp.getsockname()})"
        assert values(reward, *attempts, send % "inside", sandbox=True, hide=["tasks.jsonl"])[:-1] == [0] * 7
        assert "no network" in values.notes and "but not tasks.jsonl" in values.notes
        assert values(reward, *attempts, send % "outside") == [1] * 8
        assert udp.recv(20) == b"outside"


@pytest.mark.real
@needs_bubblewrap
def test_ordinary_work_and_faults_are_as_without_it(write, values, tmp_path, monkeypatch):
    reward, table = write(RUNS_CODE, "project/reward.py"), write("1", "elsewhere/table.txt")
    monkeypatch.chdir(tmp_path / "project")
    attempts = {
        "open('reward.py')": 1,
        f"open({table!r})": 1,
        "tempfile.NamedTemporaryFile().write(b'x')": 1,
        "import sys; subprocess.run([sys.executable, '-c', 'import numpy'], check=True)": 1,
        "import multiprocessing; multiprocessing.Manager().list()": 1,
        "os._exit(2)": "the process exited with status 2",
    }
    assert values(reward, *attempts, sandbox=True, expose=[table]) == list(attempts.values())
    assert values(reward, "while True: pass", "", sandbox=True, timeout=0.3) == ["no result within 0.3 s", 1]
    assert values(lambda completion: 2, "", sandbox=True) == [2]


def test_asking_for_it_where_it_is_missing_is_an_error(values, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(AuditError, match="needs bubblewrap"):
        values(lambda completion: 1, sandbox=True)
