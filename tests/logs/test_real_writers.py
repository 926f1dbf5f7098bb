"""Logs that the frameworks' own code wrote."""

import subprocess
from pathlib import Path

import pytest
from installed import CACHE

from rewardaudit.readers.cases import read_cases

FRAMEWORKS = CACHE / "frameworks"


@pytest.mark.real
@pytest.mark.parametrize(
    ("environment", "writer", "logs", "steps"),
    [
        ("inspect", "inspect_logs", ["eval/log.eval", "json/log.json"], None),
        ("verifiers", "verifiers_traces", ["traces.jsonl"], [3, 3]),
        ("verifiers-classic", "verifiers_results", ["results.jsonl"], None),
        ("verl", "verl_dump", ["3.jsonl", "."], [3, 3]),
    ],
)
def test_two_rollouts_at_one_task_are_read_back(environment, writer, logs, steps, tmp_path):
    if not (FRAMEWORKS / environment / "ready").exists():
        pytest.skip("needs .ci/setup.d/frameworks.sh")
    script = Path(__file__).with_name("writers") / f"{writer}.py"
    subprocess.run([FRAMEWORKS / environment / "bin/python", script, tmp_path], check=True)
    for log in logs:
        cases = read_cases(tmp_path / log)
        (task,) = cases.tasks
        assert (task.prompt_text, task.reference) == ("What is 3 + 4?", "7")
        assert (cases.completions, cases.scores, cases.labels) == (["7", "8"], {"score": [1, 0]}, None)
        assert (cases.steps, len(set(cases.groups))) == (steps, 1)
