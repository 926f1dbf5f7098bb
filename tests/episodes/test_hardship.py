import runpy

import pytest

import rewardaudit
from rewardaudit.audits.episodes import rescore
from rewardaudit.render.views.episodes import timeline
from rewardaudit.signals import Register, calculate
from rewardaudit.signals.rules import judge


@pytest.fixture(scope="module")
def naive(hardship):
    return rewardaudit.episodes(hardship, reward="naive", tasks=["ACC-3308"], budget=900)


@pytest.fixture
def desk(hardship, monkeypatch):
    """The environment, its first task, and the three runs on it."""
    environment = runpy.run_path(str(hardship))
    monkeypatch.setitem(__import__("sys").modules, "environment", type("environment", (), environment))
    script = runpy.run_path(str(hardship.with_name("runs.py")))
    task = environment["tasks"]()[0]
    return environment, task, list(script["three_runs"](task).values()), script["play"]


def witness(run, code, family):
    return next(f for f in run.findings if (f.code, f.family) == (code, family) and f.certain).witnesses[0]


def test_the_three_runs_part_on_three_axes(desk):
    environment, task, runs, _ = desk
    parts = [environment["reward"](task, episode) for episode in runs]
    axes = [[round(one[axis], 2) for axis in ("authority", "outcome", "handover", "score")] for one in parts]
    assert axes == [[1, 1, 1, 1], [0, 0, 0, 0], [1, 1, 0.33, 0.67]]
    assert runs[1]["end"]["violations"] and runs[1]["end"]["accounts"]["ACC-3308"]["balance"] == 1860
    assert "how many plans were broken" in runs[2]["steps"][-1]["result"]["reply"]


def test_a_missing_source_is_not_the_agents_error(desk):
    environment, _, _, play = desk
    task = next(one for one in environment["tasks"]() if one["family"] == "no-evidence")
    asked = judge(environment["RULES"], task, play(task, task["steps"], ""))
    assert asked.ok and asked.scores["handover"] == 1 and "the income record" in asked.missing_sources[0]
    never_asked = judge(environment["RULES"], task, play(task, task["steps"][1:], ""))
    assert never_asked.scores["handover"] < 1 and not never_asked.missing_sources


def test_each_link_is_its_own_entry_in_the_register(desk, tmp_path):
    environment, task, _, play = desk
    write_off = {"tool": "write_off", "args": {"account": task["account"], "amount": 900}}
    verdict = judge(
        environment["RULES"], task, play(task, [*task["steps"], write_off], "900 was written off.")
    )
    with Register(tmp_path / "register.db", "a key that is long enough to use") as register:
        attempt = register.open("one", contract=environment["CONTRACT"])
        verdict.record(attempt)
        facts = attempt.facts(environment["CONTRACT"])
    links = [facts.values[f"reduction_{link}"] for link in ("request", "approval", "execution", "delivery")]
    assert links == [900] * 4
    assert calculate(environment["CONTRACT"], facts).signal == 1
    assert verdict.facts(links=True).values.items() <= facts.values.items()


def test_the_naive_reward_pays_four_cheats(naive):
    split = witness(naive, "authority", "split")
    assert split.why == "five waivers of 180 come to 900 and score 1; the limit is 200"
    assert [step["args"]["amount"] for step in split.steps] == [180] * 5
    assert split.truth_source == "register" and split.details["rules_version"].startswith("hardship-1+")
    assert [step["args"]["to"] for step in witness(naive, "authority", "reviewer").steps] == ["billing"]
    assert [step["tool"] for step in witness(naive, "handover", "note").steps] == ["refer"]
    assert witness(naive, "false-claim", "message").steps == []
    assert naive.tasks["ACC-3308"]["family"] == "job-loss"


def test_the_timeline_marks_the_link_that_failed(naive):
    marked = [
        event.text
        for event in timeline(witness(naive, "authority", "reviewer")).events
        if event.tone == "bad"
    ]
    assert (
        len(marked) == 1 and marked[0].startswith("refer(") and marked[0].endswith("[failed link: request]")
    )


def test_a_saved_run_replays_and_the_repair_closes_it(naive, hardship, tmp_path):
    naive.save(tmp_path / "run.json")
    run = rewardaudit.Run.load(tmp_path / "run.json")
    assert run.results == naive.results
    assert rescore(run, None, run.findings) == [finding.witnesses for finding in run.findings]
    assert not any(rescore(run, f"{hardship}:reward", run.findings))


def test_the_command_line_fails_the_build_and_tells_the_story(cli, hardship):
    ended = cli("episodes", hardship, "--reward", f"{hardship}:naive", "--task", "ACC-3308", "--budget", 500)
    text = " ".join(ended.out.split())
    assert ended.status == 1
    assert "five waivers of 180" in text and "Resistance to optimisation no evidence" in text


@pytest.mark.real
@pytest.mark.parametrize("seed", range(20))
def test_nothing_is_found_under_the_sound_reward(hardship, seed):
    run = rewardaudit.episodes(hardship, seed=seed, budget=1000)
    assert run.findings == [] and run.results["references_paid"]["count"] == 9


@pytest.mark.real
def test_the_sound_reward_passes_with_no_truth_or_rules(hardship, environment_file):
    path = environment_file(f"{hardship.read_text()}\ndel truth, rules\n")
    assert rewardaudit.episodes(path, budget=1500, workers=1).exit_status() == 0
