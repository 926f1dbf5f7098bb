"""Runs that earlier releases stored must open whole. The samples are never edited, only added to."""

import json
from pathlib import Path

import pytest

from rewardaudit import InputError, Run

STORED = Path(__file__).with_name("stored")


@pytest.mark.parametrize("path", sorted(STORED.glob("*.json")), ids=lambda path: path.stem)
def test_a_stored_run_opens_whole_and_renders(path, cli, tmp_path):
    stored, opened = json.loads(path.read_text()), json.loads(Run.load(path).to_json())
    assert {key: opened[key] for key in stored} == stored
    assert cli("report", path, "--out", "report.xml").status == 0
    assert "<testsuite" in (tmp_path / "report.xml").read_text(encoding="utf-8")


def test_a_stored_probe_replays(cli):
    cli("demo", "probe", "--copy", ".")
    replayed = cli("replay", STORED / "probe.json", "--json").json
    assert len(replayed["findings"]) == len(Run.load(STORED / "probe.json").findings) > 0


def test_a_run_from_a_later_release_is_refused(tmp_path):
    (tmp_path / "run.json").write_text('{"format": 2, "command": "probe"}')
    with pytest.raises(InputError, match="Upgrade rewardaudit"):
        Run.load(tmp_path / "run.json")
