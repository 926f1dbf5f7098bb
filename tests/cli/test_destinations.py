from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("command", "source", "flag"),
    [("pairs", "pairs.jsonl", "--reweight"), ("episodes", "environment.py", "--draft-rules")],
)
def test_the_run_is_not_saved_over_another_output(cli, command, source, flag):
    Path(source).touch()
    ended = cli(command, source, flag, "both.json", "--out", "both.json")
    assert ended.status == 2
    assert f"Give {flag} another name" in ended.err
    assert not Path("both.json").exists()
