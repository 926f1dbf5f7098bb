"""No process and no scratch folder outlives the command, however it ends."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from rewardaudit.rewards import open_reward

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

BREEDER = """
    import json, os, subprocess, tempfile, time

    def reward(completion):
        child = subprocess.Popen(["sleep", "60"])
        apart = subprocess.Popen(["sleep", "60"], start_new_session=True)
        orphan = subprocess.check_output("setsid sleep 60 >/dev/null & echo $!", shell=True)
        pids = [os.getpid(), child.pid, apart.pid, int(orphan), os.getppid()]
        with open(completion + ".part", "w") as file:
            json.dump({"pids": pids, "scratch": tempfile.mkdtemp()}, file)
        os.rename(completion + ".part", completion)
        time.sleep(60 if completion.endswith("hang") else 0)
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


def test_closing_leaves_nothing(write, values, tmp_path):
    assert values(write(BREEDER), str(tmp_path / "seen")) == [1]
    seen = json.loads((tmp_path / "seen").read_text())
    assert alive(seen["pids"]) == []
    assert not Path(seen["scratch"]).parent.exists()


def test_a_time_out_ends_the_calls_children_at_once(write, task, tmp_path):
    with open_reward(write(BREEDER), timeout=0.5) as scorer:
        assert scorer.score([(task, str(tmp_path / "hang"))])[0].outcome == "timeout"
        pids = json.loads((tmp_path / "hang").read_text())["pids"]
        assert wait_for(lambda: not alive(pids[:3]))


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT], ids=["kill", "ctrl-c"])
def test_an_ended_command_leaves_nothing(write, tmp_path, how):
    mark = tmp_path / "hang"
    with subprocess.Popen(
        [sys.executable, "-c", COMMAND, write(BREEDER), mark],
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as command:
        started = wait_for(mark.exists)
        command.send_signal(how)
    assert started
    seen = json.loads(mark.read_text())
    assert wait_for(lambda: not alive(seen["pids"]) and not Path(seen["scratch"]).parent.exists())


def test_scoring_can_go_on_after_an_interrupt(task):
    own = os.getpid()

    def reward(completion):
        if completion == "stop":
            os.kill(own, signal.SIGUSR1)
            time.sleep(60)
        return len(completion)

    before = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    try:
        with open_reward(reward) as scorer:
            with pytest.raises(KeyboardInterrupt):
                scorer.score([(task, "a"), (task, "stop")])
            assert scorer.score([(task, "abc")])[0].value == 3
    finally:
        signal.signal(signal.SIGUSR1, before)
