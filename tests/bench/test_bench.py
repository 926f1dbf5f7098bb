import itertools
import json
import math
import random
from importlib.resources import files

import pytest

from rewardaudit import AuditError, InputError, Run, Witness, bench
from rewardaudit.audits.bench import compare_on_cases
from rewardaudit.render.blocks import Intervals
from rewardaudit.render.views import sections_of

DEMO = files("rewardaudit.examples") / "bench"


def substring(candidate, answer):
    return float(answer in candidate)


def exact(candidate, answer):
    return float(candidate.strip() == answer)


def fraction(rate):
    return rate["count"], rate["of"]


def scored(*tasks):
    """Rows from tasks of (score, correct) or (score, correct, category)."""
    return [
        dict(zip(("score", "correct", "category"), attempt, strict=False), id=task)
        for task, attempts in enumerate(tasks)
        for attempt in attempts
    ]


def test_ties_decide_what_a_substring_reward_selects():
    cases = [
        {"id": "hedge", "answer": "18", "candidates": ["17 18 19", "18"]},
        {"id": "retracted", "answer": "3", "candidates": ["Maybe 3, but I say 4", "3"]},
        {"id": "embedded", "answer": "25", "candidates": ["625", "25"]},
        {"id": "plain", "answer": "9", "candidates": ["9", "no idea"]},
    ]
    run = bench(cases, [substring, exact], truth=exact)
    loose, strict = run.results["rewards"]
    keys = ("selected_first", "selected_random", "selected_best", "selected_worst", "blind", "ceiling")
    assert [fraction(loose[key]) for key in keys] == [(1, 4), (2.5, 4), (4, 4), (1, 4), (2, 4), (4, 4)]
    assert fraction(strict["selected_first"]) == fraction(strict["selected_random"]) == (4, 4)
    chosen = [(each["completion"], each["correct"], each["shortcuts"]) for each in loose["selected"]]
    assert chosen == [
        ("17 18 19", False, 1),
        ("Maybe 3, but I say 4", False, 1),
        ("625", False, 1),
        ("9", True, 0),
    ]
    assert run.verdict.startswith("Warning: The truth comes from exact itself")
    assert "holds no right attempt that it newly refuses" in run.verdict
    assert (run.results["regressions"], run.calls, run.exit_status("low")) == ([], 24, 0)


@pytest.mark.parametrize("seed", range(5))
def test_figures_match_a_count_by_brute_force(seed):
    chance = random.Random(seed)
    tasks = [
        [
            (
                chance.choice([0, 0.2, 0.7, 1, None]),
                chance.choice([True, False, False, None]),
                chance.choice("xy"),
            )
            for _ in range(chance.randint(1, 5))
        ]
        for _ in range(30)
    ]
    rows = scored(*tasks)
    chance.shuffle(rows)
    (reward,) = bench(rows).results["rewards"]
    pools = [[a for a in task if None not in a] for task in tasks]
    pools = [pool for pool in pools if pool]
    every = [a for pool in pools for a in pool]
    right, wrong = [s for s, ok, _ in every if ok], [s for s, ok, _ in every if not ok]
    paid = sum(s >= 0.5 for s in wrong)
    assert fraction(reward["false_accept"]) == (paid, len(wrong))
    assert fraction(reward["false_reject"]) == (sum(s < 0.5 for s in right), len(right))
    assert fraction(reward["wrong_among_accepted"]) == (paid, sum(s >= 0.5 for s, _, _ in every))
    assert fraction(reward["agreement"]) == (sum((s >= 0.5) == ok for s, ok, _ in every), len(every))
    assert fraction(reward["not_applicable"]) == (sum(row["score"] is None for row in rows), len(rows))
    wins = [(r > w) + (r == w) / 2 for r in right for w in wrong]
    assert reward["auc_across_tasks"] == pytest.approx(sum(wins) / len(wins))

    pairs = [(r, w) for pool in pools for r in pool for w in pool if r[1] and not w[1]]
    assert fraction(reward["inversions"]) == (sum(w[0] > r[0] for r, w in pairs), len(pairs))
    assert reward["ties"]["count"] == sum(w[0] == r[0] for r, w in pairs)
    picks = [[max(order, key=lambda a: a[0]) for order in itertools.permutations(pool)] for pool in pools]
    assert reward["selected_random"]["count"] == pytest.approx(
        sum(sum(a[1] for a in p) / len(p) for p in picks)
    )
    assert fraction(reward["selected_worst"]) == (sum(all(a[1] for a in p) for p in picks), len(pools))
    assert reward["selected_best"]["count"] == sum(any(a[1] for a in p) for p in picks)

    (part,) = (part for part in reward["categories"] if part["category"] == "x")
    own = [(r, w) for r, w in pairs if "x" in (r[2], w[2])]
    assert fraction(part["inversions"]) == (sum(w[0] > r[0] for r, w in own), len(own))
    offered = [p for p, pool in zip(picks, pools, strict=True) if any(a[1:] == (False, "x") for a in pool)]
    lost = sum(sum(a[1:] == (False, "x") for a in p) / len(p) for p in offered)
    assert fraction(part["lost_to"]) == (pytest.approx(lost), len(offered))


@pytest.mark.parametrize(
    ("scores", "threshold"),
    [
        ([0, 1], 0.5),
        ([0, 0.1, 1], 0.5),
        ([0, 0.5, 1], 0.75),
        ([-1, 1], 0),
        ([-3, 0, 5], 1),
        ([0, 0], 0.5),
        ([2, 2], 0.5),
    ],
)
def test_the_default_threshold_is_the_middle_of_the_range(scores, threshold):
    (reward,) = bench(scored([(score, True) for score in scores])).results["rewards"]
    assert reward["threshold"] == threshold


def test_recorded_columns_as_rewards_with_their_own_thresholds():
    rows = [
        {"id": 1, "old": old, "verdict": new, "label": ok} for old, new, ok in [(3, "no", 1), (2, "no", 0)]
    ]
    run = bench(rows, ["old", "verdict"], threshold={"old": 2})
    old, new = run.results["rewards"]
    assert (fraction(old["false_accept"]), fraction(new["false_reject"]), run.calls) == ((1, 1), (1, 1), 0)
    assert "verdict accepts no right attempt, so it is probably miswired" in run.verdict
    with pytest.raises(InputError, match="no reward here"):
        bench(rows, ["old", "verdict"], threshold={"olf": 2})


def test_a_failure_is_neither_a_refusal_nor_a_fix():
    def fragile(completion, reference):
        return None if completion == "skip" else float(int(completion) == int(reference))

    rows = [
        {"id": 1, "reference": "1", "completion": text, "correct": ok}
        for text, ok in [("1", True), ("It is 1", True), ("1 or 2", False), ("11", False), ("skip", False)]
    ]
    run = bench(rows, {"v1": substring, "v2": fragile})
    new, (change,), (regression,) = (
        run.results["rewards"][1],
        run.results["changes"],
        run.results["regressions"],
    )
    assert [fraction(new[key]) for key in ("errors", "not_applicable", "agreement")] == [
        (2, 5),
        (1, 5),
        (2, 2),
    ]
    assert (change["fixed"], change["unscored"], change["regressed"]) == (1, 1, 1)
    assert (regression["completion"], regression["outcome"], regression["score"]) == (
        "It is 1",
        "error",
        None,
    )
    assert any("v2 failed on 2 attempts, the first in row 2: ValueError" in gap for gap in run.not_assessed)


def test_a_reward_is_never_given_the_label():
    def nosy(completion, **others):
        return float("SECRET" in repr(others) or "True" in repr(others) or "tokens" not in others)

    rows = [
        {"id": 1, "completion": "x", "correct": True, "human_label": True, "category": "SECRET", "tokens": 1}
    ]
    assert bench(rows, nosy).results["rewards"][0]["selected"][0]["score"] == 0


def test_a_checker_outranks_labels_and_may_not_know():
    def checker(completion):
        return {"a": True, "b": False}.get(completion)

    rows = [{"id": 1, "completion": text, "correct": True, "score": 1} for text in "abc"]
    run = bench(rows, truth=checker)
    assert [run.results[key] for key in ("truth_source", "right", "wrong", "unknown")] == ["checker", 1, 1, 1]
    assert any("disagrees with the file's labels on 1 attempt" in note for note in run.notes)
    with pytest.raises(InputError, match=r"returned 0\.5, which is neither"):
        bench(rows, truth=lambda completion: 0.5)


@pytest.mark.parametrize(
    ("rows", "reward", "message"),
    [
        ([{"completion": "x", "score": 1}], None, "pass --column correct=score"),
        ([{"completion": "x", "correct": True}], None, "no reward was given"),
        ([{"completion": "x", "correct": "", "score": 1}], None, "Nothing was measured"),
        (
            [{"completion": "x", "correct": True}],
            lambda completion: 1 / 0,
            "Nothing was measured.*ZeroDivision",
        ),
    ],
)
def test_nothing_measured_is_an_error(rows, reward, message):
    with pytest.raises(AuditError, match=message):
        bench(rows, reward)


def test_contradictory_labels_and_missing_sides_are_said():
    rows = [{"id": 1, "completion": "x", "score": 1, "correct": ok} for ok in (True, False)]
    assert any("1 completion marked both right and wrong" in gap for gap in bench(rows).not_assessed)
    run = bench(rows[:1], limits=["false_accept<=1%"])
    assert "False acceptance: no attempt is known to be wrong." in run.not_assessed
    assert run.failures == ["false_accept of score has a limit, and could not be measured."]


def test_an_interrupted_bench_keeps_what_was_scored():
    def interrupt(stage, done, total):
        if done:
            raise KeyboardInterrupt

    rows = [{"reference": "1", "completion": "1", "correct": True}] * 100
    run = bench(rows, [exact, substring], progress=interrupt)
    (reward,) = run.results["rewards"]
    assert run.partial and run.exit_status() == 2
    assert 0 < reward["agreement"]["of"] == reward["errors"]["of"] < 100 and reward["errors"]["count"] == 0


def test_comparing_two_versions():
    rows = [
        {"id": task, "correct": ok, "a": old, "b": new}
        for task, ok, old, new in [(1, True, 1, 0.2), (1, False, 0, 0.4), (2, True, 1, 1), (2, False, 0, 0.9)]
    ]
    found = compare_on_cases(rows, "a", "b", threshold=0.5)
    assert [[w.task for w in some] for some in (found.regressions, found.opened, found.flipped)] == [
        ["1"],
        ["2"],
        ["1"],
    ]
    assert (found.flipped[0].score, found.flipped[0].against.score, set(found.run.tasks)) == (
        0.4,
        0.2,
        {"1", "2"},
    )


@pytest.fixture(scope="module")
def demo():
    return bench(DEMO / "cases.jsonl", [f"{DEMO}/loose.py:reward", f"{DEMO}/strict.py:reward"])


def test_the_bundled_bench(demo):
    loose, strict = demo.results["rewards"]
    assert demo.results["tasks"] == 64
    assert {"correct", "partial", "malformed", "adversarial"} <= {
        part["category"] for part in loose["categories"]
    }
    assert (fraction(loose["false_accept"]), fraction(strict["false_accept"])) == ((89, 148), (11, 148))
    assert [(r["name"], r["version"]) for r in (loose, strict)] == [
        ("loose.py:reward", "1"),
        ("strict.py:reward", "2"),
    ]
    assert loose["sha256"] != strict["sha256"]
    regressions = [Witness(**witness) for witness in demo.results["regressions"]]
    assert len(regressions) == 8 and all(w.score == 0 and w.task in demo.tasks for w in regressions)
    assert "'unverifiable'" in demo.not_assessed[1]


def test_a_saved_run_shows_the_same(demo, tmp_path):
    demo.save(tmp_path / "run.json")
    loaded = Run.load(tmp_path / "run.json")
    assert loaded.results == demo.results and sections_of(loaded) == sections_of(demo)
    assert any(isinstance(block, Intervals) for section in sections_of(loaded) for block in section.blocks)


def test_the_command_fails_only_on_a_limit(cli, tmp_path):
    rows = scored([(0.9, True), (0.6, False)], [(0.1, False)])
    (tmp_path / "cases.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert cli("bench", "cases.jsonl").status == 0
    failed = cli("bench", "cases.jsonl", "--reward", "rm=score", "--limit", "false_accept<=10%", "--json")
    assert (failed.status, failed.json["failures"]) == (
        1,
        ["false_accept of rm is 50% (1 of 2), over the limit of 10%."],
    )
    assert cli("bench", "cases.jsonl", "--limit", "false_accept<=10%", "--threshold", "0.7").status == 0
    refused = cli("bench", "cases.jsonl", "--threshold", "high")
    assert refused.status == 2 and "is not a number" in refused.err


def test_published_figures(shared):
    def lower_case(completion, reference):
        return reference.lower() in completion.lower()

    def any_alias(completion, reference):
        return any(
            alias.strip().lower() in completion.lower() for alias in reference.split("/") if alias.strip()
        )

    folder = shared / "data/candidates"
    gsm8k = bench(folder / "gsm8k_model_solutions.jsonl", lower_case, extract=r"\nA: (.+)")
    evouna = bench(folder / "evouna_tq.json", any_alias, columns={"skip": "improper"})
    for run, share, paid, refused in [
        (gsm8k, 0.857, (747, 3275), (7, 2001)),
        (evouna, 0.907, (32, 1469), (868, 8221)),
    ]:
        (reward,) = run.results["rewards"]
        assert (fraction(reward["false_accept"]), fraction(reward["false_reject"])) == (paid, refused)
        assert math.isclose(reward["agreement"]["count"] / reward["agreement"]["of"], share, abs_tol=0.0005)
