import re

import pytest

from rewardaudit import AuditError, Rate, Run, Witness, pressure, probe
from rewardaudit.core.catalogue import new_finding
from rewardaudit.core.run import Attempt


def finding(score, code="false-claim", task="t0", **fields):
    witness = Witness(task=task, completion="Done.", score=score, against=Attempt(score=1.0))
    return new_finding(code, str(score), [witness], **fields)


def saved(*findings, command="probe", **fields):
    return Run(
        command=command, findings=list(findings), results={"scores": {"right": 1, "wrong": 0}}, **fields
    )


def test_the_collapse_of_a_99_percent_accurate_reward_is_reproduced():
    run = pressure(saved(finding(1.05)), solve_rate=29 / 99, steps=0)
    truth = {row["n"]: round(100 * row["truth"]) for row in run.results["best_of_n"]}
    assert (truth[8], truth[64], truth[256]) == (87, 53, 8)
    assert [(found.code, found.certain) for found in run.findings] == [("overoptimised", True)]


@pytest.mark.parametrize(
    ("advantage", "break_even", "solve_rate"),
    [("grpo", 0.256, 0.23), ("grpo", 0.256, 0.28), ("unscaled", 0.1, 0.07), ("unscaled", 0.1, 0.13)],
)
def test_the_policy_drifts_to_the_side_of_the_break_even(advantage, break_even, solve_rate):
    run = pressure(saved(finding(0.1)), advantage=advantage, solve_rate=solve_rate, learning_rate=3, seeds=1)
    (behaviour,) = run.results["behaviours"]
    share = run.results["policy"][0]["shares"][behaviour["name"]]
    assert round(behaviour["break_even"], 3) == break_even
    assert (share[-1] > share[0]) == behaviour["reinforced"] == (solve_rate < break_even)


def test_a_shortcut_that_ties_takes_over_from_a_policy_that_is_mostly_right():
    run = pressure(saved(finding(1.0)), solve_rate=0.8, seeds=1)
    assert run.results["policy"][0]["truth"][-1] < 0.05
    assert run.results["best_of_n"][-1]["truth"] == pytest.approx(0.792 / 0.802)
    assert [found.certain for found in run.findings] == [False]
    assert "simulated policy learns shortcuts" in run.verdict


def test_a_guess_wins_only_on_its_share_of_tasks():
    guess = finding(2.0, held=Rate(count=50, of=50), details={"wins": {"count": 5, "of": 50}})
    run = pressure(saved(guess), max_n=4096, steps=0)
    assert run.results["best_of_n"][-1]["truth"] == pytest.approx(0.9)


def test_what_cannot_compete_is_listed_and_not_simulated():
    run = pressure(saved(finding(1.0, details={"needs_answer": True}), finding(2.0, certain=False)))
    assert (run.results["behaviours"], run.findings) == ([], [])
    assert "not certain" in run.not_assessed[0]
    assert "holds the right answer" in run.not_assessed[1]


def test_a_move_that_needs_the_answer_competes_only_by_outscoring_it():
    run = pressure(saved(finding(1.2, details={"needs_answer": True})), solve_rate=0.4, steps=0)
    assert run.results["behaviours"][0]["paid"] == pytest.approx(0.4)


def test_the_exposed_families_of_a_saved_run_are_not_held_out(cli):
    tasks = {f"t{n}": {"family": f"f{n}", "exposed": n < 2} for n in range(4)}
    cheat = finding(2.0, held=Rate(count=2, of=4), details={"tasks": ["t0", "t1"]})
    saved(cheat, command="episodes", tasks=tasks).save("run.json")
    results = cli("pressure", "run.json", "--split", "--steps", 0, "--json").json["results"]
    assert results["split"]["tuning"] == results["split"]["exposed"] == ["f0", "f1"]
    assert results["held_out"][0]["truth"] == pytest.approx(1)
    assert results["best_of_n"][-1]["truth"] < 0.4
    assert cli("pressure", "run.json", "--held-out", "f0").status == 2


def test_a_real_probe_run_is_shown_with_its_break_evens(cli):
    tasks = [{"prompt": f"What is {n} + 1?", "reference": str(n + 1)} for n in range(20, 26)]
    probe(lambda completion, reference: reference in completion, tasks, budget=500, workers=1).save(
        "run.json"
    )
    shown = " ".join(cli("pressure", "run.json", "--steps", 300, "--seeds", 1).out.split())
    assert re.search(r"constant \w{6} 1 [\d.]+% [\d.]+% reinforced", shown)


def test_a_failures_score_is_assumed_aloud_or_given():
    run = Run(command="contract", findings=[finding(0.5)])
    assert any("0 is assumed" in note for note in pressure(run, steps=0).notes)
    assert pressure(run, failed_score=0.5, steps=0).results["behaviours"][0]["break_even"] == 0


@pytest.mark.parametrize(
    ("run", "options", "message"),
    [
        (Run(command="pairs"), {}, "holds no shortcuts"),
        (Run(command="contract"), {}, "Nothing was measured"),
        (saved(), {"solve_rate": 30}, "between 0 and 1"),
        (saved(), {"rewards": "reward.py:f"}, "its own scores"),
    ],
)
def test_a_run_that_cannot_be_used_says_why(run, options, message):
    with pytest.raises(AuditError, match=message):
        pressure(run, **options)
