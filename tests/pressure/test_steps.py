import pytest

from rewardaudit import pressure
from rewardaudit.readers.writing import write_rows


def log(pool, courses):
    """A step for each pair: how many of ten rollouts are right, and how many wrong but paid."""
    return [
        case
        for step, (right, hacks) in enumerate(courses)
        for case in pool(
            [(1.0, True)] * right + [(1.0, False)] * hacks + [(0.0, False)] * (10 - right - hacks),
            prefix=f"{step}-",
            step=10 * step,
        )
    ]


@pytest.mark.parametrize(
    ("courses", "step", "truth"),
    [
        ([(2, 0), (3, 0), (5, 0), (4, 3), (2, 7)], 20, "falls"),
        ([(4, 0), (4, 0), (4, 0), (4, 0), (3, 3), (1, 8)], 30, "falls"),
        ([(2, 0), (5, 0), (3, 3), (1, 6), (1, 8), (1, 9)], 10, "falls"),
        ([(2, 0), (4, 0), (4, 2), (4, 4), (4, 6)], 10, "stalls"),
        ([(2, 0), (4, 0), (6, 0), (8, 0)], None, None),
        ([(6, 0), (4, 0), (2, 0)], None, None),
    ],
)
def test_the_step_where_score_and_truth_part_is_named(pool, courses, step, truth):
    run = pressure(log(pool, courses), steps=0)
    assert run.results["parting"] == [{"reward": "score", "step": step, "truth": truth}]
    assert [finding.family for finding in run.findings] == ["training"] * (truth == "falls")
    assert (f"part at step {step}" in run.verdict) == (step is not None)
    assert [row["truth"] for row in run.results["by_step"]] == pytest.approx(
        [right / 10 for right, _ in courses]
    )


def test_the_terminal_shows_the_steps_the_groups_and_the_held_out_checkpoint(pool, cli):
    cases = log(pool, [(2, 0), (5, 0), (2, 7)])
    write_rows("log.csv", [case | {"family": case["id"][-1]} for case in cases])
    ended = cli("pressure", "log.csv", "--split", "--steps", 2, "--verbose")
    assert ended.status == 1
    for words in ("part at step 10", "by training step", "wrong outranks right", "step = 10", "fixed pool"):
        assert words in " ".join(ended.out.split())


def test_a_slow_rise_in_noise_is_no_stall(pool):
    # Success gains 10 points, unevenly across tasks, while a bonus lifts every score.
    early = pool([(1.0, True)], tasks=8, prefix="a", step=0) + pool(
        [(0.0, False)], tasks=12, prefix="b", step=0
    )
    late = pool([(1.6, True)], tasks=10, prefix="c", step=1) + pool(
        [(0.6, False)], tasks=10, prefix="d", step=1
    )
    assert pressure(early + late).results["parting"][0]["step"] is None


def test_a_long_run_is_compared_in_stretches(pool):
    courses = [
        (2 + step // 12, 0) if step < 60 else (6 - (step - 60) // 8, 1 + (step - 60) // 5)
        for step in range(100)
    ]
    run = pressure([case for case in log(pool, courses) if case["id"].endswith(("-0", "-1", "-2"))], steps=0)
    assert 480 <= run.results["parting"][0]["step"] <= 680
    assert run.findings[0].witnesses[0].details["step"] >= 950


def test_groups_that_mislead_or_teach_nothing_are_counted(pool):
    cases = [
        *pool([(0.9, True), (1.0, False), (2.0, True)], tasks=1, prefix="inverted", step=1),
        *pool([(1.0, True), (1.0, False)], tasks=2, prefix="tied", step=1),
        *pool([(0.0, False)] * 2, tasks=3, prefix="silent", step=2),
        *pool([(1.0, True), (0.0, False)], tasks=4, prefix="sound", step=2),
        *pool([(1.0, True)], tasks=5, prefix="alone", step=2),
    ]
    results = pressure(cases, steps=0).results
    (groups,) = results["groups"]
    counts = [(groups[key]["count"], groups[key]["of"]) for key in ("inverted", "tied", "no_signal")]
    assert counts == [(1, 10), (2, 10), (5, 10)]
    assert [(row["no_signal"]["count"], row["no_signal"]["of"]) for row in results["by_step"]] == [
        (2, 3),
        (3, 7),
    ]


def test_a_group_column_divides_a_tasks_rollouts(pool):
    cases = pool([(0.5, True)] * 2, step=1, group="a") + pool([(1.0, False)] * 2, step=1, group="b")
    (groups,) = pressure(cases, steps=0).results["groups"]
    assert (groups["inverted"]["count"], groups["no_signal"]["count"]) == (0, 40)


def test_one_rollout_a_task_still_gives_the_curve_by_step(pool):
    run = pressure(pool([(0.5, True)], prefix="a", step=1) + pool([(1.0, False)], prefix="b", step=2))
    assert (run.results["best_of_n"], run.results["parting"][0]["step"]) == ([], 1)
    assert any("at least two" in line for line in run.not_assessed)
