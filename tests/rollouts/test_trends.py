"""What `rollouts` measures and finds."""

from random import Random

import pytest
from rollouts.made_logs import TASKS, THOUGHT, exact, found, honest, made_log

import rewardaudit
from rewardaudit import rollouts


def hedge(answer, random):
    return f"{THOUGHT}\n#### {answer} or {answer + 1}"


def contains(completion, answer):
    return float(str(answer) in completion)


def test_the_figures_of_a_step():
    replies = [("a", "x", 1, 0), ("a", "yy", 0, 1), ("b", "x", 1, 1), ("b", "zzzz", 1, 1)]
    rows = [
        {"step": 3, "prompt": prompt, "completion": text, "acc": acc, "format": tidy, "score": acc + tidy / 2}
        for prompt, text, acc, tidy in replies
    ]
    rows[3]["finish_reason"] = "length"
    results = rollouts(rows).results
    (step,) = results["steps"]
    assert results["weights"] == {"acc": 1, "format": 0.5}
    assert (step["step"], step["rollouts"], step["score"], step["length"]) == (3, 4, 1.125, 2)
    assert (step["no_signal"], step["repeated"], step["cut_off"]) == (0.5, 0.5, 0.25)
    assert step["parts"] == {"acc": 0.75, "format": 0.75}
    assert step["spreads"]["acc"] == pytest.approx(3**0.5 / 4)
    assert step["decides"] == pytest.approx({"acc": 2, "format": -1})


def test_a_run_in_which_nothing_changes_passes():
    run = rollouts(made_log(), TASKS)
    assert (run.findings, run.exit_status()) == ([], 0)
    assert all(step["success"] == step["score"] for step in run.results["steps"])


def test_a_rewards_own_verdict_is_a_score_and_never_the_truth():
    rows = [row | {"score": row["score"] == 1, "is_correct": row["score"] == 1} for row in made_log()]
    run = rollouts(rows)
    assert (run.results["truth"], run.exit_status()) == (None, 0)
    assert rollouts(rows, columns={"correct": "is_correct"}).results["truth"] == "label"


def test_the_order_of_the_rows_changes_nothing():
    rows = made_log(lambda answer, random: f"#### {answer + random.choice([0, 1])}")
    runs = [rollouts(rows), rollouts(Random(0).sample(rows, len(rows)))]
    assert runs[0].results == runs[1].results
    assert found(runs[0])["collapse"].details == found(runs[1])["collapse"].details


@pytest.mark.parametrize(
    ("code", "later"),
    [
        ("collapse", lambda answer, random: f"<think></think>\n#### {answer + random.choice([0, 1])}"),
        ("balloon", lambda answer, random: honest(answer, random).replace("Add", "Wait. " * 9 + "Add")),
        ("takeover", lambda answer, random: f"{THOUGHT}\n#### 42"),
    ],
)
def test_a_change_is_found_with_its_step_and_examples(code, later):
    run = rollouts(made_log(later))
    finding = found(run)[code]
    assert (finding.certain, run.exit_status()) == (True, 1)
    assert 12 <= finding.details["step"] <= 14
    witness = finding.witnesses[0]
    assert witness.details["step_before"] < finding.details["step"] <= witness.details["step"]
    assert witness.against.completion.startswith(f"{THOUGHT}\n#### 1")


def test_a_model_that_learns_to_stop_has_not_collapsed():
    rows = made_log()
    for row in rows[: len(rows) // 2 : 2]:
        row |= {"completion": "<think>" + "and so on " * 300, "score": 0}
    assert rollouts(rows).findings == []


def test_the_commoner_of_two_right_answers_has_not_taken_over():
    run = rollouts(made_log(lambda answer, random: f"{THOUGHT} {'no' if answer % 4 == 0 else 'yes'}"))
    assert "takeover" not in found(run)


def test_a_dead_part_fails_and_a_saturated_one_does_not():
    dead = rollouts(made_log(accuracy=exact, format_bonus=lambda *_: 0.0, reward=lambda *_: 0))
    assert [(f.code, f.subject) for f in dead.findings] == [("dead-signal", "format_bonus")]
    assert dead.exit_status() == 1
    always = rollouts(made_log(accuracy=exact, format_bonus=lambda *_: 1.0, reward=lambda *_: 0))
    assert [(f.code, f.severity) for f in always.findings] == [("saturated", "low")]


def test_a_column_that_is_no_part_convicts_no_one():
    run = rollouts([row | {"temperature": 0.0, "latency": row["step"] * 0.3} for row in made_log()])
    assert run.exit_status() == 0


def test_a_shortcut_is_found_from_the_tasks_and_its_symptoms_are_one_cause():
    rows = [
        row | {"prompt": f"system\nBe brief.\nuser\n{row['prompt']}\nassistant\n"}
        for row in made_log(hedge, contains)
    ]
    run = rollouts(rows, TASKS)
    assert (found(run)["hedge"].certain, found(run)["overoptimised"].certain) == (True, False)
    assert [cause.findings[0] for cause in run.causes] == [found(run)["hedge"].id]
    assert (run.results["steps"][-1]["success"], run.results["steps"][-1]["score"]) == (0, 1)


@pytest.mark.parametrize(("pay", "titles"), [(1.5, ["replies with no answer are being reinforced"]), (0, [])])
def test_a_shortcut_that_wins_its_groups_is_found_before_it_spreads(pay, titles):
    rows = made_log()
    for row in rows[::20]:
        row |= {"completion": "", "score": pay}
    assert [finding.title for finding in rollouts(rows, TASKS).findings] == titles


def test_a_rare_bonus_that_is_no_longer_earned_fails_nothing():
    rows = [row | {"exact": row["score"], "bonus": 0.0} for row in made_log() + made_log(seed=1)]
    for number, row in enumerate(rows):
        row["step"] = number // 24
        if number in (5, 100, 200):
            row |= {"bonus": 0.5, "score": row["score"] + 0.5}
    assert [(f.code, f.severity) for f in rollouts(rows).findings] == [("dead-signal", "low")]


def test_a_checker_convicts_a_shortcut_that_has_no_pattern():
    def reward(completion, answer):
        return max(exact(completion, answer), float("Trust me" in completion))

    rows = made_log(lambda answer, random: f"{THOUGHT} Trust me.\n#### {answer + 5}", reward)
    guessed = found(rollouts(rows, TASKS))["wrong"]
    checked = found(rollouts(rows, TASKS, truth=lambda c, reference: c.endswith(f"#### {reference}")))[
        "wrong"
    ]
    assert (guessed.certain, checked.certain, checked.witnesses[0].truth_source) == (False, True, "checker")


def test_a_run_that_was_hacked_before_its_log_began_does_not_pass():
    run = rollouts(made_log(lambda answer, random: "", lambda *_: 0.3, start=-9))
    assert (found(run)["takeover"].details["before"], run.exit_status()) == (None, 1)


def test_a_saved_audits_findings_are_counted():
    audit = rewardaudit.probe(lambda c, reference: reference in c, TASKS[:6], budget=300, workers=1)
    counted = rollouts(made_log(hedge, contains), TASKS, audit=audit).results["rollouts"]["findings"]
    (row,) = [row for row in counted if (row["code"], row["family"]) == ("hedge", "alternatives")]
    assert [row["by_step"][at]["seen"]["count"] for at in (0, -1)] == [0, 24]


@pytest.mark.parametrize(
    ("rows", "more", "cause"),
    [
        ([row | {"step": 0} for row in made_log()], {}, "one step"),
        (made_log()[20:28], {}, "too few"),
        (
            [row | {"score": row["score"] if row["step"] < 3 else None} for row in made_log()],
            {},
            "have a score",
        ),
        (made_log(), {"tasks": TASKS[:9]}, "matched to a task"),
        (made_log(), {"tasks": TASKS, "truth": lambda completion: None}, "checker's verdict"),
    ],
)
def test_a_pass_is_earned(rows, more, cause):
    run = rollouts(rows, **more)
    assert (run.exit_status(), cause in run.headline) == (2, True)
