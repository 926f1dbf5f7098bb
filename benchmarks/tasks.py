"""What an attempt costs beside a `podman run`, and how long a small task's audit takes.

It needs the image that .ci/setup.d/system.sh makes.
"""

import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import rewardaudit
from rewardaudit.readers.terminal.harbor import read_task
from rewardaudit.workers.containers.processes import MachineProcesses
from rewardaudit.workers.containers.program import ULIMITS, BuildOptions, ContainerProgram
from rewardaudit.workers.containers.runner import TaskRunner
from rewardaudit.workers.containers.session import ContainerLimits

IMAGE = "localhost/rewardaudit-tests:1"
DEMO = Path(rewardaudit.__file__).parent / "examples/tasks/weak"
ROUNDS = 20
WITH_PYTEST = "#!/bin/bash\npytest /tests && r=1 || r=0\necho $r > /logs/verifier/reward.txt\n"
TEST = """
def test_late():
    assert open("/app/late.txt").read().split() == "P-158 8 P-117 5 P-130 2 P-163 1".split()
"""


def seconds_of(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def overhead(folder: Path) -> None:
    """Both scripts do nothing, so all that is timed is the fresh state, the two turns and the grading."""
    (folder / "tests/test.sh").write_text("#!/bin/sh\necho 0 > /logs/verifier/reward.txt\n")
    program = ContainerProgram(MachineProcesses(), BuildOptions("podman", {"*": IMAGE}, offline=True))
    plain = [*program.command, "run", "--rm", "--network=none", *ULIMITS, IMAGE, "true"]
    with TaskRunner(program, read_task(folder, "task"), ContainerLimits()) as runner:
        assert runner.run("#!/bin/sh\n").score.value == 0 and runner.used_copies
        ours, theirs = [], []
        for _ in range(ROUNDS):
            ours.append(seconds_of(lambda: runner.run("#!/bin/sh\n")))
            theirs.append(seconds_of(lambda: subprocess.run(plain, check=True)))
    attempt, container = statistics.median(ours), statistics.median(theirs)
    print(
        f"an attempt {attempt * 1000:.0f} ms, podman run {container * 1000:.0f} ms: {attempt / container:.2f}"
    )


def audit(folder: Path) -> None:
    (folder / "tests/test.sh").write_text(WITH_PYTEST)
    (folder / "tests/test_late.py").write_text(TEST)
    for copies in (True, False):
        run = rewardaudit.tasks(folder, base_image=IMAGE, offline=True, copies=copies)
        (row,) = run.results["tasks"]
        way = "copies" if copies else "a container for each attempt"
        print(f"a small task with pytest, {way}: {run.seconds:.1f} s, {run.calls} runs, {row['status']}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        task = Path(shutil.copytree(DEMO, Path(scratch) / "task"))
        overhead(task)
        audit(task)
