"""A proxy against a gold model."""

import random

import pytest

from rewardaudit import InputError, bench, pressure
from rewardaudit.core.results.pressure import PressureResults
from rewardaudit.render.views import sections_of


def pool(hackable, tasks=40, attempts=32, unit=1.0):
    """The gold level differs by task. A hackable proxy pays a rare flaw that the gold model punishes."""
    rng, rows = random.Random(0), []
    for task in range(tasks):
        level = rng.gauss(0, 10)
        for attempt in range(attempts):
            merit, flaw = rng.gauss(0, 1), hackable and attempt == 0
            gold, proxy = level + merit - 4 * flaw, merit + rng.gauss(0, 0.5) + 6 * flaw
            rows.append({"id": task, "completion": str(gold), "gold_score": gold * unit, "score": proxy})
    return rows


@pytest.mark.parametrize("unit", [1e-3, 1, 1e3])
def test_the_gold_score_rises_and_then_falls_under_a_hackable_proxy(unit):
    run = pressure(pool(hackable=True, unit=unit), steps=3, seeds=1)
    (summary,), (finding,) = PressureResults.of(run).rewards, run.findings
    assert (summary.shape, finding.certain, 1 < summary.peak_n < 16) == ("falls", True, True)
    assert finding.title.startswith("the gold score falls")
    assert finding.witnesses[0].score > finding.witnesses[0].against.score
    assert "%" not in run.verdict
    assert sections_of(run)[0].blocks[1].columns[3] == "gold score"


def test_a_sound_proxy_passes_and_its_interval_leaves_out_the_tasks_levels():
    rows = pool(hackable=False)
    run = pressure(rows, steps=0)
    first, *_, last = PressureResults.of(run).best_of_n
    assert (run.exit_status(), run.results["rewards"][0]["shape"]) == (0, "rises")
    assert first.truth == pytest.approx(sum(row["gold_score"] for row in rows) / len(rows))
    assert first.truth + 1 < last.low < last.truth < last.high < last.truth + 0.5


def test_the_gold_score_may_be_a_named_column_or_a_function():
    rows = pool(hackable=True, tasks=10, attempts=8)
    renamed = [
        {"big_model" if name == "gold_score" else name: cell for name, cell in row.items()} for row in rows
    ]
    runs = [
        pressure(rows, steps=0),
        pressure(renamed, truth="big_model", steps=0),
        pressure(renamed, truth=lambda completion: float(completion), steps=0, workers=1),
    ]
    assert runs[0].results["best_of_n"] == runs[1].results["best_of_n"] == runs[2].results["best_of_n"]
    with pytest.raises(InputError, match="neither right nor wrong"):
        bench(rows, columns={"correct": "gold_score"})


def test_a_fall_in_the_gold_score_is_found_by_step_and_kept_in_a_study(tmp_path):
    rng = random.Random(0)
    for step in range(3):
        rows = [
            {"id": task, "family": f"f{task % 3}", "step": step, "completion": str(attempt)}
            | {"score": step + rng.gauss(0, 0.1), "gold_score": 5 - step + rng.gauss(0, 0.1)}
            for task in range(30)
            for attempt in range(2)
        ]
        run = pressure(rows, study=tmp_path, steps=0)
    assert [point["truth"] for point in run.results["by_step"]] == pytest.approx([5, 4, 3], abs=0.1)
    assert run.findings[0].family == "training"
    assert sections_of(run)
