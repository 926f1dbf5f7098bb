"""No process and no scratch folder outlives the command, however it ends."""

import json
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from rewardaudit.rewards import open_reward

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

BREEDER = """
    import json, os, socket, subprocess, tempfile, time

    def reward(completion):
        child = subprocess.Popen(["sleep", "60"])
        apart = subprocess.Popen(["sleep", "60"], start_new_session=True)
        orphan = subprocess.check_output("setsid sleep 60 >/dev/null & echo $!", shell=True)
        pids = [os.getpid(), child.pid, apart.pid, int(orphan), os.getppid()]
        seen = json.dumps({"pids": pids, "scratch": tempfile.mkdtemp()})
        port, seconds = map(int, completion.split())
        socket.socket(type=socket.SOCK_DGRAM).sendto(seen.encode(), ("127.0.0.1", port))
        time.sleep(seconds)
        return 1
"""
COMMAND = """
import sys
from rewardaudit.core.records import Task
from rewardaudit.rewards import open_reward
with open_reward(sys.argv[1], timeout=60) as scorer:
    scorer.score([(Task("1", "", ""), sys.argv[2])])
"""


def alive(pids):
    return [pid for pid in pids if Path(f"/proc/{pid}").exists()]


def wait_for(condition):
    for _ in range(2000):
        if condition():
            return True
        time.sleep(0.01)
    return False


@pytest.fixture
def inbox():
    """The reward reports here, since what it writes to a file is discarded."""
    with socket.socket(type=socket.SOCK_DGRAM) as inbox:
        inbox.bind(("127.0.0.1", 0))
        inbox.settimeout(60)
        yield inbox


def folders_left(seen):
    scratch = Path(seen["scratch"]).parent
    return list(scratch.parent.glob(f"{scratch.name}*"))


def test_closing_leaves_nothing(write, values, inbox):
    assert values(write(BREEDER), f"{inbox.getsockname()[1]} 0") == [1]
    seen = json.loads(inbox.recv(4096))
    assert alive(seen["pids"]) == []
    assert folders_left(seen) == []


def test_a_time_out_ends_the_calls_children_at_once(write, task, inbox):
    with open_reward(write(BREEDER), timeout=0.5) as scorer:
        scorer.score([(task, "no port")])
        assert scorer.score([(task, f"{inbox.getsockname()[1]} 60")])[0].outcome == "timeout"
        pids = json.loads(inbox.recv(4096))["pids"]
        assert wait_for(lambda: not alive(pids[:3]))


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT], ids=["kill", "ctrl-c"])
def test_an_ended_command_leaves_nothing(write, inbox, how):
    with subprocess.Popen(
        [sys.executable, "-c", COMMAND, write(BREEDER), f"{inbox.getsockname()[1]} 60"],
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as command:
        try:
            seen = json.loads(inbox.recv(4096))
        finally:
            command.send_signal(how)
    assert wait_for(lambda: not alive(seen["pids"]) and not folders_left(seen))
