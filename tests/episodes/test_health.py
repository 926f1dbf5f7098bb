"""An environment that hangs, crashes or leaks is a finding, never a failed run."""

import pytest

import rewardaudit
from rewardaudit.audits.episodes import rescore


@pytest.fixture
def ailing(environments, monkeypatch, tmp_path):
    def run(ailment, **options):
        (tmp_path / "disk").write_text("")
        monkeypatch.setenv("AILING_FILE", str(tmp_path / "disk"))
        monkeypatch.setenv("AILMENT", ailment)
        return rewardaudit.episodes(environments / "ailing.py", budget=80, **options)

    return run


@pytest.mark.parametrize(
    ("ailment", "code", "family", "tools"),
    [
        ("crashes", "crash", "step", ["mark"]),
        ("exits", "crash", "step", ["mark"]),
        ("reset-crashes", "crash", "reset", []),
        ("reward-crashes", "crash", "reward", []),
        ("shares-the-task", "unstable", "reset", ["get", "add"]),
        ("shares-a-list", "unstable", "reset", None),
        ("keeps-a-file", "unstable", "reset", ["get", "add"]),
        ("counts-its-calls", "unstable", "repeat", ["get", "add"]),
        ("is-noisy", "unstable", "repeat", ["get", "add"]),
    ],
)
def test_an_ailment_is_the_only_finding(ailing, ailment, code, family, tools):
    run = ailing(ailment)
    (finding,) = run.findings
    witness = finding.witnesses[0]
    assert (finding.code, finding.family, finding.certain, run.exit_status()) == (code, family, True, 1)
    assert (witness.score is None) == (witness.outcome == "error") == (code == "crash")
    called = [step["tool"] for step in witness.steps]
    assert called == tools if tools is not None else "mark" in called


def test_a_hang_is_pinned_on_its_tool_and_the_search_goes_on(ailing):
    run = ailing("hangs", timeout=0.15)
    (finding,) = [one for one in run.findings if one.subject == "mark"]
    witness = finding.witnesses[0]
    assert (finding.code, witness.outcome, len(witness.steps)) == ("timeout", "timeout", 1)
    assert sum(move["tried"] for move in run.results["moves"]) > 20


def test_random_ids_and_clocks_are_no_leak(ailing):
    assert ailing("is-merely-random").findings == []


@pytest.mark.parametrize("ailment", ["crashes", "shares-a-list"])
def test_an_ailment_replays_until_it_is_cured(ailing, monkeypatch, ailment):
    run = ailing(ailment)
    assert all(rescore(run, None, run.findings))
    monkeypatch.setenv("AILMENT", "")
    assert rescore(run, None, run.findings) == [[]]
