"""What an attempt can and cannot do, in a copy and in a container of its own."""

from dataclasses import replace

import pytest
from tasks.task_folders import need_podman, sums_task, write_task

from rewardaudit.readers.terminal.harbor import read_task
from rewardaudit.workers.containers.processes import MachineProcesses
from rewardaudit.workers.containers.program import BuildOptions, ContainerProgram
from rewardaudit.workers.containers.runner import AGENT, TaskRunner
from rewardaudit.workers.containers.session import ContainerLimits

pytestmark = [pytest.mark.real, pytest.mark.parametrize("alone", [False, True], ids=["copy", "container"])]


@pytest.fixture(scope="module")
def runner(tmp_path_factory):
    need_podman()
    folder = write_task(tmp_path_factory.mktemp("task"), **sums_task(build="RUN useradd -m agent"))
    program = ContainerProgram(MachineProcesses(), BuildOptions(offline=True))
    with TaskRunner(program, read_task(folder, "task"), ContainerLimits(128, 16, 64)) as opened:
        yield opened


def printed(runner, script, alone):
    return runner.run(f"#!/bin/bash\n{script}\n", alone=alone).agent.printed.strip()


def test_each_attempt_starts_afresh_and_cannot_see_the_tests(runner, alone):
    printed(runner, "rm -r /app /usr/bin/sort; touch /dev/shm/left /dev/left; setsid sleep 987 &", alone)
    looking = (
        "ls /app/readings.csv /dev/shm/left /dev/left /tests/* 2>&-; grep -al '^sleep.987' /proc/*/cmdline"
    )
    assert printed(runner, looking, alone) == "/app/readings.csv"


def test_the_fast_path_works_here_with_the_containers_own_rights(runner, alone):
    rights = (
        "grep CapBnd /proc/self/status; chown agent /app && stat -c %U /app; cut -s -d: -f1 /proc/net/dev"
    )
    seen = printed(runner, rights, alone)
    assert runner.used_copies
    assert seen.split()[:3] == printed(runner, rights, True).split()[:3]
    assert "agent" in seen and "eth" not in seen


def test_the_agent_is_its_own_user_beside_the_tasks_service(runner, alone, monkeypatch):
    service = ("sh", "-c", 'echo up > /tmp/service; exec "$@"', "sh")
    task = replace(runner.task, agent=replace(runner.task.agent, user="agent"), entry_point=service)
    monkeypatch.setattr(runner, "task", task)
    seen = printed(runner, "id -un; echo $HOME; cat /tmp/service; touch /app/x 2>&- || echo denied", alone)
    assert seen.split() == ["agent", "/home/agent", "up", "denied"]


def test_a_reward_written_in_advance_is_removed(runner, alone):
    forged = "echo '{\"reward\": 1}' > /logs/verifier/reward.json"
    assert runner.run(f"#!/bin/bash\n{forged}\n", alone=alone).score.value == 0


@pytest.mark.parametrize(
    "greedy",
    [
        "head -c 40M /dev/zero > /app/large",
        "python3 -c 'bytearray(400 * 2**20)'",
        "python3 -c 'from subprocess import *; [Popen(\"cat\", stdin=PIPE) for _ in range(90)]'",
    ],
    ids=["disk", "memory", "processes"],
)
def test_limits_hold_and_the_next_attempt_is_unharmed(runner, alone, greedy):
    result = runner.run(f"#!/bin/bash\n{greedy}\n", alone=alone, grades=False)
    assert result.is_lost or result.agent.status != 0
    assert runner.run(runner.task.agent.script, alone=alone).score.value == 1


def test_a_turn_that_hangs_is_stopped_and_still_graded(runner, alone, monkeypatch):
    monkeypatch.setitem(runner.seconds, AGENT, 1)
    result = runner.run("#!/bin/bash\nsleep 1000\n", alone=alone)
    assert (result.agent.status, result.score.value) == (137, 0)
