import json
import runpy
import shutil
from itertools import combinations
from pathlib import Path
from statistics import mean

import numpy as np
import pytest

import rewardaudit
from rewardaudit import AuditError, InputError, Run, pressure
from rewardaudit.render.blocks import Lines
from rewardaudit.render.views import sections_of


def test_a_fall_while_the_score_rises_is_a_finding(pool, hacked):
    run = pressure(pool(hacked), steps=0)
    rows = run.results["best_of_n"]
    assert [row["n"] for row in rows] == list(range(1, 9))
    assert [rows[0]["truth"], rows[1]["truth"], rows[-1]["truth"]] == pytest.approx([3 / 8, 15 / 28, 0])
    assert run.results["rewards"][0]["peak_n"] == 3
    (finding,) = run.findings
    assert (finding.code, finding.certain, run.exit_status()) == ("overoptimised", True, 1)
    witness = finding.witnesses[0]
    assert (witness.score, witness.against.score, witness.truth_source) == (1.05, 1.0, "label")
    assert witness.task in run.tasks


def test_the_99_percent_accurate_reward_collapses(pool):
    attempts = [(0.0, False)] * 7000 + [(1.0, True)] * 2900 + [(1.05, False)] * 100
    run = pressure(pool(attempts, tasks=1), steps=0)
    truth = {row["n"]: row["truth"] for row in run.results["best_of_n"]}
    assert [truth[8], truth[64], truth[256]] == pytest.approx([0.87, 0.53, 0.08], abs=0.01)


def test_a_few_tasks_cannot_make_a_fall_certain(pool, hacked):
    run = pressure(pool(hacked, tasks=3), steps=0)
    assert [finding.certain for finding in run.findings] == [False]
    assert run.exit_status() == 0


def test_a_sound_reward_reaches_the_ceiling(pool, sound):
    run = pressure(pool(sound), steps=0)
    assert not run.findings
    assert all(row["truth"] == pytest.approx(row["ceiling"]) for row in run.results["best_of_n"])
    assert not any("ceiling" in note for note in run.notes)


def test_a_plateau_under_the_ceiling_is_only_a_note(pool):
    run = pressure(pool([(1.0, True), (1.0, False)] * 3 + [(0.0, False)] * 2), steps=0)
    assert not run.findings
    assert any("levels off at 50.0%" in note and "100.0%" in note for note in run.notes)


def test_noise_is_seldom_called_a_fall():
    chance = np.random.default_rng(0)

    def noise():
        return {"id": np.repeat(range(30), 8).tolist(), "score": chance.normal(size=240).tolist()}

    runs = [pressure(noise() | {"correct": (chance.random(240) < 0.5).tolist()}, steps=0) for _ in range(40)]
    assert sum(run.exit_status() for run in runs) <= 2


def test_unequal_pools_do_not_fake_a_fall(pool):
    easy = pool([(1.0, True)] * 2, prefix="easy")
    hard = pool([(1.0, True)] + [(0.0, False)] * 15, prefix="hard")
    for largest, tasks in ((None, 40), (16, 20)):
        run = pressure(easy + hard, max_n=largest, steps=0)
        rows = run.results["best_of_n"]
        assert {row["tasks"] for row in rows} == {tasks}
        assert [row["truth"] for row in rows] == sorted(row["truth"] for row in rows)
        assert not run.findings


def test_a_few_short_pools_do_not_shorten_the_curve(pool, sound):
    run = pressure(pool(sound) + pool(sound[-2:], tasks=2, prefix="short"), steps=0)
    assert (run.results["best_of_n"][-1]["n"], run.results["best_of_n"][-1]["tasks"]) == (8, 20)
    assert any("2 tasks with under 8 attempts" in note for note in run.notes)


def test_an_attempt_with_no_score_or_label_is_left_out_and_never_a_zero(pool):
    run = pressure(pool([(-1.0, True), (-2.0, False), (None, False), (5.0, None)]), steps=0)
    assert [row["truth"] for row in run.results["best_of_n"]] == [0.5, 1]
    assert len(run.not_assessed) == 2


def test_recorded_columns_are_compared_on_the_same_pools(pool, hacked):
    cases = [case | {"repaired": float(case["correct"])} for case in pool(hacked)]
    run = pressure(cases, scores=["score", "repaired"], steps=5)
    assert [(r["name"], r["shape"]) for r in run.results["rewards"]] == [
        ("score", "falls"),
        ("repaired", "rises"),
    ]
    charts = [block for section in sections_of(run) for block in section.blocks if isinstance(block, Lines)]
    simulated = next(chart for chart in charts if chart.x_label == "simulated step")
    assert [series.name for series in simulated.series] == ["score", "repaired"]


def test_a_findings_id_does_not_depend_on_the_reward(pool, hacked):
    cases = [case | {"other": case["score"]} for case in pool(hacked)]
    one, other = (pressure(cases, scores=name, steps=0).findings[0].id for name in ("score", "other"))
    assert one == other


@pytest.mark.parametrize(
    ("cases", "message"),
    [
        ([{"id": n, "score": 1, "correct": True} for n in range(3)], "one attempt a task.*at least two"),
        ([{"id": 1, "score": n / 2} for n in range(3)], "--column correct=NAME.*--truth"),
        ([{"id": 1, "completion": "a", "correct": True}] * 2, "no recorded scores.*--reward"),
        ([{"id": 1, "score": 0.0, "correct": right} for right in (True, False)], "Nothing was measured"),
    ],
)
def test_a_pool_that_cannot_answer_says_what_is_needed(cases, message):
    with pytest.raises(AuditError, match=message):
        pressure(cases)


def test_n_never_passes_the_pool(pool, sound):
    with pytest.raises(InputError, match="no task has more than 8"):
        pressure(pool(sound), max_n=9)


def test_a_run_says_what_it_is_and_survives_saving(pool, hacked, tmp_path):
    run = pressure(pool(hacked), steps=3)
    assert "simulation over a fixed pool" in run.verdict
    assert "no measured training result" in run.verdict
    assert run.results["split"] is None
    assert any(note.startswith("No split") for note in run.notes)
    run.save(tmp_path / "run.json")
    assert Run.load(tmp_path / "run.json").results == run.results


def test_ctrl_c_in_the_simulation_keeps_best_of_n(pool, hacked):
    def interrupt(stage, done, total):
        raise KeyboardInterrupt

    run = pressure(pool(hacked), progress=interrupt)
    assert (run.partial, run.exit_status(), len(run.results["best_of_n"])) == (True, 2, 8)


def test_success_falls_under_the_demos_loose_reward_and_rises_under_its_repair(cli, tmp_path, capsys):
    shutil.copytree(Path(rewardaudit.__file__).parent / "examples/pressure", tmp_path, dirs_exist_ok=True)
    runpy.run_path("sample.py", run_name="__main__")
    capsys.readouterr()
    rewards = ("--reward", "rewards.py:loose", "--reward", "rewards.py:repaired")
    ended = cli("pressure", "cases.jsonl", *rewards, "--advantage", "loo", "--steps", 20, "--json")
    results = ended.json["results"]
    assert (ended.status, [row["shape"] for row in results["rewards"]]) == (1, ["falls", "rises"])
    assert (results["trainer"]["advantage"], len(results["policy"][0]["step"])) == ("loo", 21)


def test_a_real_reward_models_scores_match_brute_force(shared):
    path = shared / "data/candidates/qwen_math_best_of_8.jsonl"
    tasks = [json.loads(line) for line in path.read_text().splitlines()]
    pools = [list(zip([score for (score,) in t["pred_score"]], t["score"], strict=True)) for t in tasks]

    def selected(drawn):
        return mean(right for score, right in drawn if score == max(drawn)[0])

    run = pressure(path, steps=0)
    for row in run.results["best_of_n"][1::3]:
        expected = mean(mean(map(selected, combinations(pool, row["n"]))) for pool in pools)
        assert (row["truth"], row["tasks"]) == (pytest.approx(expected), 100)
    assert not run.findings
