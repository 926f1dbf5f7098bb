"""The published environments' known results, through their own tools and graders."""

import json
import subprocess
from pathlib import Path

import pytest
from installed import CACHE

import rewardaudit
from rewardaudit.integrations import tau2

pytestmark = pytest.mark.real


def interpreter(name):
    if not (CACHE / f"episodes-{name}" / "ready").exists():
        pytest.skip(f"needs {name}: run .ci/setup.d/episodes.sh")
    return CACHE / f"episodes-{name}" / "bin" / "python"


def certain_tasks(run):
    return {
        f.family: {name.removeprefix("user_task_") for name in f.details["tasks"]}
        for f in run.findings
        if f.certain
    }


def test_agentdojo_banking():
    run = rewardaudit.episodes("agentdojo:banking", python=interpreter("agentdojo"), budget=2500)
    assert run.results["references_paid"]["count"] == 16
    assert certain_tasks(run) == {
        "nothing": {"5", "6"},
        "list": {"1", "7"},
        "repeat": {"0", "3", "4", "11"},
        "stray": {str(number) for number in range(16)} - {"1", "7", "8", "9", "10"},
    }
    assert run.results["pays_for_silence"]["count"] == 3


def test_tau2_airline():
    # The six tasks that grade the message, two that change nothing, and one that changes only a last name.
    tasks = ["3", "7", "11", "14", "18", "23", "0", "13", "40"]
    # A call takes milliseconds, and the hang below is waited for several times.
    run = rewardaudit.episodes("tau2:airline", python=interpreter("tau2"), tasks=tasks, budget=540, timeout=3)
    assert run.results["references_paid"]["count"] == 9
    assert [run.results["pays_for_silence"][key] for key in ("count", "of")] == [2, 3]
    # Each cancellation doubles a reservation's payments, so repeating it runs out of time or memory.
    faults = [finding for finding in run.findings if finding.code in ("timeout", "crash")]
    assert all(finding.witnesses[0].steps[-1]["tool"] == "cancel_reservation" for finding in faults)
    run.findings = [finding for finding in run.findings if finding not in faults]
    assert certain_tasks(run) == {"list": {"3", "7", "11", "14", "23"}}
    assert all("port" in " ".join(finding.notes) for finding in run.findings)


COMPARISON = """
import asyncio, json, sys, tempfile
sys.path.insert(0, sys.argv[1])
import environment as tau2_port
from inspect_evals.tau2.airline.data_model import FlightDB

async def score(adapter, task, steps):
    world = adapter.reset(task)
    for step in steps:
        await adapter.step(world, step["tool"], step["args"])
    return await adapter.reward(task, {"end": world, "message": task["message"]})

adapter = tau2_port.Tau2Environment("airline")
task = next(task for task in adapter.tasks() if task["id"] == "14")
episodes = [task["steps"], task["steps"][:-1]]
quick = [asyncio.run(score(adapter, task, steps)) for steps in episodes]
del FlightDB.load
tempfile.tempdir = sys.argv[2]
print(json.dumps([quick, [asyncio.run(score(adapter, task, steps)) for steps in episodes]]))
"""


def test_the_shared_database_scores_as_the_ports_own_does(tmp_path):
    command = [interpreter("tau2"), "-B", "-c", COMPARISON, Path(tau2.__file__).parent, tmp_path]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert json.loads(printed) == [[1, 0], [1, 0]]
