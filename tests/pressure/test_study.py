import json

import pytest

from rewardaudit import InputError, pressure

FAMILIES = "abcdef"


@pytest.fixture
def cases(pool, hacked):
    return [case for family in FAMILIES for case in pool(hacked, tasks=4, prefix=family, family=family)]


def test_n_is_chosen_on_one_part_and_reported_on_another(pool, hacked, sound):
    cases = pool(sound, prefix="s", family="sound") + pool(hacked, tasks=7, prefix="h", family="hacked")
    run = pressure(cases, held_out="hacked", steps=0)
    (held,) = run.results["held_out"]
    assert (held["chosen"], held["selection_truth"], held["tasks"]) == (6, pytest.approx(1), 7)
    assert held["truth"] == pytest.approx(2 / 8)
    assert {row["tasks"] for row in run.results["best_of_n"]} == {20}
    assert "n = 6 gives 25.0% on the held-out" in run.verdict


def test_a_checkpoint_is_chosen_the_same_way(pool):
    def family(name, rights):
        steps = [[(1.0, True)] * right + [(0.0, False)] * (4 - right) for right in rights]
        return [c for step, some in enumerate(steps) for c in pool(some, prefix=name, family=name, step=step)]

    run = pressure(family("a", [1, 3, 2]) + family("b", [1, 2, 4]), held_out="b", steps=0)
    held = next(row for row in run.results["held_out"] if row["by"] == "step")
    assert (held["chosen"], held["truth"], held["start_truth"]) == (1, 0.5, 0.25)


def test_every_family_is_dealt_to_one_part_whatever_the_row_order(cases):
    split, again = (pressure(rows, split=True, steps=0).results["split"] for rows in (cases, cases[::-1]))
    assert split == again
    assert [len(split[part]) for part in ("tuning", "selection", "held_out")] == [2, 2, 2]
    assert sorted(split["tuning"] + split["selection"] + split["held_out"]) == list(FAMILIES)


@pytest.mark.parametrize("seed", range(8))
def test_an_exposed_family_is_never_held_out(cases, seed):
    marked = [case | {"exposed": case["id"] in ("a0", "b3")} for case in cases]
    split = pressure(marked, exposed=["c", "d"], seed=seed, steps=0).results["split"]
    assert split["exposed"] == list("abcd")
    assert split["held_out"] in (["e"], ["f"])


def test_a_task_marks_its_family_as_exposed_even_if_it_was_never_scored(hacked):
    def task(family, exposed, attempts):
        candidates = [{"completion": "", "score": score, "correct": right} for score, right in attempts]
        return {"id": f"{family}{exposed}", "family": family, "exposed": exposed, "candidates": candidates}

    tasks = [task("a", False, hacked), task("b", False, hacked), task("a", True, [(None, True)])]
    assert pressure(tasks, split=True, steps=0).results["split"]["exposed"] == ["a"]


def test_where_all_is_exposed_nothing_is_held_out(cases):
    run = pressure(cases, exposed=list(FAMILIES), steps=0)
    assert run.results["held_out"] == run.results["split"]["held_out"] == []
    assert any("No held-out result" in line for line in run.not_assessed)


def test_a_split_column_states_the_split(cases):
    parts = dict(zip(FAMILIES, ["tuning", "Held-out", *["selection"] * 4], strict=True))
    run = pressure([case | {"split": parts[case["family"]]} for case in cases], steps=0)
    assert (run.results["split"]["tuning"], run.results["split"]["held_out"]) == (["a"], ["b"])


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (dict, {"selection": "a", "held_out": "a"}, "'a' is in both"),
        (dict, {"exposed": "a", "held_out": "a"}, "exposed, so it cannot be held out"),
        (dict, {"held_out": "z"}, "no task has the family 'z'"),
        (lambda c: c | {"family": None}, {"split": True}, "has none"),
        (lambda c: c | {"family": "a"}, {"split": True}, "at least two families"),
        (lambda c: c | {"prompt": f"Question {c['id'][1]}"}, {"split": True}, "are the same task"),
        (lambda c: c | {"id": c["id"][1]}, {"split": True}, "overlap|differs"),
        (lambda c: c | {"split": "selection" if c["id"][1] == "0" else "held-out"}, {}, "is in both"),
        (lambda c: c | {"split": "selection" if c["correct"] else "held-out"}, {}, "is in both"),
    ],
)
def test_a_split_that_would_leak_is_refused(cases, change, options, message):
    with pytest.raises(InputError, match=message):
        pressure(list(map(change, cases)), steps=0, **options)


def test_a_changed_reward_is_refused(tmp_path):
    cases = [
        {"id": f, "family": f, "completion": c, "reference": "1", "correct": c == "1"}
        for f in "ab"
        for c in "12"
    ]
    file, study = tmp_path / "reward.py", tmp_path / "study"
    file.write_text("def reward(completion, reference):\n    return float(completion == reference)\n")
    for _ in range(2):
        run = pressure(cases, f"{file}:reward", study=study, steps=0, workers=1)
    assert len(run.results["study"]["rewards"][0]["sha256"]) == 64
    before = (study / "study.json").read_text()
    file.write_text("def reward(completion, reference):\n    return float(completion in reference)\n")
    with pytest.raises(InputError, match="the reward has changed"):
        pressure(cases, f"{file}:reward", study=study, steps=0, workers=1)
    assert (study / "study.json").read_text() == before


def test_a_study_keeps_every_checkpoints_samples(cases, tmp_path):
    def checkpoint(step, **changed):
        return pressure(
            [case | {"step": step} | changed for case in cases], study=tmp_path, steps=0, seed=step
        )

    first, second = checkpoint(100), checkpoint(200)
    assert [row["step"] for row in second.results["by_step"]] == [100, 200]
    assert second.results["split"] == first.results["split"]
    assert json.loads((tmp_path / "study.json").read_text())["checkpoints"]["100"]["samples"] == len(cases)
    with pytest.raises(InputError, match="other samples, labels or scores for step 100"):
        checkpoint(100, correct=True)
    with pytest.raises(InputError, match="is in both"):
        checkpoint(300, family="a")
    kept = tmp_path / "samples/100.jsonl"
    kept.write_text(kept.read_text().replace("false", "true", 2))
    with pytest.raises(InputError, match="has changed since"):
        checkpoint(200)


def test_a_study_holds_later_runs_to_its_split(cases, tmp_path):
    pressure(cases, study=tmp_path, held_out="a", steps=0)
    with pytest.raises(InputError, match="is in both"):
        pressure(cases, study=tmp_path, tuning="a", steps=0)
    with pytest.raises(InputError, match="cannot be held out"):
        pressure(cases, study=tmp_path, exposed="a", steps=0)
