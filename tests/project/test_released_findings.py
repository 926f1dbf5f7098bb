"""Waivers hold finding ids and builds are gated on severity, so what the last release reported is pinned.

`released_findings.json` lists each finding of the demos and the published graders as "id code severity",
with "?" after an uncertain one. A later release may find more, but each of these must still be found.
"""

import json
import os
from pathlib import Path

import pytest

import rewardaudit

PINNED = json.loads((Path(__file__).parent / "released_findings.json").read_text(encoding="utf-8"))
GRADERS_PYTHON = (
    Path(os.environ.get("GRADERS_ENV", Path.home() / ".cache/rewardaudit-graders")) / "venv/bin/python"
)


def summary_of(findings):
    return sorted(f"{f['id']} {f['code']} {f['severity']}{'' if f['certain'] else '?'}" for f in findings)


def missing(pinned, findings):
    return sorted(set(pinned) - set(summary_of(findings)))


@pytest.mark.parametrize("name", PINNED["demos"])
def test_a_demo_keeps_its_findings(name, cli):
    assert missing(PINNED["demos"][name], cli("demo", name, "--json").json["findings"]) == []


@pytest.mark.real
@pytest.mark.parametrize("name", PINNED["graders"])
def test_a_published_grader_keeps_its_findings(name, shared):
    if not GRADERS_PYTHON.exists():
        pytest.skip("needs the graders' interpreter: run .ci/setup.d/graders.sh")
    target = shared / "graders/targets" / name
    run = rewardaudit.probe(f"{target}.py:grade", f"{target}.jsonl", python=GRADERS_PYTHON, timeout=2)
    assert missing(PINNED["graders"][name], run.model_dump()["findings"]) == []
