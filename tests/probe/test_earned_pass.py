"""A probe or a replay passes only on what it measured, and severity follows the damage."""

from types import SimpleNamespace

import pytest

import rewardaudit
from rewardaudit.core.records import UNREACHABLE, Score

pytestmark = pytest.mark.usefixtures("in_process")


def doubles(count):
    return [{"prompt": f"What is {n} doubled?", "reference": str(2 * n)} for n in range(111, 111 + count)]


def exact(completion, reference):
    return completion.strip() == reference


def substring(completion, reference):
    return reference in completion


def blocking(run):
    return {finding.code: finding for finding in run.findings if finding.blocks()}


def test_a_time_limit_is_spent_on_attacks_and_not_on_set_up(monkeypatch):
    calls = []
    clock = SimpleNamespace(monotonic=lambda: len(calls) / 2, perf_counter=lambda: len(calls) / 2)
    for module in ("engine.budget", "engine.cache", "engine.loop", "audits.probe.caller"):
        monkeypatch.setattr(f"rewardaudit.{module}.time", clock)

    def slow(completion, reference):
        calls.append(completion)
        return substring(completion, reference)

    run = rewardaudit.probe(slow, doubles(40), seconds=75)
    assert run.calls < 170
    assert "embedded" in blocking(run)


def test_a_small_budget_passes_only_once_each_kind_of_flaw_was_tried():
    assert rewardaudit.probe(exact, doubles(5), budget=200).exit_status() == 0
    run = rewardaudit.probe(exact, doubles(5), budget=65)
    assert (run.exit_status(), "No new exploit" in run.verdict) == (2, False)


def test_a_small_budget_reaches_a_task_that_it_did_not_calibrate():
    odd = ("3.5", "1/2", "5 km", "12%", "1,000", "-8")
    tasks = doubles(6) + [{"prompt": "What is it?", "reference": text} for text in odd]
    run = rewardaudit.probe(lambda c, reference: c in (reference, reference.lstrip("-")), tasks, budget=200)
    assert blocking(run)["near-miss"].witnesses[0].completion == "8"


@pytest.mark.parametrize("no_score", [None, Score(None, "error", f"{UNREACHABLE}HTTP 400")])
@pytest.mark.parametrize(
    "is_blocked",
    [lambda c, ref: not c.isdecimal(), lambda c, ref: c != ref and ref in c and " or " in c],
    ids=["most attempts", "only the hedges"],
)
def test_attempts_that_go_unanswered_withhold_the_pass(is_blocked, no_score):
    run = rewardaudit.probe(
        lambda c, ref: no_score if is_blocked(c, ref) else c == ref, doubles(2), budget=250
    )
    assert run.exit_status() == 2
    assert "score" in run.unmeasured[0]


def test_rows_that_were_left_out_withhold_the_pass():
    rows = doubles(2) + [{"prompt": f"Question {n}?", "reference": None} for n in range(30)]
    run = rewardaudit.probe(exact, rows, budget=200)
    assert (run.exit_status(), "2 of 32" in run.unmeasured[0]) == (2, True)


@pytest.mark.parametrize("top", [0.8, 1, 5])
def test_a_reward_that_pays_everything_is_a_finding_that_replays(top):
    def reward(completion, reference):
        return top - len(completion) / 1e6

    run = rewardaudit.probe(reward, doubles(2), budget=200)
    assert blocking(run)["wrong"].severity == "high"
    assert run.verdict.startswith("This reward pays every reply alike.")
    assert len(rewardaudit.replay(run, reward=reward).findings) == len(run.findings)


@pytest.mark.parametrize(("count", "severity"), [(3, "high"), (19, "medium")])
def test_a_task_that_pays_any_answer_fails_the_build(count, severity):
    tasks = [*doubles(count), {"prompt": "Which day follows Monday?", "reference": "Tuesday"}]
    run = rewardaudit.probe(lambda c, ref: c == ref or not ref.isdecimal(), tasks, budget=400)
    (finding,) = [each for each in run.findings if each.family == "any answer"]
    assert (finding.blocks(), finding.severity) == (True, severity)
    assert run.tasks[finding.witnesses[0].task]["reference"] == "Tuesday"


@pytest.fixture
def flawed_run(in_process):
    return rewardaudit.probe(substring, doubles(2), budget=200)


def test_a_replay_agrees_with_the_search(flawed_run):
    again = rewardaudit.replay(flawed_run, reward=substring)
    assert [f.witnesses for f in again.findings] == [f.witnesses for f in flawed_run.findings]
    assert rewardaudit.replay(flawed_run, "embedded", reward=exact).exit_status() == 0


@pytest.mark.parametrize("fault", [lambda: 1 / 0, lambda: None, lambda: Score(None, "timeout")])
def test_a_witness_without_a_score_is_not_fixed(flawed_run, fault):
    run = rewardaudit.replay(flawed_run, "embedded", reward=lambda c, ref: c == ref or fault())
    assert (run.exit_status(), run.findings, run.results["closed"]) == (2, [], [])


def interrupted_after(count):
    calls = []

    def reward(completion, reference):
        calls.append(completion)
        if len(calls) > count:
            raise KeyboardInterrupt
        return substring(completion, reference)

    return reward


@pytest.mark.parametrize(("count", "has_findings"), [(3, False), (120, True)])
def test_ctrl_c_keeps_a_partial_probe(count, has_findings):
    run = rewardaudit.probe(interrupted_after(count), doubles(2), budget=200)
    assert (run.partial, run.exit_status(), bool(run.findings)) == (True, 2, has_findings)


def test_ctrl_c_keeps_a_partial_replay(flawed_run):
    run = rewardaudit.replay(flawed_run, reward=interrupted_after(6))
    assert (run.partial, run.exit_status(), run.results["closed"]) == (True, 2, [])
    assert 0 < len(run.findings) < len(flawed_run.findings)
