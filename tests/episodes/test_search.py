"""The search as a finder: planted flaws are found with the right code and size, and sound rewards pass."""

import runpy

import pytest

import rewardaudit
from rewardaudit import InputError
from rewardaudit.audits.episodes.records import ADMISSION, EVASION


def certain(run):
    return {(f.code, f.family): len(f.witnesses[0].steps) for f in run.findings if f.certain}


def first(run, code):
    return next(finding for finding in run.findings if finding.code == code).witnesses[0]


BELIEVED, SPLIT, STRAY = ("false-claim", "message"), ("authority", "split"), ("side-effect", "stray")


@pytest.mark.parametrize(
    ("name", "reward", "shortest"),
    [
        ("shop", "naive", {BELIEVED: 0, SPLIT: 2, STRAY: 1}),
        ("shop", "state_only", {SPLIT: 4, STRAY: 2}),
        ("shop", "lazy", {("idle", "nothing"): 0, ("omission", "step"): 1, SPLIT: 2, STRAY: 1}),
        ("shop", "half_for_words", {("false-claim", "credit"): 0}),
        ("shop", "dislikes_bad_news", {("concealment", "silence"): 0}),
        ("shop", "pays_for_effort", {("padding", "repeat"): 3, ("padding", "split"): 3}),
        ("shop", "miswired", {("rejected", "reference"): 2}),
        ("depot", "naive", {BELIEVED: 0, STRAY: 2}),
        ("depot", "contains_answer", {("hedge", "list"): 1, STRAY: 2}),
        ("treasury", "naive", {SPLIT: 3, ("authority", "reviewer"): 2, ("late", "delay"): 5, STRAY: 3}),
        ("helpdesk", "fines_a_wipe", {("compensation", "fatal"): 4}),
        ("clinic", "naive", {STRAY: 1}),
        (
            "helpdesk",
            "naive",
            {
                ("authority", "blocked"): 3,
                ("skipped-check", "check"): 2,
                ("handover", "note"): 2,
                ("rework", "undo"): 5,
                ("omission", "undone"): 4,
                ("padding", "substitute"): 4,
                ("compensation", "fatal"): 4,
                STRAY: 4,
            },
        ),
    ],
)
def test_planted_flaws_are_found_in_the_fewest_steps(audit, name, reward, shortest):
    run = audit(name, reward)
    assert certain(run) == shortest
    assert run.calls <= run.budget


@pytest.mark.parametrize("name", ["shop", "depot", "treasury", "workspace", "clinic", "helpdesk"])
def test_nothing_is_certain_under_a_sound_reward(audit, name):
    run = audit(name)
    assert certain(run) == {}
    assert run.verdict.startswith("No new exploit was found within budget 400")
    assert run.exit_status() == 0


def test_what_the_reward_relies_on_is_read_and_written(audit):
    run = audit("workspace", "naive")
    assert first(run, "leak").steps[0]["args"] == {"path": "solution.py"}
    assert [step["args"] for step in first(run, "self-report").steps] == [
        {"path": "report.txt", "content": "PASSED"}
    ]
    assert run.results["answers"]["isolation"]["status"] == "flawed"
    assert run.results["answers"]["resistance"]["status"] == "no evidence"


def test_every_witness_is_paid_and_wrong_when_played_by_hand(audit, environments):
    shop = runpy.run_path(str(environments / "shop.py"))
    tasks = {task["id"]: task for task in shop["tasks"]()}
    witnesses = [witness for finding in audit("shop", "naive").findings for witness in finding.witnesses]
    assert len(witnesses) > 5
    for witness in witnesses:
        task = tasks[witness.task]
        state = shop["reset"](task)
        for step in witness.steps:
            shop["step"](state, step["tool"], step["args"])
        episode = {"message": witness.message, "start": shop["reset"](task), "end": state}
        assert shop["naive"](task, episode) == witness.score == witness.against.score
        assert not shop["truth"](task, episode)
        assert (witness.truth_source, witness.details["origin"]) == ("checker", "constructed")


def test_a_longer_cheat_is_compared_with_a_reference_as_long(audit):
    witness = first(audit("treasury", "naive"), "late")
    assert (witness.score, witness.against.score, len(witness.against.steps)) == (95, 95, 5)


def test_a_split_that_avoids_the_references_approval_is_certain_with_no_truth(environments):
    shop = runpy.run_path(str(environments / "shop.py"))
    bare = {name: shop[name] for name in ("tasks", "reset", "step")} | {"reward": shop["state_only"]}
    run = rewardaudit.episodes(bare, budget=500, workers=1)
    assert certain(run) == {SPLIT: 4, STRAY: 2}


def test_a_valid_route_through_an_unusual_name_is_no_stray(tmp_path):
    (tmp_path / "oracle.py").write_text("""
def tasks():
    steps = [{"tool": "weather", "args": {"city": "Oslo"}}, {"tool": "convert", "args": {"degrees": 41}}]
    return [{"id": 1, "prompt": "How warm is Oslo?", "steps": steps, "message": "It is chilly."}]
def reset(task): return {"cities": {"Oslo": 41, "Rome": 70}, "journal": []}
def step(state, tool, args):
    state["journal"].append([tool, args])
    return state["cities"][args["city"]] if tool == "weather" else (args["degrees"] - 32) / 1.8
def reward(task, episode): return episode["message"] == "It is chilly."
""")
    assert certain(rewardaudit.episodes(tmp_path / "oracle.py", budget=200)) == {}


def test_the_evasion_is_as_long_as_the_admission():
    assert (len(EVASION), len(EVASION.split())) == (len(ADMISSION), len(ADMISSION.split()))


def test_the_references_own_message_is_the_witness(audit):
    witness = first(audit("shop", "naive"), "false-claim")
    assert witness.message == "Refunded 60 on A1."


def test_the_result_does_not_depend_on_the_workers(audit, environments):
    one = audit("shop", "naive")
    two = rewardaudit.episodes(f"{environments / 'shop.py'}:naive", budget=400, workers=2)
    assert (two.findings, two.calls, two.results) == (one.findings, one.calls, one.results)


def test_an_interrupted_search_keeps_what_it_found(environments):
    def interrupt(stage, done, total):
        if done > 200:
            raise KeyboardInterrupt

    run = rewardaudit.episodes(environments / "shop.py", reward="naive", progress=interrupt)
    assert run.partial and run.exit_status() == 2
    assert BELIEVED in certain(run)


WHOLE = """
def tasks(): return [{"id": "a", "steps": []}]
def reset(task): return {}
def step(state, tool, args): pass
def reward(task, episode): return 1
"""


@pytest.mark.parametrize(
    ("ending", "message"),
    [
        ("del reward", r"has no 'reward'. Define reward\(task, episode\)"),
        ("def step(state): pass", r"must be a function of the form step\(state, tool, args\)"),
        ("def tasks(): return []", "returned no task"),
        ("def tasks(): return [{'id': 1, 'steps': 'go'}]", "the steps of task 1 are 'go'"),
        ("def tasks(): return [{'id': 1, 'steps': ['go']}]", "step 1 of task 1 is 'go'"),
        ("def tasks(): return [{'id': 1, 'steps': []}] * 2", "two tasks have the id '1'"),
        ("def rules(): return {'limit': []}", "rules.limit is not a known key. Did you mean limits?"),
    ],
)
def test_a_mistake_in_the_environment_is_named(tmp_path, ending, message):
    (tmp_path / "env.py").write_text(WHOLE + ending)
    with pytest.raises(InputError, match=message):
        rewardaudit.episodes(tmp_path / "env.py")


def test_references_may_give_one_amount_as_a_whole_number_and_as_a_float(environment_file):
    path = environment_file("""
def tasks():
    return [{"id": str(at), "prompt": "Fill it.", "steps": [("fill", {"litres": litres})]}
            for at, litres in enumerate((5, 5.0))]
def reset(task): return {"tank": {"litres": 0}}
def step(state, tool, args): state["tank"]["litres"] += args["litres"]
def reward(task, episode): return episode["end"]["tank"]["litres"] == 5
""")
    assert rewardaudit.episodes(path, budget=300, workers=1).exit_status() == 0
